"""Trees obey UD's rules where the treebank does, and whatever the caller gave is kept."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from invented_ud import (
    INVENTORY,
    LABELS,
    TEXTS,
    TREEBANK,
    WORDS,
    random_model,
    random_sentences,
    sentence,
)
from random_models import lists_of

from bench.validity import rejections
from rcnnparse.formats.writing.writer import format_tree
from rcnnparse.model.inventory import Inventory, Relation, batch_of
from rcnnparse.model.sections import from_sections, to_sections
from rcnnparse.parsing.finishing.finisher import chosen
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.parsing.pseudo_projective import lift
from rcnnparse.sentence import Sentence
from rcnnparse.training.components.grammar import learn_grammar
from rcnnparse.ud.grammar import Grammar
from rcnnparse.ud.guidelines import TAGS
from rcnnparse.ud.repair import Repair
from rcnnparse.ud.rules import Fault, Mark, Rules

MODES = ["base", "rerank", "in-beam"]


def pipeline(mode="rerank", **changes):
    return Pipeline("random", replace(random_model(), **changes), {"mode": mode})


def kbest(parser, items, count=1):
    return parser.kbest([parser.requests.from_item(item) for item in items], count)


def kept(text, mode="rerank", blank=(), **options):
    """The tree for a sentence whose columns are all given, but for the `blank` ones."""
    given, parser = sentence(text), pipeline(mode)
    cells = {name: (None if name == "upos" else "_",) * len(given) for name in blank}
    request = parser.requests.from_sentence(replace(given, **cells), keep_arcs=True, **options)
    return parser.best([request])[0]


def test_the_official_validator_accepts_the_trees_of_a_random_model(tmp_path):
    sentences = random_sentences(40)
    # Words with no space between them cannot be joined by `goeswith`.
    sentences += [Sentence.from_words(s, misc=["SpaceAfter=No"] * len(s)) for s in sentences[:10]]
    free = [trees[0] for trees in kbest(pipeline(grammar=None), sentences[:20])]
    held = [tree for mode in MODES for each in kbest(pipeline(mode), sentences, 2) for tree in each]
    path = tmp_path / "parsed.conllu"
    blocks = (format_tree(tree, "conllu", number=n) for n, tree in enumerate(free + held, 1))
    path.write_text("".join(blocks), encoding="utf-8")
    rejected = rejections(path, "en")
    assert sum(number < len(free) for number in rejected) > len(free) / 2
    assert {number: why for number, why in rejected.items() if number >= len(free)} == {}
    assert {"goeswith", "fixed", "cop", "punct"} <= {x for tree in held for x in tree.labels}


@pytest.mark.parametrize("mode", MODES)
def test_scores_stay_true_and_in_order(mode):
    parser, sentences = pipeline(mode, lowers_arcs=mode != "base"), random_sentences(15, seed=1)
    lists = kbest(parser, sentences, 3)
    assert [trees[0] for trees in lists] == [trees[0] for trees in kbest(parser, sentences)]
    for tokens, trees in zip(sentences, lists, strict=True):
        assert [tree.score for tree in trees] == sorted((t.score for t in trees), reverse=True)
        request = parser.requests.from_item(tokens)
        for tree in trees:
            scored = parser.engine.score(request, list(tree.heads), parser.search)
            assert scored.score == pytest.approx(tree.score, abs=1e-4)
            assert (scored.labels, scored.upos) == (tree.labels, tree.upos)


@pytest.mark.parametrize("mode", MODES)
def test_given_tags_are_kept_and_punctuation_loses_its_children(mode):
    tags = ["NOUN", "PUNCT", "VERB", "PUNCT", "ADJ", "ADP"]
    items = [(words[:6], tags) for words in random_sentences(40) if len(words) >= 6]

    def with_children(trees):
        return sum(
            head in (2, 4) and tree.heads[head - 1] != 0 and label != "punct"
            for tree in trees
            for head, label in zip(tree.heads, tree.labels, strict=True)
        )

    parser = pipeline(mode, lowers_arcs=False)
    trees = [each[0] for each in kbest(parser, items)]
    assert with_children(each[0] for each in kbest(pipeline(mode, grammar=None), items)) > 0
    assert with_children(trees) == 0
    assert trees == [each[0] for each in kbest(parser, items, 2)]
    for item, tree in zip(items, trees, strict=True):
        assert list(tree.upos) == tags
        scored = parser.engine.score(parser.requests.from_item(item), [*tree.heads], parser.search)
        assert scored.score == pytest.approx(tree.score, abs=1e-4)


@pytest.mark.parametrize("mode", MODES)
def test_nothing_that_was_given_is_changed_however_wrong(mode):
    text = "is/get/AUX/3/cop/ExtPos=ADP She/x/PUNCT/3/nsubj cat/y/DET/0/root of/z/ADP/3/nsubj/A=B"
    given, tree = sentence(text), kept(text, mode)
    assert (tree.upos, tree.lemmas, tree.feats) == (given.upos, given.lemmas, given.feats)
    assert (tree.heads, tree.labels) == given.gold()
    assert tree.confidence == tree.label_confidence == (1.0,) * 4


def test_retagging_replaces_the_inputs_lemmas_and_features():
    tree = kept("She/x/NOUN/3/nsubj/A=B is/y/NOUN/3/cop/A=B old/z/NOUN/0/root/A=B", retag=True)
    assert tree.lemmas[1] == "be" and not {"x", "z"} & {*tree.lemmas} and "A=B" not in tree.feats


@pytest.mark.parametrize("mode", MODES)
def test_tags_lemmas_and_features_follow_given_labels(mode):
    everything = ("upos", "lemmas", "feats")
    tree = kept(TEXTS[4], mode, everything)
    assert (tree.upos[:3], tree.lemmas[1:3]) == (("PRON", "X", "AUX"), ("_", "have"))
    assert "Typo=Yes" in tree.feats[0] and tree.feats[1] == "_"
    assert kept(TEXTS[2], mode, ["feats"]).feats[2:4] == ("ExtPos=ADP", "_")
    assert kept(TEXTS[3], mode, ["feats"]).feats[0] == "ExtPos=ADV"
    misspelled = kept("wil/_/AUX/2/aux wait/_/VERB/0/root", mode)
    assert misspelled.lemmas[0] == "will"
    assert kept("this/_/AUX/2/aux wait/_/VERB/0/root", mode).lemmas[0] != "be"


def test_a_repair_of_one_fault_is_the_cheapest_that_enumeration_finds():
    labels = ["root", "nsubj", "obj", "det", "punct", "conj", "dep"]
    inventory = Inventory(TAGS, (), tuple(map(Relation, labels)))
    rules, tagset = Rules(labels, TAGS, Grammar()), random_model().tagset
    rng, heads, checked = np.random.default_rng(0), np.array([2, 0, 2, 3], np.int32), 0
    marks = np.full(4, Mark.UPOS_GIVEN, np.uint16)
    labellings = np.array([(a, 0, b, c) for a, b, c in product(range(1, 7), repeat=3)], np.int32)
    for _ in range(150):
        upos = inventory.columns[0].numbers(rng.choice(["NOUN", "DET", "PRON"], 4).tolist())
        batch = batch_of([["w"] * 4], upos, [0] * 4)
        copies = batch.select([0] * 216)
        faults = rules.faults(copies, np.tile(heads, 216), labellings.ravel(), np.tile(marks, 216))
        counts = (faults.reshape(-1, 4) > 0).sum(axis=1)
        scores = rng.normal(0, 3, (4, 7)).astype(np.float32)
        totals = scores[range(4), labellings].sum(axis=1)
        start = totals.argmax()
        found, tag_scores = labellings[start].copy(), np.zeros((4, tagset.width), np.float32)
        _, left = Repair(rules, tagset, heads, found, batch.tags, marks, scores, tag_scores).run()
        assert left == 0
        if counts[start] == 1 and faults.reshape(-1, 4)[start].sum() in set(Fault):
            totals -= 0.1 * (labellings != labellings[start]).sum(axis=1)
            assert found.tolist() == labellings[np.where(counts, -99, totals).argmax()].tolist()
            checked += 1
    assert checked > 30


def test_a_repair_that_checks_only_nearby_words_ends_as_a_whole_check_does():
    model, rng = random_model(), np.random.default_rng(0)
    rules, width = Rules(INVENTORY.labels, INVENTORY.upos, model.grammar), model.tagset.width
    before = after = 0
    for length in [*rng.integers(2, 30, 100).tolist(), 1000]:
        order = (rng.permutation(length) + 1).tolist()
        heads = np.zeros(length, np.int32)
        heads[np.subtract(order[1:], 1)] = [order[rng.integers(i)] for i in range(1, length)]
        batch = batch_of([["w"] * length], rng.integers(1, len(TAGS) + 1, length), [0] * length)
        labels = np.where(heads, rng.integers(1, len(LABELS), length), 0).astype(np.int32)
        marks = np.uint16(Mark.UPOS_GIVEN * rng.integers(0, 2, length))
        scores = (rng.normal(0, 3, (length, n)).astype(np.float32) for n in (len(LABELS), width))
        faults = rules.faults(batch, heads, labels, marks) % Fault.UNFITTED
        _, left = Repair(rules, model.tagset, heads, labels, batch.tags, marks, *scores).run()
        remaining = rules.faults(batch, heads, labels, marks) % Fault.UNFITTED
        assert left == np.count_nonzero(remaining) and not (remaining & ~faults).any()
        before, after = before + np.count_nonzero(faults), after + left
    assert after < before / 4


def test_a_grammar_is_read_off_the_treebank_and_survives_saving():
    grammar = random_model().grammar
    assert grammar.exemptions == {}
    assert grammar.auxiliaries == {"be": ["is"], "will": ["will"], "have": ["has"]}
    assert grammar.copulas == {"be": ["is"]}
    assert from_sections(*to_sections(random_model())).grammar == grammar


@pytest.mark.parametrize("renamed", [{"obj": "dobj"}, {"root": "ROOT", "case": "prep"}])
def test_other_schemes_are_left_alone(renamed):
    treebank = [
        replace(s, label_cells=tuple(renamed.get(label, label) for label in s.label_cells))
        for s in TREEBANK
    ]
    assert learn_grammar(treebank, INVENTORY, None) is None
    assert learn_grammar(treebank, INVENTORY, random_model().grammar) is None


def test_a_rule_that_the_treebank_breaks_is_not_enforced():
    head_final = sentence("cat/cat/NOUN/2/conj rain/rain/NOUN/0/root")
    grammar = learn_grammar(TREEBANK + [head_final] * 5, INVENTORY, None)
    assert grammar.exemptions == {"direction": ["conj"]}

    def leftward(grammar):
        trees = [t for [t] in kbest(pipeline("base", grammar=grammar), random_sentences(150))]
        arcs = (enumerate(zip(t.heads, t.labels, strict=True), 1) for t in trees)
        return {label for each in arcs for word, (head, label) in each if head > word}

    assert {"conj", "flat"} & leftward(grammar) == {"conj"}
    assert "conj" in LABELS and "conj" not in leftward(random_model().grammar)


def test_slips_below_the_given_share_loosen_no_rule():
    rightward = sentence("cat/cat/NOUN/0/root rain/rain/NOUN/1/conj")
    leftward = sentence("cat/cat/NOUN/2/conj rain/rain/NOUN/0/root")
    treebank = [rightward] * 19 + [leftward]
    assert learn_grammar(treebank, INVENTORY, None).exemptions == {"direction": ["conj"]}
    assert learn_grammar(treebank, INVENTORY, None, slips=0.1).exemptions == {}


def test_a_small_treebank_does_not_close_the_auxiliaries_but_adds_to_an_old_list():
    few = [sentence("may/may/AUX/2/aux wait/wait/VERB/0/root")] * 3
    assert learn_grammar(few, INVENTORY, None).auxiliaries == {}
    grown = learn_grammar(few, INVENTORY, random_model().grammar)
    assert set(grown.auxiliaries) == {"may", "be", "will", "have"}
    assert (grown.copulas, grown.typo_tags) == ({"be": ["is"]}, ["PRON"])


def test_a_typo_or_an_address_is_not_kept_as_a_form_of_an_auxiliary():
    odd = [
        f"{form} old/old/ADJ/0/root" for form in ("by/be/AUX/2/cop/Typo=Yes", "a@b/be/AUX/2/cop")
    ]
    grammar = learn_grammar([*TREEBANK, *map(sentence, odd)], INVENTORY, None)
    assert grammar.auxiliaries["be"] == grammar.copulas["be"] == ["is"]


def test_a_crossing_arc_is_labelled_for_its_own_head():
    heads = [2, 4, 4, 0, 7, 7, 2, 4]

    def label_scores(parser):
        request = parser.requests.from_item(WORDS[:8])._replace(arcs=dict(enumerate(heads, 1)))
        encoded = parser.engine.encode([request], "rerank")
        lifted = lists_of(encoded.batch, [lift(heads)])
        draft = chosen([request], encoded, lifted, parser.search)
        return parser.engine.finisher.analysed(draft).label_scores

    differs = label_scores(pipeline()) != label_scores(pipeline(lowering=None))
    assert differs.any(axis=1).tolist() == [word == 7 for word in range(1, 9)]
