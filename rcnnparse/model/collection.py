"""A file with many languages: the tensors that they share, and each one's own, compressed."""

import lzma
import os
from collections import defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rcnnparse.arrays import Array, grouped, within
from rcnnparse.errors import ModelError
from rcnnparse.lang.codes import best_match
from rcnnparse.model.container import listing_of, pack, unpack
from rcnnparse.model.model import FORMAT_VERSION, Model
from rcnnparse.model.sections import to_sections
from rcnnparse.rerank.sharing import content_of

GENERAL = "multi"  # stands for any language that the model was not trained on
_SHARED_GROUPS = "network.", "vectors."
_MOST_BYTES = 1 << 28  # of one language, once decompressed


def collection_to_bytes(models: Mapping[str, Model]) -> bytes:
    """The `models` are by language, and GENERAL is one of them."""
    headers, tensors = zip(*map(to_sections, models.values()), strict=True)
    shared: dict[str, Array] = {}
    in_all = set.intersection(*map(set, tensors))
    for name in (name for name in in_all if name.startswith(_SHARED_GROUPS)):
        holders = defaultdict(list)
        for own in tensors:
            holders[content_of(own[name])].append(own)
        if len(commonest := max(holders.values(), key=len)) > 1:
            for own in commonest:
                shared[name] = own.pop(name)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        compressed = pool.map(lzma.compress, map(pack, headers, tensors))
    arrays = (np.frombuffer(each, np.uint8) for each in compressed)
    blobs = dict(zip(models, arrays, strict=True))
    summaries = {code: _summary(model) for code, model in models.items()}
    header = {"format_version": FORMAT_VERSION, "languages": summaries}
    return pack(header, grouped("shared", shared) | grouped("languages", blobs))


def is_collection(data: bytes) -> bool:
    return f'"languages.{GENERAL}"'.encode() in listing_of(data)


def summaries_in(path: str, data: bytes) -> dict[str, dict[str, Any]]:
    """For each language, its training words and its dev scores."""
    return unpack(path, data)[0].get("languages", {})


def one_language(path: str, data: bytes, language: str) -> bytes:
    """The file that this language would have on its own."""
    _, tensors = unpack(path, data)
    blobs = within(tensors, "languages")
    blob = blobs.get(best_match(language, blobs) or "")
    if blob is None:
        codes = ", ".join(sorted(blobs))
        raise ModelError(f"{path}: the model has no language {language!r}, only {codes}")
    try:
        own = lzma.LZMADecompressor(memlimit=_MOST_BYTES).decompress(blob.tobytes(), _MOST_BYTES)
    except lzma.LZMAError as error:
        raise ModelError(f"{path}: the model file is damaged ({error})") from error
    header, own_tensors = unpack(path, own)
    return pack(header, within(tensors, "shared") | own_tensors)


def _summary(model: Model) -> dict[str, Any]:
    scores = model.about["dev_scores"][model.searches[0].name]["own_tags"]
    return {"words": model.about["training"]["words"], **scores}
