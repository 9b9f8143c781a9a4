"""Other languages, where no model is named and with "auto"."""

import pickle
import warnings

import pytest
from commands import refusal, succeed
from raw_text_checks import check_spans, rebuild

from rcnnparse import Parser

ENGLISH = "We stayed at home because it was raining."
GERMAN = "Die Kinder spielen heute nicht draußen, weil es seit dem Morgen regnet."
SPANISH = "Los niños no juegan hoy en la calle porque llueve desde la mañana."
PORTUGUESE = "As crianças não brincam hoje na rua porque está chovendo desde cedo."
KOREAN = "아침부터 비가 와서 아이들은 오늘 밖에서 놀지 않는다."
FOREIGN = {
    "de": GERMAN,
    "es": SPANISH,
    "ru": "Дети сегодня не играют на улице, потому что с утра идёт дождь.",
    "zh": "因为从早上开始一直下雨，孩子们今天不在外面玩。",
}
NOT_FOREIGN = [
    "Guten Morgen!",
    "She ordered a crème brûlée and a café au lait.",
    "José García Márquez, Björn Åkesson, Nguyễn Văn An, François de la Rochefoucauld",
    "tortilla, paella, gazpacho, churros, chorizo, jamón, sangría, tapas",
    "sudo apt-get install libfoo-dev libbar-dev --no-install-recommends",
    "def f(x): return np.linalg.norm(x, axis=0) if x.ndim else abs(x)",
    "ж" * 50 + "1 is a long code",
    "lol omg wtf dat pic iz sooo kewl gonna luv u 4ever",
]


@pytest.fixture(scope="module")
def default():
    return Parser.load()


@pytest.fixture(scope="module")
def auto():
    return Parser.load("auto")


@pytest.mark.parametrize("language", FOREIGN)
def test_a_foreign_passage_is_marked_with_one_warning(default, language):
    text = f"{ENGLISH} {FOREIGN[language]}\n\n{FOREIGN[language]}"
    with pytest.warns(UserWarning, match="not English") as caught:
        english, first, second = default.parse_text(text)
    assert len(caught) == 1
    assert [tree.language for tree in (english, first, second)] == ["en", language, language]
    assert english == Parser.load("en").parse_text(ENGLISH)[0]
    assert set(zip(first.upos, first.feats, strict=True)) == {("X", "Foreign=Yes"), ("PUNCT", "_")}
    assert set(first.labels) == {"root", "flat", "punct"} and not any(first.confidence)
    assert all(f"Lang={language}" in cell for cell in first.sentence.misc)
    assert rebuild([tree.sentence for tree in (english, first, second)]) == text


@pytest.mark.filterwarnings("ignore:.*not English")
def test_english_contractions_are_not_found_in_foreign_words(default):
    text = "Die Kinder spielen heute nicht <b>im</b> Garten, und wie geht's dem kleinen Hund?"
    [tree] = default.parse_text(text)
    assert {"im", "geht's"} <= set(tree.tokens) and not tree.sentence.multiword
    assert rebuild([tree.sentence]) == text


def test_a_short_sentence_goes_with_its_passage(default):
    with pytest.warns(UserWarning):
        assert [t.language for t in default.parse_text(f"Ja, natürlich. {GERMAN}")] == ["de"] * 2


@pytest.mark.parametrize("text", NOT_FOREIGN)
def test_short_texts_names_code_and_lists_are_not_foreign(default, text):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert {tree.language for tree in default.parse_text(text)} == {"en"}
        assert default.parse(text.split()).language == "en"


def test_tokens_are_marked_too_but_what_is_given_stays(default):
    tokens = GERMAN.split()
    copy = pickle.loads(pickle.dumps(default))
    with pytest.warns(UserWarning):
        assert [t.language for t in copy.parse_many([tokens, ["Hi"]], threads=2)] == ["de", "en"]
    with pytest.warns(UserWarning):
        assert default.parse(tokens, ["DET", *[None] * (len(tokens) - 1)]).upos[:2] == ("DET", "X")
    assert default.parse(tokens, arcs={1: 2}).heads[0] == 2


def test_a_named_model_is_obeyed():
    (tree,) = Parser.load("en").parse_text(GERMAN)
    assert tree.language == "en" and "Lang=" not in tree.to_conllu()
    assert succeed("parse", "--text", "--model", "en", input=GERMAN).stderr == ""


def test_the_command_stops_at_a_foreign_start_and_notes_a_later_passage():
    assert "--model pt" in refusal("parse", "--text", input=f"{PORTUGUESE}\n{PORTUGUESE}\nHi.")
    assert "--model ko" in refusal("parse", "--from", "tokens", input=KOREAN)
    done = succeed("parse", "--text", input=f"{ENGLISH}\n" * 9 + f"{GERMAN}\n{SPANISH}\n")
    assert len(done.stderr.splitlines()) == 1
    assert "Lang=de" in done.stdout and "Lang=es" in done.stdout


def test_auto_gives_each_passage_its_own_models_trees(auto):
    parts = [("pt", PORTUGUESE), ("en", ENGLISH), ("ko", KOREAN), ("pt", PORTUGUESE)]
    text = "<p>" + " ".join(part for _, part in parts) + "</p>\n\nEstá bem."
    trees = auto.parse_text(text)
    assert [tree.language for tree in trees] == ["pt", "en", "ko", "pt", "pt"]
    assert trees[:4] == [Parser.load(name).parse_text(part)[0] for name, part in parts]
    assert rebuild([tree.sentence for tree in trees]) == text
    check_spans([tree.sentence for tree in trees], text)
    assert auto.parse(trees[0].tokens, trees[0].upos).language == "pt"
    assert (auto.embed(trees[0]) == Parser.load("pt").embed(trees[0])).all()
    command = "parse", "--text", "--model"
    assert succeed(*command, "auto", input=KOREAN).stdout == (
        succeed(*command, "ko", input=KOREAN).stdout
    )
