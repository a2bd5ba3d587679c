"""How novel each patch or token is: fitted on a pool, then asked about any patch."""

from rsmap.mapping.novelty.model import NoveltyModel, fit_novelty, learn_novelty

__all__ = ["NoveltyModel", "fit_novelty", "learn_novelty"]
