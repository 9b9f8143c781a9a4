"""Each language's lists and rules, over classifiers that have learnt nothing of the language."""

import random
import re
from dataclasses import replace
from functools import cache

import pytest
from raw_text_checks import check_spans, rebuild
from test_text_trained import HAN, romance, sentence, treebank, unspaced

from rcnnparse import Parser
from rcnnparse.lang import loader
from rcnnparse.text.tokenization.multiword_rules import MultiwordRules
from rcnnparse.text.tokenizer import rule_tokenizer
from rcnnparse.training.tokenizer.learning import train_tokenizer

CASES = {
    "de": [
        "Wir essen u. a. Obst. = Wir essen u. a. Obst .",
        "Er hat Zimmer 12. Sie wartet am 3. Mai. = Er hat Zimmer 12 . | Sie wartet am 3. Mai .",
        "Lies S. 4 im 2. Band. = Lies S. 4 im 2. Band .",
        "Ab in die Poststr. 7. Das ist nah. = Ab in die Poststr. 7 . | Das ist nah .",
        "Ich will lernen. Geh aufs Dach. = Ich will lernen . | Geh auf das Dach .",
    ],
    "es": [
        "Dámelo y tráemelo. = Da me lo y trae me lo .",
        "Siéntate y dímelo sin mirarnos. = Sienta te y di me lo sin mirar nos .",
        "Envíame los deseos poderosos. = Envía me los deseos poderosos .",
        "Sigue leyéndolo con Carlos. = Sigue leyendo lo con Carlos .",
        "Los teléfonos útiles de la vela. = Los teléfonos útiles de la vela .",
    ],
    "fr": [
        "Prend-elle du thé ? = Prend -elle du thé ?",
        "Rends-le-moi, a-t-il dit. = Rends -le -moi , a -t-il dit .",
        "Paul parle souvent des voisins. = Paul parle souvent de les voisins .",
        "Lorsqu’il dort aujourd’hui. = Lorsqu’ il dort aujourd’hui .",
    ],
    "it": [
        "Vorrei lavarmi e andarmene. = Vorrei lavar mi e andar me ne .",
        "Alzati, portaglielo. = Alza ti , porta glie lo .",
        "Non gliene parla la Sig.ra Verdi. = Non glie ne parla la Sig.ra Verdi .",
        "Gli animali si sono alzati. = Gli animali si sono alzati .",
    ],
    "pl": [
        "Czytałyśmy, a ty pisałbyś. = Czytały śmy , a ty pisał by ś .",
        "Działam z zespołem od ok. 5 lat. = Działam z zespołem od ok. 5 lat .",
    ],
    "ru": [
        "Кто-либо жил в г. Туле. = Кто-либо жил в г. Туле .",
        "Пришёл Г. Иванов. Смотри табл. 2. = Пришёл Г. Иванов . | Смотри табл. 2 .",
    ],
    "sv": ["Det är EU:s mål. = Det är EU:s mål ."],
    "tr": ["Bursa’da 1990'da kaldı. = Bursa’da 1990'da kaldı ."],
}


@cache
def tokenizer_of(language):
    gold = [each for each in treebank(romance, 300) if "d'" not in each.tokens]
    return train_tokenizer(gold, [], language, 0)[0]


def shown(sentences):
    return " | ".join(" ".join(each.tokens) for each in sentences)


@pytest.mark.parametrize(("language", "case"), [(k, case) for k in CASES for case in CASES[k]])
def test_words_and_sentences(language, case):
    text, words = case.split(" = ")
    found = tokenizer_of(language).split(text)
    assert shown(found) == words
    assert rebuild(found) == text
    check_spans(found, text)


@pytest.mark.parametrize("language", ["en", "de"])
def test_versions_files_and_paths_are_one_token(language):
    tokens = ["Run", "v1.2.3", "1.0.0-rc1", "src/app.toml", "/var/log/", "~/bin/x", r"C:\a\b.ini"]
    tokenizer = rule_tokenizer(language) or tokenizer_of(language)
    assert tokenizer.split(" ".join(tokens) + ".")[0].tokens == (*tokens, ".")


@pytest.mark.parametrize("language", ["de", "es", "it", "nl"])
@pytest.mark.parametrize("word", ["z.B", "S.r.l", "geom.ssa"])
def test_no_sentence_ends_inside_an_abbreviation(language, word):
    assert len(Parser.load(language).parse_text(f"Anna {word} Rossi.")) == 1


