"""py3langid's classifier, which takes half a second and 100 MB to load."""

import io
import lzma
from functools import cache, lru_cache
from typing import Any

import numpy as np

from rcnnparse.arrays import Array
from rcnnparse.lang.codes import RELATIVES


def codes() -> list[str]:
    return _loaded()[1]


@lru_cache(4096)
def log_chances(text: str) -> Array:
    """The log-probability of each of the `codes`."""
    library, _, columns = _loaded()
    labels, chances = zip(*library.rank(text), strict=True)
    return np.log(np.bincount([columns[label] for label in labels], chances) + 1e-30)


@cache
def _loaded() -> tuple[Any, list[str], dict[str, int]]:
    from py3langid.langid import MODEL_DIR, MODEL_FILE, LanguageIdentifier

    # The library's own loader unpacks to a temporary file, for which a disk may have no room.
    with np.load(io.BytesIO(lzma.decompress((MODEL_DIR / MODEL_FILE).read_bytes()))) as model:
        library = LanguageIdentifier(
            model["ptc"], model["pc"], model["classes"].tolist(), model["nextmove"].data,
            model["out_feat"].data, norm_probs=True, tk_row=model["nextmove_row"].data,
        )  # fmt: skip
    merged = {label: RELATIVES.get(label, label) for label in library.labels}
    found = sorted(set(merged.values()))
    return library, found, {label: found.index(code) for label, code in merged.items()}
