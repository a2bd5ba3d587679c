"""Pixels and prompts to features, through a frozen open_clip model."""

from rsmap.encoder.device import pick_device
from rsmap.encoder.features import Features
from rsmap.encoder.image import Encoder, load_encoder
from rsmap.encoder.spec import EncoderSpec, plan_encoder
from rsmap.encoder.text import embed_text

__all__ = ["Encoder", "EncoderSpec", "Features", "embed_text", "load_encoder", "pick_device", "plan_encoder"]
