"""The race of the fast models with spaCy's, on a few sentences."""

import shutil

import spacy
from benchmarks import rows, run
from commands import CLEAN

from bench import fast_models


def test_a_language_is_compared_only_if_spacy_has_a_model(tmp_path, monkeypatch):
    monkeypatch.setattr(fast_models, "set_current_ops", lambda _: None)
    for name in ("en_tiny", "ru"):
        (tmp_path / name).mkdir()
        shutil.copy(CLEAN, tmp_path / name / "test.conllu")
    (peers := tmp_path / "peers").mkdir()
    spacy.blank("en").to_disk(peers / "en_blank")
    options = "--peers", peers, "--rounds", 1
    english, russian = rows(run(fast_models, tmp_path / "en_tiny", tmp_path / "ru", *options))[2:]
    assert all(english) and [bool(cell) for cell in russian[1:]] == [True, False, False, True, True]


def test_a_long_text_is_cut_only_between_sentences():
    text = "Dogs bark. " * 300 + "End"
    pieces = fast_models._pieces(text)
    assert len(pieces) > 2 and " ".join(pieces) == text and pieces[0].endswith("bark.")
