"""The names of the bundled models, which are read from their folder."""

import os
import re
from functools import cache

from safetensors import safe_open

from rcnnparse.lang.codes import DEFAULT, best_match
from rcnnparse.model.collection import GENERAL
from rcnnparse.model.container import is_container

ACCURATE = "-accurate"  # after a language's code, names its transformer
_FOLDER = os.path.join(os.path.dirname(__file__), "bundled")
_SUFFIX = ".safetensors"
_FILES = {file.removesuffix(_SUFFIX) for file in os.listdir(_FOLDER) if file.endswith(_SUFFIX)}
BUNDLED = tuple(sorted(_FILES - {GENERAL}))  # each has a file of its own

# A language's code, perhaps with a script and a region.
_TAG = re.compile(r"[a-z]{2,3}(?:[-_][A-Za-z]{4})?(?:[-_](?:[A-Za-z]{2}|\d{3}))?")


@cache
def bundled_languages() -> frozenset[str]:
    """Those with a file of their own, and those of the multilingual model."""
    with safe_open(bundled_place(GENERAL)[0], "numpy") as file:
        parts = [name.partition(".") for name in file.keys()]  # noqa: SIM118 (it is no mapping)
    shared = {code for group, _, code in parts if group == "languages"} - {GENERAL}
    return frozenset(shared | {name.removesuffix(ACCURATE) for name in BUNDLED})


def all_names() -> list[str]:
    return [*sorted({*bundled_languages(), *(n + ACCURATE for n in fast_names())}), GENERAL]


def fast_names() -> list[str]:
    """The models that need no download."""
    return [name for name in BUNDLED if not name.endswith(ACCURATE)]


def bundled_name(model: str | os.PathLike[str]) -> str | None:
    """The bundled model that a name stands for: "de" for "de_AT". A model file goes first."""
    if not isinstance(model, str):
        return None
    if model != DEFAULT and is_container(model):  # no stray file stands in for the default
        return None
    if model in (*BUNDLED, GENERAL):
        return model
    tag = model.removesuffix(ACCURATE)
    code = best_match(tag, bundled_languages()) if _TAG.fullmatch(tag) else None
    return f"{code}{ACCURATE}" if tag != model and code in BUNDLED else code


def model_for(language: str) -> str:
    """The language's fast model, or else its transformer, or else the model for any language."""
    return best_match(language, bundled_languages()) or GENERAL


def bundled_place(name: str) -> tuple[str, str | None]:
    """The file of what `bundled_name` gave, and the language in it if it has many."""
    file, language = (name, None) if name in BUNDLED else (GENERAL, name.removesuffix(ACCURATE))
    return os.path.join(_FOLDER, file + _SUFFIX), language
