"""Errors meant for users. Each message names the cause and the remedy."""


class RsmapError(Exception):
    """The base of every error that rsmap raises on purpose."""


class UsageError(RsmapError):
    """The call is wrong: an option, a config file or a combination of them."""


class SceneError(RsmapError):
    """This scene cannot be mapped; other scenes may be."""


class OntologyError(RsmapError):
    """An ontology cannot be read, or does not hold a class that was asked for."""


class ExamplesError(RsmapError):
    """The examples cannot be read or placed."""


class ModelError(RsmapError):
    """The model cannot be loaded, or its device cannot be used."""


class ProfileError(RsmapError):
    """A profile cannot be read, or was made for another model."""


class OutputError(RsmapError):
    """A result cannot be written or opened."""


class ClusterError(RsmapError):
    """The cluster cannot be reached, or cannot do the work."""


class EvaluationError(RsmapError):
    """The reference data cannot be read, or cannot be compared with the map."""


class MissedError(ExamplesError):
    """No example lies on this scene; they may lie on others."""


class ArchiveError(RsmapError):
    """An archive cannot be listed, or the run over it cannot go on."""
