"""What is written is valid, and reads back the same."""

import gzip
import io
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rcnnparse import Parser, read, write
from rcnnparse.errors import InputError
from rcnnparse.formats.writing.writer import format_tree
from rcnnparse.sentence import Sentence
from rcnnparse.tree import Tree

INPUTS = Path(__file__).parent / "inputs"


def chain(tokens, source=None):
    """A tree in which each word hangs on the one before."""
    n = len(tokens)
    labels = ("root", *("dep",) * n)[:n]
    sentence = replace(
        source or Sentence.from_words(tokens),
        upos=("X",) * n,
        xpos=("FW",) * n,
        head_cells=tuple(map(str, range(n))),
        label_cells=labels,
        deps=(),
        empty_nodes=(),
    )
    return Tree(
        sentence,
        score=1.5,
        base_score=2.0,
        network_score=1.0,
        confidence=(0.9731,) * n,
        source=source,
    )


def chains(path):
    return [chain(sentence.tokens, sentence) for sentence in read(path)]


@pytest.mark.parametrize(
    "name",
    ["clean.conllu", "keep/enhanced.conllu", "keep/extra-column.cupt", "keep/hand-edited.conllu"],
)
def test_a_sentence_prints_as_it_was_read(name):
    path = INPUTS / name
    assert "".join(sentence.to_conllu() for sentence in read(path)) == path.read_text("utf-8")


def test_output_from_any_input_passes_the_validator(tmp_path):
    # FORM is written back unchanged, and the validator refuses decomposed accents.
    paths = [path for path in sorted(INPUTS.glob("[ls]*/*")) if path.name != "nfd.conllu"]
    text = "".join(
        format_tree(tree, "conllu", number=number, rank=rank, confidence=True).replace(
            "# sent_id = ", f"# sent_id = {path.name}-"
        )
        for path in paths
        for number, tree in enumerate(chains(path), 1)
        for rank in (None, 1, 2)
    )
    (tmp_path / "all.conllu").write_bytes(text.encode())
    validate = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2"]
    result = subprocess.run([*validate, tmp_path / "all.conllu"], capture_output=True, text=True)
    assert "*** PASSED ***" in result.stderr, result.stderr


def test_ranks_and_confidence_replace_stale_ones(tmp_path):
    path = tmp_path / "ranked.conllu"
    tree = chains(INPUTS / "clean.conllu")[0]
    first, second = (format_tree(tree, "conllu", number=1, rank=r, confidence=True) for r in (1, 2))
    assert first.startswith("# newdoc id = notes\n# sent_id = notes-1-r1\n")
    assert second.startswith("# sent_id = notes-1-r2\n")
    assert "# rank = 2\n# score = 1.500000\n# base_score = 2.000000\n# network_score = 1." in second
    assert "\tSpaceAfter=No|HeadConfidence=0.973\n" in first
    path.write_text(second)
    (again,) = chains(path)
    assert format_tree(again, "conllu", number=1, rank=2, confidence=True) == second.replace(
        "-r2", "-r2-r2"
    )
    assert not any(word in again.to_conllu() for word in ("rank", "score", "Confidence"))
    with pytest.raises(InputError, match="CoNLL-X has no place"):
        format_tree(tree, "conllx", number=1, rank=1)


def test_missing_comments_are_supplied_and_others_kept():
    sentence = Sentence.from_words(
        ["I", "ca", "n't", "."],
        comments=["# score = 4 stars"],
        multiword=[(2, 3, "can't", "_", "SpaceAfter=No")],
    )
    text = format_tree(chain(sentence.tokens, sentence), "conllu", number=7)
    assert text.startswith("# score = 4 stars\n# sent_id = 7\n# text = I can't.\n1\tI\t")
    assert "\n2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n2\tca\t" in text


def test_phead_belongs_to_the_old_analysis(tmp_path):
    (tmp_path / "x").write_text("1\ta\tb\tX\tX\t_\t0\tROOT\t0\tROOT\n")
    assert chains(tmp_path / "x")[0].to_conllu().endswith("1\ta\tb\tX\tFW\t_\t0\troot\t_\t_\n\n")


def test_format_and_gzip_by_suffix(tmp_path):
    trees = chains(INPUTS / "unusual/clean.conllu")
    for name in ("a.jsonl.gz", "b.jsonl.gz", "c.conll"):
        write(trees, tmp_path / name)
    packed = (tmp_path / "a.jsonl.gz").read_bytes()
    assert packed == (tmp_path / "b.jsonl.gz").read_bytes()
    assert packed[4:8] == bytes(4)  # the time
    objects = [json.loads(line) for line in gzip.decompress(packed).decode().splitlines()]
    assert [tuple(fields["tokens"]) for fields in objects] == [tree.tokens for tree in trees]
    assert (objects[0]["sent_id"], objects[0]["network_score"]) == ("pasted-1", 1.0)
    assert (tmp_path / "c.conll").read_bytes().startswith(b"1\tThe\t")


