"""The bundled multilingual model. Base mode needs no encoder, so nothing is downloaded."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from rcnnparse import ModelError, Parser
from rcnnparse.cli.info import info
from rcnnparse.model.file import load_model, read_model_file
from rcnnparse.model.registry import bundled_languages, bundled_name


@pytest.mark.parametrize(
    ("given", "name"),
    [
        *((name, name) for name in ("de", "multi", "fi", "de-accurate", "en-accurate")),
        *(("de_AT", "de"), ("deu", "de"), ("es-419", "es"), ("zh-Hans-CN", "zh"), ("nb", "no")),
        *(("pt-BR", "pt"), ("pt_BR-accurate", "pt-accurate"), ("fi-accurate", "fi")),
        *((name, None) for name in ("eu", "de_gsd", "de.safetensors", "./de", Path("de"))),
    ],
)
def test_names(given, name):
    assert bundled_name(given) == name


def test_a_users_model_of_the_same_name_goes_first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de").write_bytes(read_model_file("pt")[1])
    Path("fr").write_text("Du texte.")
    assert [load_model(name).language for name in ("de", "fr")] == ["pt", "fr"]


def test_an_unknown_language_is_pointed_to_multi():
    with pytest.raises(ModelError, match=r"multi \(the last is for any other language"):
        load_model("eu")


def test_every_language_is_in_one_file():
    languages = json.loads(CliRunner().invoke(info, ["--json"]).output)["languages"]
    assert set(languages) == {*bundled_languages(), "multi"}
    assert load_model("pt-accurate").vectors.name == "FacebookAI/xlm-roberta-base"


@pytest.mark.parametrize(
    ("code", "text", "lemma"),
    [
        ("es", "Dime la verdad.", "decir"),
        ("es", "Siéntese, por favor.", "sentar"),
        ("it", "Dimmelo subito.", "dire"),
    ],
)
def test_a_verb_with_enclitics_is_a_command(code, text, lemma):
    [tree] = Parser.load(code).parse_text(text)
    assert (tree.lemmas[0], tree.upos[1]) == (lemma, "PRON") and "Mood=Imp" in tree.feats[0]


@pytest.mark.parametrize(
    ("code", "text", "lemmas"),
    [
        ("de", "Ich rufe dich an und helfe dir.", {"dich": "du", "dir": "du"}),
        ("es", "Hablo contigo de aquellas casas.", {"contigo": "tú", "aquellas": "aquel"}),
        ("es", "El miércoles llueve.", {"miércoles": "miércoles"}),
        ("pl", "Mam pliki, które woli Nowak.", {"Mam": "mieć", "pliki": "plik", "woli": "woleć"}),
        ("fr", "Quelles sont vos questions ?", {"Quelles": "quel"}),
        ("fr", "Ouvrez la porte, nous voulons entrer.", {"Ouvrez": "ouvrir", "voulons": "vouloir"}),
        ("de", "Er wird Peter genannt und darf das.", {"genannt": "nennen", "darf": "dürfen"}),
        ("it", "Che cosa vuol dire?", {"vuol": "volere"}),
        ("nl", "Zij zeiden dat het was vrijgesteld.", {"zeiden": "zeggen"}),
        ("nl", "De dief werd gegrepen.", {"gegrepen": "grijpen"}),
        ("pl", "Widzę cię ze swymi dziećmi.", {"cię": "ty", "swymi": "swój"}),
    ],
)
def test_common_words_that_a_small_treebank_lacks(code, text, lemmas):
    [tree] = Parser.load(code).parse_text(text)
    assert {word.form: word.lemma for word in tree if word.form in lemmas} == lemmas


@pytest.mark.parametrize(
    ("code", "text", "lemmas"),
    [
        ("de", "Der Weg ist 5 km lang und 3 mm breit.", {"km": "km", "mm": "mm"}),
        ("es", "Murieron 290 personas con la versión 1.4 del motor.", {"290": "290", "1.4": "1.4"}),
        ("pl", "Waży 5 kg i ma 12 cm długości.", {"kg": "kg", "cm": "cm"}),
        ("ru", "Длина волны равна 500 нм.", {"нм": "нм"}),
        ("fr", "Voici les dernières pommes.", {"dernières": "dernier"}),
        ("it", "Parla un amministratore.", {"amministratore": "amministratore"}),
    ],
)
def test_a_number_or_a_unit_is_not_inflected_and_a_plain_word_gets_no_capital(code, text, lemmas):
    [tree] = Parser.load(code).parse_text(text)
    assert {word.form: word.lemma for word in tree if word.form in lemmas} == lemmas


def test_a_pronoun_or_a_contraction_is_no_command():
    assert Parser.load("es").parse_text("Nada me importa.")[0].upos[0] == "PRON"
    assert Parser.load("it").parse_text("Parla della casa.")[0].upos[1:3] == ("ADP", "DET")


def test_german_from_raw_text():
    [tree] = Parser.load("de_AT", mode="base").parse_text("Die Kinder spielen im Garten.")
    assert tree.tokens == ("Die", "Kinder", "spielen", "in", "dem", "Garten", ".")
    assert tree.lemmas[:3] == ("der", "Kind", "spielen")
    assert tree.heads == (2, 3, 0, 6, 6, 3, 3) and "Number=Plur" in tree.feats[1]


@pytest.mark.parametrize(
    ("code", "sentences"),
    [
        ("de", ["„Wie geht es dir?“, fragte Prof. Bauer.", "„Mir geht es gut.“", "Er lachte."]),
        ("fr", ["« Va-t'en ! » dit M. Dupont.", "« Je reste ici. »", "Il est parti."]),
        ("es", ["El Sr. García llegó con la Dra. Ruiz.", "¿Dónde está la estación?"]),
        ("pl", ["J. Kowalski mieszka przy ul. Długiej.", "Gdzie byłeś wczoraj?"]),
    ],
)
def test_titles_and_quotes_stay_in_their_sentences(code, sentences):
    trees = Parser.load(code, mode="base").parse_text(" ".join(sentences))
    assert [tree.text for tree in trees] == sentences
