"""No run destroys a person's work, or passes its own guesses off as checked."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from commands import PATIENCE, linked, refusal, started, succeed

from rcnnparse import InputError, Parser, read, read_trees, write
from rcnnparse.sentence import Sentence

INPUTS = Path(__file__).parent / "inputs"
KEEP = INPUTS / "keep"
ACCEPTED, ENHANCED, EDITED = (
    (KEEP / f"{name}.conllu").read_text("utf-8") for name in ("accepted", "enhanced", "hand-edited")
)
ABSURD = ACCEPTED.replace("2\tnsubj", "7\tamod").replace("man\tNOUN\tNN", "mane\tINTJ\tMINE")


def parsed(folder, text, *options):
    (folder / "out.conllu").unlink(missing_ok=True)
    (folder / "in.conllu").write_text(text, "utf-8")
    succeed("parse", folder / "in.conllu", "-o", folder / "out.conllu", *options)
    return list(read_trees(folder / "out.conllu"))


def test_marks_are_read_and_written_in_one_way():
    sentence = Sentence.from_words(
        "ab", comments=["#review=edited", "# review = ask Ann"], misc=["Gloss=x", "_"]
    )
    assert (sentence.status, sentence.checked()) == ("edited", (set(), set()))
    marked = sentence.with_pins([{"lemma", "head"}, set()]).with_chances([0.5, None], None)
    assert marked.misc == ("Gloss=x|HeadConfidence=0.500|Pinned=Head,Lemma", "_")
    assert (marked.pins()[0], marked.chances()) == ({"head", "lemma"}, ((0.5, None), (None, None)))
    accepted = marked.with_status("accepted")
    assert accepted.comments == ("# review = ask Ann", "# review = accepted")
    assert all(len(pins) == 6 for pins in accepted.checked())
    assert replace(sentence, misc=("HeadConfidence=nan", "HeadConfidence=x")).chances()[0] == (
        None,
        None,
    )


@pytest.mark.parametrize("options", [[], ["--retag"], ["--mode=base"], ["--mode=in-beam"]])
def test_an_accepted_sentence_stays_as_it_is(options):
    assert succeed("parse", *options, input=ABSURD).stdout == ABSURD


def test_only_what_is_not_pinned_is_refreshed(tmp_path):
    text = ABSURD.replace("accepted", "edited").replace(
        "obj\t_\t_", "obj\t_\tPinned=Lemma,XPOS,Feats"
    )
    text = text.replace("4\tnmod", "1\tacl")
    [tree] = parsed(tmp_path, text, "--retag", "--confidence")
    assert (tree.heads[6], tree.labels[6], tree.confidence[6]) == (1, "acl", 1)
    assert (tree.lemmas[3], tree.upos[3], tree.xpos[3], tree.feats[3]) == (
        "mane",
        "NOUN",
        "MINE",
        "_",
    )
    assert tree.heads[0] != 7 and tree.feats[0] != "_"


def test_python_keeps_what_is_checked_too(tmp_path):
    (tmp_path / "a").write_text(ABSURD)
    [sentence], parser = read(tmp_path / "a"), Parser.load(mode="base")
    assert (
        parser.parse(sentence).to_conllu()
        == next(parser.parse_many([sentence])).to_conllu()
        == ABSURD
    )
    with pytest.raises(InputError, match="word 1 has 7 pinned or accepted, not 2"):
        parser.parse(sentence, arcs={1: 2})
    assert parser.score(sentence, [2, 0, 4, 2, 7, 7, 2]).labels[0] == "nsubj"


def test_a_kept_arc_gets_the_models_own_probability(tmp_path):
    for options in ([], ["--confidence"]):
        [tree] = parsed(tmp_path, EDITED, "--keep-arcs", *options)
        assert tree.heads[0] == 7 and tree.confidence[0] < 0.1 < 0.9 < tree.confidence[2] <= 1
        assert tree.sentence.comment("arcs") == "given"
    [again] = parsed(tmp_path, tree.to_conllu())
    assert again.confidence is None and not again.sentence.comment("arcs")


def test_a_graph_stays_with_its_tree_and_never_with_a_new_one():
    kept = succeed("parse", "--keep-arcs", "--enhanced", input=ENHANCED)
    assert (kept.stdout, kept.stderr) == (ENHANCED, "")
    fresh = succeed("parse", input=ENHANCED)
    assert "5.1" not in fresh.stdout and "2:nsubj" not in fresh.stdout and "DEPS" in fresh.stderr


def test_a_file_has_a_graph_in_every_sentence_or_in_none(tmp_path):
    accepted = ENHANCED.replace("note = ask about the gap", "review = accepted")
    first, second = parsed(tmp_path, ENHANCED + accepted)
    assert first.sentence.deps and not first.sentence.empty_nodes
    assert second.to_conllu() == accepted and second.deps[4] == (("5.1", "nsubj"),)
    [mended] = parsed(tmp_path, ENHANCED.replace("2\tpunct", "_\t_"), "--keep-arcs")
    assert mended.sentence.deps and not mended.sentence.empty_nodes


def test_enhanced_labels_have_their_markers(tmp_path):
    [tree] = parsed(tmp_path, ACCEPTED, "--enhanced")
    [own] = Parser.load().parse_many(read(KEEP / "accepted.conllu"))
    assert tree.deps == own.deps and tree.deps[6] == ((4, "nmod:with"),)


def test_further_columns_stay_on_every_kind_of_row(tmp_path):
    rows = [
        "# global.columns = ID Note FORM",
        "1-2\ta\tcan't",
        "1\tb\tca",
        "2\t_\tn't",
        "",
        "1\tc\tGo",
    ]
    first, second = parsed(tmp_path, "\n".join(rows))
    assert (first.sentence.further, first.sentence.multiword[0].further) == ((("b", "_"),), ("a",))
    write([second, first], tmp_path / "turned")
    assert (tmp_path / "turned").read_text().count("global.columns") == 1
    assert [each.further for each in read(tmp_path / "turned")] == [(("c",),), (("b", "_"),)]


@pytest.mark.parametrize(
    ("source", "name", "options", "loss"),
    [
        ("keep/enhanced.conllu", "a.conllu", [], "--keep-arcs would keep"),
        ("keep/enhanced.conllu", "a.conll", ["--keep-arcs"], "the comment"),
        ("keep/accepted.conllu", "a.csv", [], "--force"),
        ("keep/extra-column.cupt", "a.cupt", ["--to=jsonl"], "--force"),
        ("keep/roles.conll09", "a", ["--keep-arcs", "--retag"], "semantic roles"),
        ("keep/quotes.tsv", "a.txt", ["--text"], "--force"),
        ("keep/quotes.tsv", "a.tsv", ["--text", "--from=csv"], "--force"),
    ],
)
def test_losing_part_of_the_input_is_refused(tmp_path, source, name, options, loss):
    path = Path(shutil.copy(INPUTS / source, tmp_path / name))
    link = linked(tmp_path / f"link{path.suffix}", path)
    assert loss in refusal("parse", path, "-o", link, *options)
    assert path.read_bytes() == (INPUTS / source).read_bytes()
    succeed("parse", path, "-o", path, "--force", "--mode=base", *options)
    assert path.read_bytes() != (INPUTS / source).read_bytes()


def test_retagging_over_an_edited_lemma_is_refused(tmp_path):
    path = tmp_path / "a.conllu"
    path.write_bytes((INPUTS / "keep/hand-edited.conllu").read_bytes().replace(b"\tsee", b"\tspy"))
    refused = refusal("parse", path, "-o", path, "--keep-arcs", "--retag")
    assert "'spy' of the sentence at line 1 would be lost" in refused


@pytest.mark.parametrize(
    ("source", "options", "kept"),
    [
        ("keep/hand-edited.conllu", ["--keep-arcs"], "\t7\tamod\t"),
        ("keep/enhanced.conllu", ["--keep-arcs"], "CopyOf=2"),
        ("keep/accepted.conllu", ["--retag"], "\t4\tnmod\t"),
        ("keep/extra-column.cupt", [], "\t1:VPC\n"),
        ("same/unparsed.conllu", [], "# newdoc id = notes"),
    ],
)
def test_the_input_may_be_replaced_if_nothing_is_lost(tmp_path, source, options, kept):
    path = Path(shutil.copy(INPUTS / source, tmp_path))
    succeed("parse", path, "-o", path, "--mode=base", *options)
    assert kept in path.read_text("utf-8")


def test_standard_input_is_known_as_the_output(tmp_path):
    (path := tmp_path / "d.jsonl").write_text('{"text": "Dogs bark."}\n')
    command = [sys.executable, "-m", "rcnnparse", "parse", "--text", "--from=jsonl", "-o", path]
    with path.open() as file:
        result = subprocess.run(command, stdin=file, capture_output=True, text=True)
    assert result.returncode == 1 and "--force" in result.stderr


def test_the_output_is_not_appended_to_the_input(tmp_path):
    (path := tmp_path / "a").write_text(ACCEPTED)
    with path.open("a") as file, started("parse", path, stdout=file) as run:
        assert run.wait(PATIENCE) == 1 and path.read_text() == ACCEPTED


def test_a_review_is_not_overwritten_from_another_file(tmp_path):
    (draft := tmp_path / "draft.conllu").write_text(ACCEPTED)
    assert "--force" in refusal("parse", "--text", "-o", draft, input="Dogs bark.")
    succeed("parse", KEEP / "accepted.conllu", "-o", draft, "--mode=base")


@pytest.fixture
def folders(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        (tmp_path / "in" / name).write_text("Dogs/NNS bark/VBP\n")
    command = "parse", tmp_path / "in", "-o", tmp_path / "out", "--mode=base"
    succeed(*command)
    return command, tmp_path / "in/a", tmp_path / "out/a.conllu"


def test_a_folder_run_keeps_an_edited_output(folders):
    command, source, output = folders
    output.write_text("mine")
    assert "a.conllu has been edited" in succeed(*command).stderr
    source.write_text("Cats/NNS purr/VBP\n")
    for _ in range(2):
        result = subprocess.run(
            [sys.executable, "-m", "rcnnparse", *command, "--confidence"],
            capture_output=True,
            text=True,
        )
        assert result.returncode == 1 and "or it has been edited" in result.stderr
    assert output.read_text() == "mine" and "Confidence" in output.with_stem("b").read_text()
    succeed(*command, "--force")
    assert "Cats" in output.read_text()


def test_the_output_of_an_input_that_has_become_bad_is_set_aside(folders):
    command, source, output = folders
    source.write_text("Cats/NNS purr/VBP\nuntagged\n")
    result = subprocess.run(
        [sys.executable, "-m", "rcnnparse", *command], capture_output=True, text=True
    )
    assert result.returncode == 1 and "its old output is moved to" in result.stderr
    [old] = output.parent.glob(".rcnnparse/*a.conllu")
    assert not output.exists() and "Dogs" in old.read_text()


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.json", "a.SVG", "a.conllu.xz", "a.zst", "a.parquet.gz"]
)
def test_a_suffix_never_misleads(tmp_path, name):
    assert name in refusal("parse", "-o", tmp_path / name, input=ACCEPTED)
    with pytest.raises(InputError, match="suffix"):
        write([], tmp_path / name)
    assert not list(tmp_path.iterdir())
