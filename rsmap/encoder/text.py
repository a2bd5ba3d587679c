"""Prompts to embeddings, each encoded once for all runs."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from rsmap.encoder.source import load_model
from rsmap.encoder.spec import EncoderSpec
from rsmap.errors import ModelError
from rsmap.paths import cache_folder

BATCH = 64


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
    loaded = load_model(name)
    tokens = loaded.tokenizer(prompts)
    order = tokens.count_nonzero(1).argsort()
    vectors = torch.cat([_text_tower(loaded.model, tokens[batch]) for batch in order.split(BATCH)])
    return normalize(vectors[order.argsort()].float(), dim=-1)


def _text_tower(model: Any, tokens: Tensor) -> Tensor:
    """Under a causal mask the padding cannot reach the end token, so it is cut off: a fifth of the work."""
    causal = getattr(model, "attn_mask", None) is not None and getattr(model, "text_pool_type", "") == "argmax"
    vectors: Tensor
    if causal and isinstance(model.text_projection, Tensor):
        ends = tokens.argmax(1)
        length = int(ends.max()) + 1
        states = model.token_embedding(tokens[:, :length]) + model.positional_embedding[:length]
        states = model.transformer(states, attn_mask=model.attn_mask[:length, :length])
        vectors = model.ln_final(states[torch.arange(len(tokens)), ends]) @ model.text_projection
    else:
        vectors = model.encode_text(tokens)
    return vectors
