"""Corrections, without the page."""

import random
import re
from dataclasses import replace

import pytest
from commands import CLEAN, succeed
from reviews import (
    DOGS,
    TELESCOPE,
    assessment,
    change,
    conllu,
    do,
    parsed,
    plain,
    printed,
    session_of,
    shown,
    story,
    told,
    unparsed,
    with_stray_arc,
)

import rcnnparse
from bench.validity import rejections
from rcnnparse import InputError
from rcnnparse.review.fields import Objection, column, heads_of, with_cells
from rcnnparse.review.judging.validation import Validator
from rcnnparse.review.web.api import Api
from rcnnparse.sentence import PINS
from rcnnparse.ud.enhanced.markers import markers_for
from rcnnparse.ud.enhanced.rules import enhanced_cells

GAP = """\
# sent_id = gap
# text = Ann likes tea and Bob coffee
1 Ann Ann PROPN NNP _ 2 nsubj 2:nsubj _
2 likes like VERB VBZ _ 0 root 0:root _
3 tea tea NOUN NN _ 2 obj 2:obj _
4 and and CCONJ CC _ 5 cc 5.1:cc _
5 Bob Bob PROPN NNP _ 2 conj 5.1:nsubj _
5.1 likes like VERB VBZ _ _ _ 2:conj:and CopyOf=2
6 coffee coffee NOUN NN _ 5 orphan 5.1:obj _

"""
# No rule shares "old" between the two nouns.
RELATIVE = """\
# sent_id = relative
# text = We met old men and women in towns that grew
1 We we PRON PRP _ 2 nsubj 2:nsubj _
2 met meet VERB VBD _ 0 root 0:root _
3 old old ADJ JJ _ 4 amod 4:amod|6:amod _
4 men man NOUN NNS _ 2 obj 2:obj _
5 and and CCONJ CC _ 6 cc 6:cc _
6 women woman NOUN NNS _ 4 conj 2:obj|4:conj:and _
7 in in ADP IN _ 8 case 8:case _
8 towns town NOUN NNS _ 4 nmod 4:nmod:in|10:nsubj _
9 that that PRON WDT PronType=Rel 10 nsubj 8:ref _
10 grew grow VERB VBD _ 8 acl:relcl 8:acl:relcl _

"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trees.conllu"


@pytest.fixture
def session(path):
    return session_of(path, conllu(TELESCOPE, DOGS))


def test_a_correction_is_pinned_saved_and_there_after_a_restart(session, path):
    do(session, "head", 7, 4)
    do(session, "label", 7, "nmod")
    do(session, "lemma", 7, " spy\tglass ", insist=True)
    do(session, "feats", 7, "Number=Plur Case=Nom|Number=Sing")
    do(session, "accept", place=2)
    first, second = rcnnparse.read(path)
    assert (first.head_cells[6], first.label_cells[6]) == ("4", "nmod")
    assert (first.lemmas[6], first.feats[6]) == ("spy glass", "Case=Nom|Number=Sing")
    assert first.misc[6] == "SpaceAfter=No|Pinned=Head,Label,Lemma,Feats"
    assert (first.status, second.status) == ("edited", "accepted")

    again = session_of(path)
    assert shown(again, 2).is_accepted
    assert do(again, "head", 4, 1, reparse=True).head_cells[6] == "4"
    assert not do(again, "unpin", 7).pins()[6]


def test_an_edit_to_a_persons_tree_changes_no_cell_of_another_word(path):
    sentences = [*map(with_stray_arc, story()), *rcnnparse.read(CLEAN)]
    sentences = [replace(each, deps=(), empty_nodes=()) for each in sentences if len(each) > 2]
    session = session_of(path, printed(sentences))
    for place, old in enumerate(sentences, 1):
        word = max(n for n in range(2, len(old)) if str(n) not in old.head_cells)
        do(session, "head", word, word - 1, place)
        new = do(session, "upos", word, "SYM", place)
        rows = zip(*(s.to_conllu().split("\n")[len(s.comments) :] for s in (old, new)), strict=True)
        [(was, now)] = [[row.split("\t") for row in pair] for pair in rows if len({*pair}) > 1]
        assert {n for n in range(10) if was[n] != now[n]} <= {3, 6, 7, 9} and now[0] == str(word)


def test_only_a_parsers_work_is_taken_for_that(path):
    def by_parser(text):
        session = session_of(path, text)
        return {assessment(session, n + 1).by_parser for n in range(len(session.document.records))}

    confident, edited = parsed(confidence=True), [*map(with_stray_arc, story())]
    assert by_parser(unparsed("Birds sing")) == by_parser(printed(story())) == {True}
    assert by_parser(printed(confident[:1])) == {True}
    assert (
        by_parser(printed(story()[:1])) == by_parser(printed(story()[2:] + edited[:2])) == {False}
    )
    assert by_parser(printed(map(with_stray_arc, confident))) == {False}
    path.write_text(printed(edited))
    assert by_parser(succeed("parse", path, "--keep-arcs", "--confidence").stdout) == {False}
    do(session_of(path), "head", 1, 3)
    assert not assessment(session_of(path)).by_parser
    do(session_of(path, printed(story())), "head", 1, 3)
    assert assessment(session_of(path)).by_parser


def test_the_rest_is_parsed_again_and_what_moved_is_marked(session):
    edit = {"action": "head", "word": 4, "value": "0", "reparse": True, "insist": True}
    made = Api(session).edit(session.find(None).key, **edit)
    sentence = made["sentence"]
    assert [word["head"] for word in sentence["words"]].count(0) == 1
    assert sentence["words"][1]["was"]["head"] == "0 root" and "#7c3aed" in sentence["drawing"]
    assert "4 man: label obj → root" in plain(" ".join(made["notes"]))


def test_a_label_steers_its_head_and_arcs_may_cross(session):
    assert do(session, "label", 7, "nmod", reparse=True).head_cells[6] == "4"
    assert do(session, "label", 7, "obl", reparse=True).head_cells[6] == "2"
    do(session, "confirm", 4)
    assert do(session, "head", 3, 7, reparse=True).head_cells[2:4] == ("7", "2")


def test_a_crossing_correction_changes_that_arc_and_little_else(path):
    session = session_of(path, unparsed("A hearing is scheduled on the issue today ."))
    before, after = heads_of(shown(session)), heads_of(do(session, "head", 7, 2))
    assert after == [*before[:6], 2, *before[7:]] and before[6] != 2


def test_what_the_file_knew_better_than_the_model_outlasts_reparsing(path):
    [sentence] = parsed("She saw teh man with a telescope.", confidence=True)
    odd = {"lemma": "fellow", "upos": "PROPN", "xpos": "Q9", "feats": "Foreign=Yes"}
    sentence = with_cells(with_cells(sentence, 4, **odd), 3, lemma="the", feats="Typo=Yes")
    session = session_of(path, sentence.to_conllu())
    after = do(session, "head", 7, 4, reparse=True)
    assert {field: column(after, field)[3] for field in odd} == odd
    assert "XPOS " in told(session, "upos", 3, "ADJ", reparse=True)
    assert "Typo=Yes" in shown(session).feats[2] and shown(session).lemmas[2] == "the"


def test_nothing_else_moves_once_accepted(path):
    session = session_of(path, conllu(TELESCOPE.replace("IN _ 7 case", "IN _ 6 vocative")))
    do(session, "accept")
    after = do(session, "head", 7, 4, reparse=True)
    assert heads_of(after) == [2, 0, 4, 2, 6, 7, 4, 2] and after.label_cells[4] == "vocative"
    assert after.is_accepted
    assert "no longer accepted" in told(session, "head", 4, 3, insist=True)


def test_an_annotators_own_review_comment_stays_beside_the_status(path):
    do(session_of(path, conllu("# review = ask about this\n", DOGS)), "accept")
    again = session_of(path)
    assert Api(again).status()["accepted"] == 1 and "ask about this" in path.read_text()
    assert not change(again, "accept").swaps


@pytest.mark.parametrize("accepted", [False, True])
def test_slips_are_explained_and_made_only_on_insistence(session, path, accepted):
    if accepted:
        do(session, "accept")
    saved = path.read_bytes()
    for edit, cause in [
        (("head", 4, 3), "cycle, since .*the.* depends on .*man"),
        (("head", 4, 0), "second root, beside .*saw"),
        (("label", 4, "root"), "second root"),
        (("label", 2, "acl"), "Attach the word to its head"),
        (("label", 1, "nsbuj"), "nsbuj"),
        (("upos", 1, "NUON"), "Unknown UPOS"),
        (("feats", 1, "plural"), "plural"),
        (("join-word", 3), "the man.* whitespace.* goeswith"),
        (("lemma", 7, "tele scope"), "whitespace"),
        (("feats", 7, "Number=Plural"), "Plural is not documented"),
    ]:
        with pytest.raises(Objection, match=cause):
            do(session, *edit)
        assert path.read_bytes() == saved
        change(session, *edit, insist=True)
        assert path.read_bytes() != saved and shown(session).head_cells[-1] != "0"
        session.reverse()


def test_impossible_choices_are_explained_and_change_nothing(session, path):
    do(session, "join-word", 5, insist=True)
    saved = path.read_bytes()
    for edit, cause in [
        (("head", 4, 4), "its own head"),
        (("head", 4, 9), "no word 9"),
        (("lemma", 1, "a\0"), "not text"),
        (("split-word", 4, "wo man"), "does not spell"),
        (("split-token", 5, "with|a"), "no multiword token may"),
        (("join-word", 7), "last word"),
        (("reopen",), "not been accepted"),
        (("split-sentence", 3, "", 2), "inside the token"),
        (("join-sentence", 0, "", 2), "last sentence"),
    ]:
        with pytest.raises(InputError, match=cause):
            do(session, *edit, insist=True)
    assert path.read_bytes() == saved


def test_an_old_fault_does_not_stop_an_edit_and_a_language_may_allow_spaces(path):
    session = session_of(path, conllu(TELESCOPE).replace("\tsee\t", "\tcatch sight\t"))
    assert do(session, "split-word", 1, "S he").lemmas[2] == "catch sight"
    assert "invalid-word-with-space" not in str(Validator("vi", []).faults(shown(session)))


def test_other_heads_and_trees_respect_the_pins_and_list_all_that_they_change(session):
    before = do(session, "head", 3, 4)
    chances = dict(Api(session).heads(key := session.find(None).key, 4))
    assert len(chances) > 1 and not {3, 4} & set(chances)
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    offers = Api(session).trees(key)
    assert len({offer["drawing"] for offer in offers}) == 5
    for offer in offers:
        after = do(session, "tree", value=offer["value"])
        changed = sum(
            a != b for f in PINS for a, b in zip(column(before, f), column(after, f), strict=True)
        )
        assert after.head_cells[2] == "4" and offer["text"].count("→") == changed
        session.reverse()
    with pytest.raises(InputError, match="no such other tree"):
        do(session, "tree", value=len(offers))


def test_words_split_and_join_without_changing_the_text_or_other_arcs(session):
    do(session, "head", 7, 4)
    arcs = shown(session).head_cells, shown(session).label_cells
    split = do(session, "split-word", 2, "s aw")
    assert split.tokens[:4] == ("She", "s", "aw", "the") and split.head_cells[7] == "5"
    joined = do(session, "join-word", 2)
    assert joined.pins()[6] == {"head"} and (joined.head_cells, joined.label_cells) == arcs
    assert do(session, "split-token", 7, "tele o scope").multiword[0][:3] == (7, 9, "telescope")
    assert shown(session).spelled() == "She saw the man with a telescope."

    split = do(session, "split-word", 1, "Dog s", place=2)
    assert split.misc[:2] == ("SpaceAfter=No|TokenRange=0:3", "TokenRange=3:4")
    assert split.multiword[0][:2] == (3, 4)
    joined = do(session, "join-word", 3, place=2)
    assert not joined.multiword and joined.misc[2] == "TokenRange=5:10"
    assert joined.spelled() == "Dogs don't bark"


def test_sentences_join_and_split_back_with_their_own_comments(path):
    own = "# speaker = Ann\n# text_fr = Elle\n", "# speaker = Bob\n# text_fr = Les chiens\n"
    session = session_of(path, conllu(own[0], TELESCOPE, own[1], DOGS))
    do(session, "head", 1, 4, place=2)
    message, joined = told(session, "join-sentence"), shown(session)
    assert "Dropped: “# sent_id = dogs”" in message and "second part: “# speaker = Bob”" in message
    assert joined.text == "She saw the man with a telescope. Dogs don't bark"
    assert joined.head_cells[8] == "12" and joined.multiword[0][:2] == (10, 11)
    first, second = do(session, "split-sentence", 9), shown(session, 2)
    assert (first.sent_id, second.sent_id) == ("telescope", "telescope-2")
    assert [s.comment(key) for s in (first, second) for key in ("speaker", "text_fr")] == [
        "Ann", "Elle", "Bob", "Les chiens"
    ]  # fmt: skip
    assert second.text == "Dogs don't bark" and "# newpar" in second.comments
    assert second.head_cells[0] == "4" and second.pins()[0] == {"head"}
    assert "of both: “# text_fr = Elle”" in told(session, "split-sentence", 5)
    assert [shown(session, 2).comment(key) for key in ("speaker", "text_fr")] == ["Ann", ""]


@pytest.mark.parametrize(
    ("edit", "changes"),
    [
        (("head", 8, 6), {8: "6:nmod:in|10:nsubj"}),
        (("head", 10, 4), {4: "2:obj|10:nsubj", 8: "4:nmod:in", 9: "4:ref", 10: "4:acl:relcl"}),
        (("label", 10, "parataxis"), {8: "4:nmod:in", 9: "10:nsubj", 10: "8:parataxis"}),
        (("label", 4, "iobj"), {4: "2:iobj", 6: "2:iobj|4:conj:and"}),
        (("head", 3, 8), {3: "8:amod"}),
        (("lemma", 3, "elder"), {}),
    ],
)
def test_the_enhanced_graph_follows_an_edit_and_keeps_the_rest(path, edit, changes):
    session = session_of(path, conllu(RELATIVE))
    if edit[0] == "head":
        do(session, "confirm", edit[1])  # so that its label stays
    old, message = shown(session).deps, told(session, *edit)
    new = enumerate(shown(session).deps, 1)
    assert {word: cell for word, cell in new if cell != old[word - 1]} == changes
    assert all(f"→ {cell}" in message for cell in changes.values())


def test_empty_nodes_outlast_edits_splits_and_joins(path):
    session = session_of(path, conllu(RELATIVE, GAP))
    assert do(session, "label", 6, "obl", place=2).deps[3:] == ("5.1:cc", "5.1:nsubj", "5.1:obl")
    assert do(session, "label", 5, "parataxis", place=2).empty_nodes[0].deps == "2:parataxis"
    [node] = do(session, "split-word", 1, "An n", place=2).empty_nodes
    assert (node.id, node.deps, node.misc) == ("6.1", "3:parataxis", "CopyOf=3")
    joined = do(session, "join-sentence")
    assert joined.empty_nodes[0].id == "16.1" and joined.deps[2] == "4:amod|6:amod"
    first, second = do(session, "split-sentence", 15), shown(session, 2)
    assert not first.empty_nodes and first.deps[8] == "8:ref"
    assert second.empty_nodes[0].deps == "0:root" and second.deps[1] == "2.1:nsubj"
    assert not rejections(path, "en")


@pytest.mark.parametrize("enhanced", [False, True])
def test_no_run_of_edits_makes_a_file_invalid_unannounced_and_all_can_be_undone(path, enhanced):
    rng, markers = random.Random(0), markers_for("en", {})
    start = printed(parsed(confidence=True)[:3]) + conllu(TELESCOPE, DOGS)
    if enhanced:
        graphs = (replace(each, deps=enhanced_cells(each, markers)) for each in story()[-3:])
        start = printed(graphs) + conllu(GAP, RELATIVE)
    session, made, steps = session_of(path, start), [], []
    actions = ["head"] * 4 + ["label", "upos", "feats", "lemma", "confirm", "unpin", "accept"]
    actions += ["tree", "join-word", "split-word", "split-token", "split-sentence", "join-sentence"]
    for _ in range(200):
        action, place = rng.choice(actions), rng.randint(1, len(session.document.records))
        before = shown(session, place)
        form = before.tokens[(word := rng.randint(1, len(before))) - 1]
        value = {
            "head": str(rng.randint(0, len(before))),
            "label": rng.choice(["root", "obj", "conj", "punct", "aux", "orphan", "goeswith"]),
            "upos": rng.choice(["NOUN", "VERB", "AUX"]),
            "feats": rng.choice(["Number=Plur", "Number=Plural", "Tense=Past"]),
            "lemma": rng.choice(["be", "a b"]),
            "tree": 0,
            "split-word": f"{form[:1]}|{form[1:]}",
            "split-token": "de o",
        }.get(action, "")
        options = {"reparse": rng.random() < 0.5, "insist": action in ("head", "label")}
        saved = path.read_text()
        try:
            made.append((change(session, action, word, value, place, **options), saved))
        except InputError:
            assert path.read_text() == saved
            continue
        if action in ("head", "label", "upos"):
            assert column(shown(session, place), action)[word - 1] == value
        for record in (record for swap in made[-1][0].swaps for record in swap.new):
            new = session.document.sentence(record).with_comment("sent_id", str(len(steps)))
            if "crash" not in (faults := {fault.test for fault in record.assessment.faults}):
                steps.append((new, faults))
    assert len(made) > 100 and 30 < sum(not faults for _, faults in steps) < len(steps) - 30
    (every_state := path.with_name("all.conllu")).write_text(printed(new for new, _ in steps))
    rejected = rejections(every_state, "en")
    assert rejected == {index: faults for index, (_, faults) in enumerate(steps) if faults}
    tests = set().union(*rejected.values()) - {"goeswith-edeps"}
    assert not [each for each in tests if re.search("deps|egraph|enhanced", each)]
    for each, saved in reversed(made):
        if each.swaps:
            session.reverse()
        assert path.read_text() == saved
    session.reverse(redo=True)
    assert path.read_text() == made[1][1]


@pytest.mark.parametrize(
    "rows",
    [
        ["_ _ _ _ dep", "_ _ _ _ dep"],
        ["_ _ _ _ root", "_ _ _ _ root"],
        ["_ _ _ 2 root", "_ _ _ 0 obj"],
        ["Q1 Q2 _ 0 _", "Q3 Q4 _ 1 _"],
        ["_ _ _ x obj", "_ _ _ 9 obj"],
    ],
)
def test_odd_cells_do_not_stop_a_sentence_being_corrected(path, rows):
    lines = (f"{n} word _ {cells} _ _\n" for n, cells in enumerate(rows, 1))
    corrected = do(session_of(path, conllu("# odd\n", *lines)), "head", 2, 1, insist=True)
    assert heads_of(corrected) == [0, 1] and corrected.label_cells.count("root") == 1


def test_a_cycle_costs_a_persons_tree_one_arc(path):
    odd = TELESCOPE.replace("IN _ 7 case", "IN _ 6 vocative").replace("_ 2 obj", "_ 3 obj")
    session = session_of(path, conllu(odd))
    assert shown(session).head_cells[4] == "6" and not assessment(session).by_parser


@pytest.mark.parametrize(("by_parser", "drags"), [(True, True), (False, True), (True, False)])
@pytest.mark.parametrize("text", ["I want some thing.", "I need some thing to eat."])
def test_a_word_broken_in_two_is_mended_as_the_page_advises(path, text, by_parser, drags):
    session = session_of(path, printed(parsed(text, confidence=by_parser)))
    if drags:
        do(session, "head", 4, 3, insist=True)
    mended = do(session, "label", 4, "goeswith")
    assert not assessment(session).faults
    for after in (mended, do(session, "head", 1, 2)):
        assert (after.head_cells[2:4], after.label_cells[-1]) == (("2", "3"), "punct")


def test_word_numbers_in_misc_follow_their_words_or_are_announced(path):
    text = TELESCOPE.replace("Gloss=guy", "CxnElt=2:Have.Theme,7:With.Host|Ante=7")
    session = session_of(path, conllu(DOGS, text))
    message = told(session, "split-word", 1, "S he", place=2)
    assert "CxnElt= was renumbered." in message and "If Ante= in MISC" in message
    assert (
        do(session, "split-word", 5, "m an", place=2).misc[4].startswith("CxnElt=3:Have.Theme,9:")
    )
    assert (
        do(session, "join-sentence").misc[8].startswith("CxnElt=7:Have.Theme,13:With.Host|Ante=7")
    )
    assert "lost 1 of its links" in told(session, "split-sentence", 9)
    assert shown(session, 2).misc[0].startswith("CxnElt=5:With.Host|")
