"""Settings of OATS-RS classification."""

from rsmap.settings.section import Section


class OatsSettings(Section):
    """OATS-RS classification."""
