"""Settings of Fine detail."""

from rsmap.settings.section import Section


class FineSettings(Section):
    """Fine detail."""
