"""Filling the caches, so that later runs need no network."""

from pathlib import Path

from rsmap.encoder.card import read_card
from rsmap.encoder.source import load_model


def fetch_model(name: str) -> Path:
    """Download a model's weights and tokenizer, prove that they load, and return where the weights lie."""
    checkpoint = load_model(name).checkpoint
    read_card(name)
    return checkpoint