def test_standard_output_is_utf8_in_any_locale(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    write([chain(["Zoë"])], "-")
    assert "1\tZoë\t".encode() in sys.stdout.buffer.getvalue()
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    write([chain(["Zoë"])], "-")
    assert "1\tZoë\t" in sys.stdout.getvalue()


@pytest.mark.parametrize("token", ["a\tb", "a\n", "\r", "\0", "", " ", "\ud800"])
def test_unwritable_tokens_leave_the_old_file(tmp_path, token):
    path = tmp_path / "out.conllu"
    path.write_text("old")
    with pytest.raises(InputError, match="sentence 2"):
        write([chain(["fine"]), chain(["fine", token])], path)
    assert path.read_text() == "old"


CHARACTERS = st.characters(codec="utf-8", exclude_characters="\t\n\r\0")
TOKENS = st.text(CHARACTERS | st.sampled_from('#"_/ ,1\x85\u2028'), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(TOKENS.filter(lambda t: t == t.strip(" ")), min_size=1), max_size=3),
    st.sampled_from(["a.conllu", "a.conll", "a.conllu.gz"]),
)
def test_write_then_read(tmp_path_factory, sentences, name):
    path = tmp_path_factory.getbasetemp() / name
    trees = [chain(tokens) for tokens in sentences]
    write(trees, path)
    assert [(s.tokens, s.upos, s.xpos, *s.gold()) for s in read(path)] == [
        (t.tokens, t.upos, t.xpos, t.heads, t.labels) for t in trees
    ]


def full_tree():
    multiword = [(1, 2, "do", "_", "SpaceAfter=No")]
    misc = "_", "LabelConfidence=0.1|Gloss=the", "_"
    spans = (4, 6), (5, 6), (6, 7)
    source = Sentence.from_words(["de", "o", "!"], multiword=multiword, misc=misc, spans=spans)
    sentence = replace(
        chain(source.tokens, source).sentence,
        lemmas=("de", "el", "!"),
        feats=("_", "Number=Sing", "_"),
    )
    return Tree(sentence, confidence=(1.0, 0.9996, 0.0), label_confidence=(0.5, 0.0625, 0.0))


def test_every_column_comes_from_the_tree():
    tree = full_tree()
    assert format_tree(tree, "conllu", number=1, confidence=True, offsets=True).split("\n")[
        2:5
    ] == [
        "1-2\tdo\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No|TokenRange=4:6",
        "1\tde\tde\tX\tFW\t_\t0\troot\t_\tTokenRange=4:6|HeadConfidence=1.000|LabelConfidence=0.500",
        "2\to\tel\tX\tFW\tNumber=Sing\t1\tdep\t_\t"
        "Gloss=the|TokenRange=5:6|HeadConfidence=1.000|LabelConfidence=0.062",
    ]
    assert "\n2\to\tel\tX\tFW\tNumber=Sing\t" in format_tree(tree, "conllx", number=1)
    fields = json.loads(format_tree(tree, "jsonl", number=1, confidence=True))
    assert (fields["lemmas"], fields["feats"]) == (list(tree.lemmas), list(tree.feats))
    assert (fields["spans"][1], fields["label_confidence"][0]) == ([5, 6], 0.5)


def test_only_a_whole_attribute_takes_a_space_away():
    misc = "CorrectSpaceAfter=No", "Gloss=x|SpaceAfter=No", "SpaceAfter=None", "_"
    sentence = Sentence.from_words("abcd", misc=misc)
    assert "# text = a bc d\n" in chain(sentence.tokens, sentence).to_conllu()


def test_single_trees_validate_alone_and_joined(tmp_path):
    parser = Parser.load(mode="base")
    trees = [*parser.parse_text("Dogs bark. Dogs bark."), *parser.kbest(["Dogs", "bark"], k=2)]
    (tmp_path / "joined").write_text("".join(tree.to_conllu() for tree in trees), newline="")
    validate = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2"]
    result = subprocess.run([*validate, tmp_path / "joined"], capture_output=True, text=True)
    assert "*** PASSED ***" in result.stderr, result.stderr


def test_open_streams_get_what_a_file_gets(tmp_path):
    trees, text, data = [chain(["Zoë"])], io.StringIO(), io.BytesIO()
    write(trees, tmp_path / "path.conllu")
    write(trees, text)
    write(trees, data)
    assert text.getvalue().encode() == data.getvalue() == (tmp_path / "path.conllu").read_bytes()
    with open(tmp_path / "a.jsonl", "w", encoding="utf-8") as file:
        write(trees, file)
    assert json.loads((tmp_path / "a.jsonl").read_bytes())["tokens"] == ["Zoë"]
    for stream in (file, io.TextIOWrapper(io.BytesIO(), "ascii"), None, 3, b"path", "a\0"):
        with pytest.raises(InputError, match=r"cannot write|expected a path"):
            write(trees, stream)


@pytest.mark.parametrize("wrong", [None, "trees", chain(["a"]), [None], [[chain(["a"])]]])
def test_only_trees_are_written(tmp_path, wrong):
    with pytest.raises(InputError, match=r"(?i)tree"):
        write(wrong, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_the_suffix_html_gives_a_page(tmp_path):
    write([chain(["<b>"])] * 2, tmp_path / "a.HTML")
    page = (tmp_path / "a.HTML").read_text("utf-8")
    assert (page.count("<svg"), page.count("</html>"), page.count("<b>")) == (2, 1, 0)