@pytest.mark.parametrize(
    ("language", "text", "word"),
    [
        ("it", "Gliel’ho detto ieri.", "l’"),
        ("it", "Parla la dott.ssa Neri.", "dott.ssa"),
        ("it", "Lo dice l’art. 5 del codice.", "art."),
        ("fr", "Il habite l'av. Foch.", "av."),
        ("fr", "Les étudiant·e·s lisent.", "étudiant·e·s"),
        ("de", "Die Lehrer*innen der Meier GmbH & Co. KG lesen.", "Lehrer*innen"),
        ("de", "Er kam am 24.12.2024 an.", "24.12.2024"),
        ("es", "Vino el 24.12.2024 a casa.", "24.12.2024"),
        ("es", "Vino Carlos Cámara Jr.; llegó al 70.º aniversario.", "70.º"),
        ("es", "Apple Inc. anunció sus resultados.", "Inc."),
        ("it", "Nel 2009 Piquet Jr. è stato esonerato.", "Jr."),
        ("fr", "— Je les ferai venir ! ne cesse-t-il de répéter.", "ne"),
        ("nl", "Zie product B2.1.3 van de lijst.", "B2.1.3"),
        ("de", "Geht's dir gut?", "'s"),
        ("pt", "Então aquele amor?...", "amor"),
        ("pl", "Proszę pani!…", "pani"),
        ("pl", "Przyjechał m.in. 24.12.2024 do Rzymu.", "m.in"),
    ],
)
def test_a_bundled_model_keeps_a_word_and_its_sentence_whole(language, text, word):
    [tree] = Parser.load(language).parse_text(text)
    assert word in [each.form for each in tree]


@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("nl", "Heb jij de appels gegeten?", "'s Morgens drinkt hij koffie."),
        ("es", "Precaliente el horno a 180 °C.", "Añada la harina."),
        ("it", "Vada lontano!...", "Io resto qui."),
        ("vi", "Mục đích gì?...", "Tùng sẽ trả lời."),
        ("pt", "A mínima é de 5°C.", "Conta com neve."),
    ],
)
def test_a_sentence_ends_after_degrees_or_dots_and_before_a_clipped_word(language, first, second):
    trees = Parser.load(language, mode="base").parse_text(f"{first} {second}")
    assert [tree.text for tree in trees] == [first, second]


def test_dots_after_a_final_mark_end_the_sentence_with_it():
    trees = Parser.load("es").parse_text("¡Vaya!... Llegó tarde. ¿Dónde está?... No lo sé.")
    assert [tree.text for tree in trees][::2] == ["¡Vaya!...", "¿Dónde está?..."]


def test_every_language_has_rules_that_compile():
    codes = [path.parent.name for path in loader.folder("en").parent.glob("*/tokenizer.txt")]
    assert len(codes) > 30
    for code in codes:
        assert MultiwordRules(code).analysis("xyzzy") == ""
        for name in ("tokens", "no_end", "multiwords", "contexts"):
            for line in loader.lines(code, "tokenizer", name):
                assert "(?:)" not in line  # which a misspelt list would leave
                re.compile(line.partition(" => ")[0])


def test_a_model_cannot_name_a_folder_outside_lang():
    assert loader.folder("../text").parent == loader.folder("en").parent
    assert loader.module("/", "tokenizer") is None


def test_rules_give_way_to_a_treebank_that_disagrees():
    whole = [sentence(["Bala", "verlo", "do=de=o", "bala+", "."])] * 20
    tokenizer, _ = train_tokenizer(treebank(romance, 50) + whole, [], "es", 0)
    assert shown(tokenizer.split("Quiero ayudarnos.")) == "Quiero ayudarnos ."


def test_a_further_treebank_counts_only_if_it_has_the_same_conventions():
    def further(*tokens):
        gold = [
            sentence([*each.tokens[:1], str(number), *tokens, "bala+", "."])
            for number, each in enumerate(treebank(romance, 300, 3))
        ]
        train, dev = treebank(romance, 200), treebank(romance, 20, 1)
        return train_tokenizer(train, dev, None, 0, further=[gold])[0]

    assert shown(further("do", "do").split("Bala do bala.")) == "Bala de o bala ."
    assert "zuzu" in further(*["zuzu"] * 3).settings["dangling"]


@pytest.fixture(scope="module")
def chinese():
    """Trained on documents of one sentence each, with no space in any."""
    generator = random.Random(0)
    gold = treebank(unspaced, 300)
    gold += [
        sentence(
            [f"{word}+" for word in [*generator.sample(HAN[:10], 2), "学习", "12", HAN[0], "。"]]
        )
        for _ in range(60)
    ]
    generator.shuffle(gold)
    documents = [replace(each, comments=("# newdoc", *each.comments)) for each in gold]
    return train_tokenizer(documents, [], "zh", 0)[0]


@pytest.mark.parametrize("mark", "。？！")
def test_running_text_is_split_though_each_sentence_was_a_document(chinese, mark):
    assert len(chinese.split(f"{HAN[1]}{HAN[2]}{HAN[3]}{mark}{HAN[4]}{HAN[5]}。")) == 2


def test_a_space_or_the_other_script_changes_no_cut(chinese):
    text = f"{HAN[1]}{HAN[2]}學習 12 {HAN[0]}。"
    assert shown(chinese.split(text)) == f"{HAN[1]} {HAN[2]} 學習 12 {HAN[0]} 。"
