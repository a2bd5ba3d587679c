"""Prompts to embeddings, each encoded once for all runs."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder.block import Block, Loader
from rsmap.encoder.card import read_card
from rsmap.encoder.source import load_model, load_tokenizer
from rsmap.encoder.spec import EncoderSpec
from rsmap.encoder.weights import Design
from rsmap.errors import ModelError
from rsmap.paths import cache_folder

BATCH = 32


def embed_text(spec: EncoderSpec, prompts: Sequence[str]) -> Tensor:
    """(n, D) unit rows on the CPU. No model is loaded when every prompt is in the cache."""
    with _open_cache(cache_folder("text") / f"{spec.weights}.sqlite") as cache:
        cache.execute("CREATE TABLE IF NOT EXISTS embeddings (prompt TEXT PRIMARY KEY, vector BLOB)")
        query = "SELECT vector FROM embeddings WHERE prompt = ?"
        missing = [prompt for prompt in dict.fromkeys(prompts) if not cache.execute(query, (prompt,)).fetchone()]
        if missing:
            vectors = _encode(spec.model, missing).numpy()
            with cache:
                cache.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", zip(missing, vectors, strict=True))
        rows = [np.frombuffer(cache.execute(query, (prompt,)).fetchone()[0], np.float32) for prompt in prompts]
    return torch.from_numpy(np.array(rows, np.float32))


@contextmanager
def _open_cache(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=120)) as cache:
            yield cache
    except sqlite3.Error as error:
        raise ModelError(f"{path} cannot be used ({error}); delete it, or set RSMAP_CACHE to a local folder") from error


@torch.inference_mode()
def _encode(name: str, prompts: list[str]) -> Tensor:
    card = read_card(name)
    tokens = load_tokenizer(card.architecture)(prompts)
    if design := card.designs.get("text"):
        tower = TextTransformer(Loader(load_file(card.tower_path("text")), torch.device("cpu"), torch.float32), design)
    else:
        tower = load_model(name).model.encode_text
    order = tokens.count_nonzero(1).argsort()
    vectors = torch.cat([tower(tokens[batch]) for batch in order.split(BATCH)])
    return normalize(vectors[order.argsort()].float(), dim=-1)


class TextTransformer:
    def __init__(self, loader: Loader, design: Design) -> None:
        self.words, self.positions = loader.weights["words"], loader.weights["positions"]
        self.entry, self.head = loader.linear("entry"), loader.linear("head")
        self.blocks = [Block(loader, design, index) for index in range(design.depth)]

    def __call__(self, tokens: Tensor) -> Tensor:
        """Under a causal mask the padding cannot reach the end token, so it is cut off: a fifth of the work."""
        ends = tokens.argmax(1)
        length = int(ends.max()) + 1
        states = self.entry(self.words[tokens[:, :length]] + self.positions[:length])
        for block in self.blocks:
            queries, keys, values = block.split(states)
            states = block.finish(states, queries, keys, values, causal=True)
        return self.head.of_standardised(states[torch.arange(len(tokens)), ends])
