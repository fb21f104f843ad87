"""Embeddings from a small model on this machine."""

import struct
import threading
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from functools import cache
from math import hypot
from typing import Any

from memory.services import Vectors
from trials.errors import BadInput, require_extra, unknown

DEFAULT = "Xenova/all-MiniLM-L6-v2"
_LOADING = threading.Lock()


def embed(texts: Sequence[str], name: str = DEFAULT) -> Vectors:
    # One at a time, since padding to a batch's longest text would let one text change another's vector.
    return [unit(vector.tolist()) for vector in load(name).embed(list(texts), batch_size=1)]


def unit(vector: Iterable[float]) -> list[float]:
    length = hypot(*(values := list(vector))) or 1
    return [value / length for value in values]


def packed(vectors: Iterable[Sequence[float]]) -> str:
    """As `memory_calls` keeps them."""
    return b64encode(b"".join(struct.pack(f"<{len(each)}f", *each) for each in vectors)).decode()


def unpacked(text: str, count: int) -> Vectors:
    data = b64decode(text)
    return [list(each) for each in struct.iter_unpack(f"<{len(data) // 4 // count}f", data)]


def load(name: str) -> Any:
    """The model, from Hugging Face's cache, to which it is downloaded the first time."""
    with _LOADING:
        return _load(name)


@cache
def _load(name: str) -> Any:
    require_extra("retrieval", "fastembed", "An embedding model on this machine")
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType
    from huggingface_hub.constants import HF_HUB_CACHE

    known = [model["model"] for model in TextEmbedding.list_supported_models()]
    if name == DEFAULT and name not in known:
        TextEmbedding.add_custom_model(name, PoolingType.MEAN, True, ModelSource(hf=name), dim=384)
    elif name.casefold() not in map(str.casefold, known):
        raise BadInput(
            f"{unknown('embedding model', name, {DEFAULT, *known})} A hosted one is PROVIDER:NAME."
        )
    try:
        return TextEmbedding(name, cache_dir=HF_HUB_CACHE, threads=1)
    except ValueError as error:
        raise BadInput(f"the embedding model {name} cannot be had from Hugging Face: {error}") from None
