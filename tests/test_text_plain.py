import random
import unicodedata

import pytest

from rcnnparse.text.plain import composed, plain_spelling, plain_words


@pytest.mark.parametrize(
    "word, plain",
    [
        ("ﬂew", "flew"),
        ("eﬃcient", "efficient"),
        ("chil\u00addren", "children"),
        ("n’t\u200e", "n’t"),
        ("\u202btook\u202c", "took"),
        ("to\u200dok", "took"),
        ("e\u2011mail", "e-mail"),
        ("con-\r\n structed", "constructed"),
        ("cafe\u0301", "café"),
        ("caf&eacute;", "café"),
        ("n&#39;t", "n't"),
        ("&amp;", "&"),
    ],
)
def test_spelling_loses_its_typesetting(word, plain):
    assert plain_spelling(word) == plain


@pytest.mark.parametrize(
    "word",
    ["R&D", "a&copy=1", "&nbsp;", "\u200e", "می\u200cروم", "👩\u200d🔬", "m²", "—", "“", "Ａ", ""],
)
def test_other_spellings_stay(word):
    assert plain_spelling(word) == word


@pytest.mark.parametrize(
    "words, plain",
    [
        ("— Vamos …", "-- Vamos ..."),
        ("“ I did n’t ” – no", '" I did n\'t " -- no'),
        ("pages 5 – 9 , London – Paris", "pages 5 - 9 , London - Paris"),
        ("a _ very _ ** good ** * old * one", 'a " very " " good " " old " one'),
        ("o 3.º , n.º 1", "o 3º , nº 1"),
        ("2 * 3", "2 * 3"),
        ("***", "***"),
        ("so &mdash; no", "so -- no"),
    ],
)
def test_each_kind_of_mark_has_one_form(words, plain):
    assert plain_words(words.split()) == plain.split()
    assert plain_words(words.split(), marks=False) == list(map(plain_spelling, words.split()))


def test_long_runs_of_marks_compose_as_short_ones_do():
    generator = random.Random(0)
    for _ in range(200):
        letters = "ae\u1100\u1161" + "\u0301\u0316\u0323\u0344\u0f73\u093e\u0345" * 30
        text = "".join(generator.choices(letters, k=80))
        assert composed(text) == unicodedata.normalize("NFC", text)
