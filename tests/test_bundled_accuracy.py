"""Each bundled model, in its default mode, agrees with a transformer's trees of plain sentences.

The trees in floors/ are model-labelled, so a floor finds a broken model and measures nothing.
"""

from pathlib import Path

import pytest

from rcnnparse import Parser, evaluate, read
from rcnnparse.model.registry import BUNDLED

FLOORS = Path(__file__).parent / "floors"
MODELS = {"en": 92, "pt": 90, "ko": 80, "en-accurate": 95, "pt-accurate": 92, "ko-accurate": 85}
MODELS |= dict.fromkeys(["de", "es", "fr", "it", "nl", "pl", "ru"], 85)
MODELS |= dict.fromkeys(["de-accurate", "fi", "id", "ru-accurate"], 85)


def test_no_bundled_model_is_left_out():
    assert set(BUNDLED) - {"multi"} <= set(MODELS)


@pytest.mark.parametrize(("name", "floor"), MODELS.items())
def test_the_default_mode_reaches_its_floor(name, floor, download):
    download(name)
    expected = list(read(FLOORS / f"{name.removesuffix('-accurate')}.conllu"))
    trees = Parser.load(name).parse_many(sentence.tokens for sentence in expected)
    assert evaluate(expected, list(trees)).las >= floor


def test_multi_parses_without_being_told_the_language(download):
    download("multi")
    expected = [s for code in ("de", "es", "fi", "ru") for s in read(FLOORS / f"{code}.conllu")]
    trees = Parser.load("multi").parse_many(sentence.tokens for sentence in expected)
    assert evaluate(expected, list(trees)).las >= 85
