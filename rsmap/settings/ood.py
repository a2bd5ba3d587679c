"""Settings of RS-OOD scoring."""

from rsmap.settings.section import Section


class OodSettings(Section):
    """RS-OOD scoring."""
