"""Corrections, without the page."""

import random
import subprocess
import sys
from pathlib import Path

import pytest
from commands import INPUTS
from reviews import DOGS, TELESCOPE, annotation, conllu, do, pipeline, session_of, unparsed

import rcnnparse
from rcnnparse import InputError
from rcnnparse.review import document, views
from rcnnparse.review.document import FileChanged, SaveError
from rcnnparse.review.edits import PinConflict
from rcnnparse.review.opening import working_file
from rcnnparse.review.query import Query
from rcnnparse.review.session import Edit, Stale

ENHANCED = """\
# sent_id = gap
# text = Ann likes tea and Bob coffee
1 Ann Ann PROPN NNP _ 2 nsubj 2:nsubj _
2 likes like VERB VBZ _ 0 root 0:root _
3 tea tea NOUN NN _ 2 obj 2:obj _
4 and and CCONJ CC _ 5 cc 5.1:cc _
5 Bob Bob PROPN NNP _ 2 conj 5.1:nsubj _
5.1 likes like VERB VBZ _ _ _ 2:conj:and _
6 coffee coffee NOUN NN _ 5 orphan 5.1:obj _

"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trees.conllu"


@pytest.fixture
def session(path):
    return session_of(path, conllu(TELESCOPE, DOGS))


def assert_valid(path):
    validator = Path(sys.executable).with_name("udvalidate")
    command = [validator, "--lang", "ud", "--level", "2", path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_correction_is_pinned_saved_and_there_after_a_restart(session, path):
    do(session, "head", 7, 4)
    do(session, "label", 7, "nmod")
    do(session, "lemma", 7, " spy\tglass ")
    do(session, "feats", 7, "Number=Plur Case=Nom|Number=Sing")
    do(session, "accept", place=2)
    first, second = rcnnparse.read(path)
    assert (first.head_cells[6], first.label_cells[6]) == ("4", "nmod")
    assert (first.lemmas[6], first.feats[6]) == ("spy glass", "Case=Nom|Number=Sing")
    assert first.misc[6].startswith("SpaceAfter=No|HeadConfidence=1.000|")
    assert first.misc[6].endswith("|Pinned=Head,Label,Lemma,Feats")
    assert "# review = edited" in first.comments and "# review = accepted" in second.comments

    again = session_of(path)
    assert annotation(again, 2).status == "accepted"
    assert do(again, "head", 4, 1).words[6].head == 4
    assert not do(again, "unpin", 7).words[6].pins


def test_the_rest_is_parsed_again_and_what_moved_is_marked(session):
    record = session.document.records[0]
    change = session.apply(record.key, record.version, Edit("head", 4, "0"))
    words = views.changed(session, change, None)["sentence"]["words"]
    assert [word["head"] for word in words].count(0) == 1
    assert words[1]["was"]["head"] == 0 and words[3]["was"]["label"] == "obj"
    assert "#7c3aed" in views.changed(session, change, None)["sentence"]["drawing"]


def test_a_label_steers_its_head_and_arcs_may_cross(session):
    assert do(session, "label", 7, "nmod").words[6].head == 4
    assert do(session, "label", 7, "obl").words[6].head == 2
    do(session, "confirm", 4)
    crossing = do(session, "head", 3, 7)
    assert (crossing.words[2].head, crossing.words[3].head) == (7, 2)


def test_what_the_file_knew_better_than_the_model_outlasts_a_correction(path):
    odd = TELESCOPE.replace("man man NOUN NN _", "man fellow PROPN Q9 Foreign=Yes")
    word = do(session_of(path, conllu(odd)), "head", 7, 4).words[3]
    assert word[:5] == ("man", "fellow", "PROPN", "Q9", "Foreign=Yes") and word.misc == "Gloss=guy"


@pytest.mark.parametrize("accepted", [False, True])
def test_nothing_else_moves_without_reparsing_or_once_accepted(path, accepted):
    session = session_of(path, conllu(TELESCOPE.replace("IN _ 7 case", "IN _ 6 vocative")))
    if accepted:
        do(session, "accept")
    after = do(session, "head", 7, 4, reparse=accepted)
    assert after.column("head") == (2, 0, 4, 2, 6, 7, 4, 2) and after.words[4].label == "vocative"
    assert after.status == ("accepted" if accepted else "edited")
    assert after.words[4].chance < 0.5


def test_impossible_choices_are_explained_and_change_nothing(session, path):
    do(session, "head", 3, 4)
    do(session, "confirm", 2)
    saved = path.read_bytes()
    for edit, error, cause in [
        (("head", 4, 4), InputError, "its own head"),
        (("head", 4, 9), InputError, "no word 9"),
        (("head", 4, 3), PinConflict, "cycle, since .*the.* is pinned to .*man"),
        (("head", 4, 0), PinConflict, "root while .*saw.* is pinned"),
        (("label", 2, "obj"), PinConflict, "pinned as the root"),
        (("label", 1, "nsbuj"), InputError, "Did you mean nsubj"),
        (("upos", 1, "NUON"), InputError, "Did you mean NOUN"),
        (("feats", 1, "plural"), InputError, "not a feature"),
        (("lemma", 1, "a\0"), InputError, "not text"),
        (("split-word", 4, "wo man"), InputError, "does not spell"),
        (("join-word", 8), InputError, "last word"),
        (("split-sentence", 3, "", 2), InputError, "inside the token"),
        (("join-sentence", 0, "", 2), InputError, "last sentence"),
    ]:
        with pytest.raises(error, match=cause):
            do(session, *edit)
    assert path.read_bytes() == saved
    overruled = do(session, "head", 4, 3, unpin=True)
    assert overruled.words[3].head == 3 and not overruled.words[2].pins


def test_other_heads_and_trees_respect_the_pins(session):
    shown = do(session, "head", 3, 4)
    chances = session.reparser.head_chances(shown, 4)
    assert len(chances) > 1 and not {3, 4} & set(chances)
    assert list(chances.values()) == sorted(chances.values(), reverse=True)
    others = [other.column("head") for other in session.reparser.other_trees(shown, 5)]
    assert len({*others, shown.column("head")}) == 6 and {heads[2] for heads in others} == {4}
    assert do(session, "tree", value=1).column("head") == others[1]


def test_words_split_and_join_without_changing_the_text(session, path):
    do(session, "head", 7, 4)
    split = do(session, "split-word", 2, "s aw")
    assert split.column("form")[:4] == ("She", "s", "aw", "the") and split.words[7].head == 5
    assert do(session, "join-word", 2).words[6].pins == {"head"}
    assert do(session, "split-token", 7, "tele o scope").multiword[0][:3] == (7, 9, "telescope")
    assert annotation(session).spelled() == "She saw the man with a telescope."

    split = do(session, "split-word", 1, "Dog s", place=2)
    assert split.column("misc")[:2] == ("SpaceAfter=No|TokenRange=0:3", "TokenRange=3:4")
    assert split.multiword[0][:2] == (3, 4)
    joined = do(session, "join-word", 3, place=2)
    assert not joined.multiword and joined.words[2].misc == "TokenRange=5:10"
    assert joined.spelled() == "Dogs don't bark"


def test_sentences_join_and_split_back(session):
    do(session, "head", 1, 4, place=2)
    joined = do(session, "join-sentence")
    assert joined.text == "She saw the man with a telescope. Dogs don't bark"
    assert joined.words[8].head == 12 and joined.multiword[0][:2] == (10, 11)
    first, second = do(session, "split-sentence", 9), annotation(session, 2)
    assert (first.sent_id, second.sent_id) == ("telescope", "telescope-2")
    assert second.text == "Dogs don't bark" and "# newpar" in second.comments
    assert second.words[0].head == 4 and second.words[0].pins == {"head"}


def test_the_enhanced_graph_is_kept_as_far_as_it_fits(path):
    session = session_of(path, conllu(ENHANCED))
    do(session, "accept")
    assert path.read_text().replace("# review = accepted\n", "") == conllu(ENHANCED)
    changed = do(session, "label", 3, "obl")
    assert changed.column("deps")[2:4] == ("2:obl", "5.1:cc") and changed.empty_nodes
    split = do(session, "split-word", 6, "cof fee")
    assert not split.empty_nodes and all(w.deps == f"{w.head}:{w.label}" for w in split.words)


def test_any_run_of_edits_leaves_a_valid_file_and_can_be_undone(path):
    rng = random.Random(0)
    start = conllu(TELESCOPE, DOGS).replace("TokenRange=", "Span=")
    session, states, saved = session_of(path, start), [start], []
    actions = ["head"] * 4 + ["label", "upos", "confirm", "unpin", "accept", "tree", "join-word"]
    actions += ["split-word", "split-token", "split-sentence", "join-sentence"]
    for _ in range(150):
        action, place = rng.choice(actions), rng.randint(1, len(session.document.records))
        forms = annotation(session, place).column("form")
        word = rng.randint(1, len(forms))
        value = {
            "head": rng.randint(0, len(forms)),
            "label": rng.choice(["root", "obj", "nmod:new"]),
            "upos": rng.choice(["NOUN", "VERB"]),
            "tree": 0,
            "split-word": f"{forms[word - 1][:1]}|{forms[word - 1][1:]}",
            "split-token": "de o",
        }.get(action, "")
        options = {"reparse": rng.random() < 0.7, "unpin": rng.random() < 0.5}
        try:
            after = do(session, action, word, value, place, **options)
        except InputError:
            assert path.read_text() == states[-1]
            continue
        if action in ("head", "label", "upos"):
            assert getattr(after.words[word - 1], action) == value
        states.append(path.read_text())
        saved.append(states[-1].replace("# sent_id = ", f"# sent_id = {len(states)}."))
    assert len(states) > 80
    every_state = path.with_name("all.conllu")
    every_state.write_text("".join(saved))
    assert_valid(every_state)
    for state in reversed(states[:-1]):
        session.undo(session.revision)
        assert path.read_text() == state
    session.redo(session.revision)
    assert path.read_text() == states[1]


@pytest.mark.parametrize(
    "name",
    ["crlf", "cr", "utf8-bom", "extra-blank-lines", "no-final-newline", "title-comment", "nfd",
     "trailing-spaces", "no-comments", "unparsed", "placeholder-heads", "global-columns"],
)  # fmt: skip
def test_untouched_sentences_keep_their_bytes(path, name):
    original = (INPUTS / "same" / f"{name}.conllu").read_bytes()
    path.write_bytes(original)
    assert working_file(path, None, False, pipeline()) == path
    session = session_of(path)
    tokens = [sentence.tokens for sentence in rcnnparse.read(path)]
    for place, record in enumerate(list(session.document.records), 1):
        do(session, "confirm", 1, place=place)
        before, _, after = original.partition(record.data)
        changed = path.read_bytes()
        assert changed.startswith(before) and changed.endswith(after) and b"Pinned" in changed
        assert [sentence.tokens for sentence in rcnnparse.read(path)] == tokens
        assert list(rcnnparse.read(path))[place - 1].gold()
        session.undo(session.revision)
    assert path.read_bytes() == original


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
    session = session_of(path, conllu(*lines))
    assert annotation(session).is_complete
    corrected = do(session, "head", 2, 1)
    assert corrected.column("head") == (0, 1) and corrected.column("label").count("root") == 1


def test_comments_after_the_last_sentence_are_kept(path):
    do(session_of(path, conllu(DOGS) + "# the end\n"), "accept")
    assert path.read_text().endswith("15\n\n# the end\n")


def test_other_writers_are_never_overwritten(session, path):
    seen = session.document.records[0]
    do(session, "accept")
    with pytest.raises(Stale):
        session.apply(seen.key, seen.version, Edit("head", 7, "4"))
    with pytest.raises(Stale):
        session.undo(session.revision - 1)
    path.write_text(theirs := path.read_text().replace("guy", "lad"))
    with pytest.raises(FileChanged):
        do(session, "accept", place=2)
    assert path.read_text() == theirs and not annotation(session, 2).status
    session.reload()
    do(session, "accept", place=2)
    assert "lad" in path.read_text()


def test_a_change_that_cannot_be_saved_is_not_made(session, path, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(document.os, "fsync", full)
    with pytest.raises(SaveError, match="No space left"):
        do(session, "accept")
    assert path.read_text() == conllu(TELESCOPE, DOGS) and list(path.parent.iterdir()) == [path]
    assert not annotation(session).status and not session.undoable


def test_raw_text_is_never_overwritten_and_its_review_goes_on(tmp_path):
    source = tmp_path / "story.txt"
    source.write_text(text := "Dogs bark. Cats don't.\n")
    saved = working_file(source, None, True, pipeline())
    assert saved.name == "story.reviewed.conllu"
    do(session := session_of(saved), "join-sentence")
    do(session, "split-token", 1, "a b")
    reviewed = saved.read_bytes()
    assert working_file(source, None, True, pipeline()) == saved and saved.read_bytes() == reviewed

    other = tmp_path / "other.conllu"
    other.write_text(conllu(DOGS))
    for output, cause in [(source, "in place"), (other, "not a review of"), ("x.jsonl", "plain")]:
        with pytest.raises(InputError, match=cause):
            working_file(source, tmp_path / output, True, pipeline())
    assert source.read_text() == text and other.read_text() == conllu(DOGS)


@pytest.mark.parametrize(
    "name", ["legacy/malt-4-columns.tab", "same/gzip.conllu.gz", "same/utf16-le.conllu"]
)
def test_other_formats_are_reviewed_in_a_conllu_copy_with_their_trees(tmp_path, name):
    source = tmp_path / Path(name).name
    source.write_bytes((INPUTS / name).read_bytes())
    saved = working_file(source, None, False, pipeline())
    assert saved != source and source.read_bytes() == (INPUTS / name).read_bytes()
    assert [s.gold() for s in rcnnparse.read(saved)] == [s.gold() for s in rcnnparse.read(source)]


def test_the_list_is_searched_and_sorted_by_doubt(path):
    sure, unsure = (
        f"# sent_id = {name}\n1 Hi _ _ _ _ 0 root _ HeadConfidence={chance}\n\n"
        for name, chance in [("sure", 0.999), ("unsure", 0.001)]
    )
    session = session_of(path, conllu(TELESCOPE, DOGS, sure, unsure) + unparsed("Birds sing"))
    do(session, "accept")

    def found(typed, by_doubt=False):
        keys = views.ordered_keys(session, Query(typed), by_doubt)
        return [row["place"] for row in views.rows(session, keys)]

    assert found("", by_doubt=True) == [4, 3, 2, 5, 1]
    assert found("TELE") == found("see") == found("obl") == found("lemma=see label=root") == [1]
    assert found("nsubj") == [1, 2] and found("don't dog") == [2] and found("unsure") == [4]
    assert found("lemma=see label=obj") == found("word=tele") == []
