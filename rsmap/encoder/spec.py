"""A small, frozen description of an encoder, which travels in place of the model."""

from dataclasses import dataclass

from rsmap.encoder.card import digest, read_card
from rsmap.settings import Settings

# Raise it whenever the same pixels would give other features: stores and profiles are keyed on it.
FEATURES_VERSION = 1
# Enlarging a small patch further adds cost and no detail; below this share the match with text breaks down.
REDUCED_INPUT = 5 / 7
SMALL_PATCH = 80


@dataclass(frozen=True)
class EncoderSpec:
    model: str
    """As given to `--model`."""
    weights: str
    """The fingerprint of the weights, their activation and their colour normalisation."""
    input_size: int
    """The side in pixels that a patch is resized to."""
    cells: int
    """Cells along each side of a stride."""
    integers: bool = False
    """Whether a CPU may do part of the arithmetic in 8 bits."""

    @property
    def fingerprint(self) -> str:
        """What a profile must match: the weights, and how features are made from them.

        Statistics carry over between input sizes, so the size is no part of it.
        """
        return digest(self.weights, FEATURES_VERSION)


def plan_encoder(settings: Settings, patch_pixels: int, cells: int) -> EncoderSpec:
    card = read_card(settings.model)
    if not card.token_size or (patch_pixels > SMALL_PATCH and settings.quality != "fast"):
        return EncoderSpec(settings.model, card.fingerprint, card.input_size, cells)
    size = round(card.input_size * REDUCED_INPUT / card.token_size) * card.token_size
    return EncoderSpec(settings.model, card.fingerprint, size, cells, integers=settings.quality != "best")
