"""Puts rsmap into the Processing toolbox."""

from qgis.core import QgsApplication, QgsProcessingProvider

from .classify import Classify


class Provider(QgsProcessingProvider):  # type: ignore[misc]
    def id(self) -> str:
        return "rsmap"

    def name(self) -> str:
        return "rsmap"

    def loadAlgorithms(self) -> None:
        self.addAlgorithm(Classify())


class Plugin:
    def initProcessing(self) -> None:
        self.provider = Provider()
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        if not hasattr(self, "provider"):
            self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)
