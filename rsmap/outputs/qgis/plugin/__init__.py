"""The QGIS plugin. It is copied into a QGIS profile and runs in QGIS's Python, so it imports nothing of rsmap's."""


def classFactory(iface: object) -> object:
    from .provider import Plugin

    return Plugin()
