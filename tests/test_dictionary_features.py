"""Features from a dictionary, from agreement, and from the shape of a command."""

import numpy as np
import pytest
from morphologies import fitted, tree, word_list

from rcnnparse.decoders.choices import Choices
from rcnnparse.parsing.finishing.inflection import _looked_up


def finite(person, mood="Ind"):
    return f"Mood={mood}|Person={person}"


VERBS = "\n".join(
    f"{stem}{ending} {stem}er VERB {cells}"
    for stem in ("ferm", "chant", "dans")
    for ending, cells in (
        ("e", f"{finite(1)} {finite(3)} {finite(2, 'Imp')}"),
        ("ais", f"{finite(1)} {finite(2)}"),
    )
)


@pytest.fixture(scope="module")
def model():
    """No verb of the treebank is a second person or an imperative."""
    trees = [
        tree("tu tu PRON _ Person=2 0 root; ferme ferme NOUN _ _ 1 obj; ! ! PUNCT _ _ 1 punct")
    ]
    for pronoun, person in (("je", 1), ("il", 3)):
        clause = f"{pronoun} {pronoun} PRON _ Person={person} 2 nsubj; "
        trees += [tree(clause + f"parle parler VERB _ {finite(person)} 0 root")] * 15
    for determiner, noun, gender in (("le", "chat", "Masc"), ("la", "mer", "Fem")):
        phrase = f"{determiner} le DET _ Gender={gender} 2 det; "
        trees += [tree(phrase + f"{noun} {noun} NOUN _ Gender={gender} 0 root")] * 25
    homographs = f"\ndi dar VERB {finite(1)}\ndi decir VERB {finite(2, 'Imp')}"
    return fitted(trees, VERBS + homographs)


def test_a_command_has_the_lemma_of_which_it_is_the_imperative(model):
    found = model.predict("Di VERB _ 0 root; ! PUNCT _ 1 punct")
    assert (found.lemmas[0], found.feats[0]) == ("decir", finite(2, "Imp"))


@pytest.mark.parametrize(("pronoun", "person"), [("je", 1), ("tu", 2)])
def test_a_verb_takes_its_subjects_person_even_in_a_new_cell(model, pronoun, person):
    found = model.predict(f"{pronoun} PRON _ 2 nsubj; chantais VERB _ 0 root")
    assert (found.lemmas[1], found.feats[1]) == ("chanter", finite(person))


@pytest.mark.parametrize(
    ("sentence", "is_command"),
    [
        ("Chante VERB _ 0 root; ! PUNCT _ 1 punct", True),
        ("Chante VERB _ 0 root; ? PUNCT _ 1 punct", False),
        ("il PRON _ 2 nsubj; chante VERB _ 0 root; ! PUNCT _ 2 punct", False),
    ],
)
def test_a_main_verb_without_a_subject_is_a_command(model, sentence, is_command):
    assert (finite(2, "Imp") in model.predict(sentence).feats) == is_command


@pytest.mark.parametrize(("mark", "tag"), [("!", "VERB"), ("?", "NOUN")])
def test_a_command_that_starts_a_sentence_is_no_noun(model, mark, tag):
    upos = model.inventory.upos
    scores = np.full((3, 1 + len(upos)), -20, np.float32)
    for word, name, score in ((0, "NOUN", 0), (0, "VERB", -7), (1, "DET", 0), (2, "PUNCT", 0)):
        scores[word, 1 + upos.index(name)] = score
    model.parts.imperatives.vote_for_tags([["Ferme", "la", mark]], scores, upos)
    assert upos[scores[0].argmax() - 1] == tag


def test_the_surer_of_a_determiner_and_its_noun_decides_for_both(model):
    masculine, feminine = map(model.parts.classes["feats"].index, ("Gender=Masc", "Gender=Fem"))
    batch = model.batch(["l'", "élève"], ["DET", "NOUN"], ["_", "_"])
    labels = np.array(list(map(model.inventory.labels.index, ("det", "root"))), np.int32)
    clauses = model.parts.clauses(batch, np.array([2, 0], np.int32), labels)
    both = np.array([masculine, feminine] * 2, np.int32)
    choices = Choices(np.array([0, 2, 4], np.int32), both, len(model.parts.classes["feats"]))
    for scores, winner in (([90, 0, 0, 10], masculine), ([10, 0, 0, 90], feminine)):
        chosen = np.array([masculine, feminine], np.int32)
        model.parts.agreement.enforce(choices, np.float32(scores), chosen, clauses, batch.tags)
        assert chosen.tolist() == [winner, winner]


def test_a_new_language_loses_the_features_that_it_never_uses():
    start = fitted(word_list("mer _ NOUN _ Gender=Fem|Number=Sing\nchats _ NOUN _ Number=Plur"))
    hungarian = word_list("ház ház NOUN _ Number=Sing\nfák fa NOUN _ Number=Plur")

    def cells(model):
        choices = model.parts.cell_lists.choices(model.batch(["mer"], ["NOUN"], ["_"]))
        return {model.parts.classes["feats"][number] for number in choices.classes}

    assert "Gender=Fem|Number=Sing" in cells(fitted(hungarian, start=start))
    assert cells(fitted(hungarian, start=start, new_language=True)) == {
        "Number=Sing",
        "Number=Plur",
    }


def test_a_few_words_of_a_new_language_get_simplemmas_lemmas():
    pytest.importorskip("simplemma")
    model = fitted(word_list("ház ház NOUN _ _\nfák fa NOUN _ _"), library="hu")
    assert model.predict("könyveket NOUN _ 0 root").lemmas == ["könyv"]


def test_the_model_for_any_language_looks_lemmas_up_only_where_the_language_is_plain():
    pytest.importorskip("simplemma")
    assert _looked_up(["Lapsed", "mängisid", "eile", "aias", "koeraga"])[:2] == ["laps", "mängima"]
    assert _looked_up(["12", "."]) == ["_", "_"]
