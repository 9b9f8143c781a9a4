"""`rcnnparse match`."""

import csv
import math
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet
import pytest
import wcwidth
from commands import INTERRUPTIBLE, PATIENCE, interrupt, refusal, run, started, succeed

from rcnnparse import Parser, Tree, read_trees, write
from rcnnparse.matching.reports import aligned
from rcnnparse.sentence import Sentence

OBJECTS = "pattern { V [upos=VERB]; V -[obj]-> O }"


def clause(text, year, sure=(0.9, 0.9), **more):
    """A subject, a verb and an object."""
    sentence = Sentence.from_words(
        text.split(),
        lemmas=text.lower().split(),
        upos=["NOUN", "VERB", "NOUN"],
        heads=[2, 0, 2],
        labels=["nsubj", "root", "obj" if sure else "obl"],
        doc_id=f"d{year}",
        meta=(("year", str(year)),),
        **more,
    )
    head, label = sure or (1, 1)
    return Tree(sentence, confidence=(1.0, 1.0, head), label_confidence=(1.0, 1.0, label))


TREES = [
    clause("Dogs eat =cmd()", 2020),
    clause("Cats eat fish", 2020, (0.9, 0.3)),
    clause("Bears eat fish", 2021, (0.4, 0.4)),
    clause("Men sell <b>", 2021),
    clause("Men sleep here", 2022, None),
]


@pytest.fixture(params=["conllu", "parquet"])
def corpus(request, tmp_path):
    write(TREES, path := tmp_path / f"corpus.{request.param}", confidence=True)
    return path


def rows(text):
    return [line.split("\t") for line in text.splitlines()]


def test_counts_come_commonest_first_with_log_dice(corpus):
    assert rows(succeed("match", OBJECTS, corpus, "--count", "V.lemma,O.lemma").stdout) == [
        ["V.lemma", "O.lemma", "count", "log_dice"],
        ["eat", "fish", "2", str(round(14 + math.log2(2 * 2 / (3 + 2)), 2))],
        ["eat", "'=cmd()", "1", "13.0"],
        ["sell", "<b>", "1", "14.0"],
    ]


def test_rates_are_of_each_values_own_words(corpus):
    assert rows(succeed("match", OBJECTS, corpus, "--by", "year").stdout) == [
        ["year", "count", "per_million"],
        ["2020", "2", "333333.33"],
        ["2021", "2", "333333.33"],
        ["2022", "0", "0.0"],
    ]
    pattern = "pattern { e: V -[obj]-> O }"
    table = succeed("match", pattern, corpus, corpus, "--count", "e.label", "--by", "doc_id,year")
    assert rows(table.stdout)[1] == ["obj", "d2020", "2020", "4", "333333.33"]


def test_an_unknown_key_or_field_is_named(corpus):
    assert "nodes are V, O" in refusal("match", OBJECTS, corpus, "--count", "X.lemma")
    note = succeed("match", OBJECTS, corpus, "--by", "yaer").stderr
    assert note == "Note: the corpus has no field 'yaer'; the nearest is 'year'\n"


def test_a_terminal_gets_aligned_columns():
    lines = aligned({"k": "string", "n": "int64"}, {"k": ["日本", "e\u0301\x1b"], "n": [10, 2]})
    assert list(lines) == ["k      n", "日本  10", "e\u0301\ufffd     2"]


def test_min_confidence_judges_labels_where_it_can(corpus):
    result = succeed("match", OBJECTS, corpus, "--min-confidence", "0.9", "--count", "O.form")
    is_table = corpus.suffix == ".parquet"
    assert [row[0] for row in rows(result.stdout)[1:]] == ["<b>", "'=cmd()", *["fish"] * is_table]
    assert ("labels were not judged" in result.stderr) == is_table
    for arc in ("V -> O", "V ->> O"):
        unlabelled = f"pattern {{ V [upos=VERB]; {arc}; V << O }}"
        assert len(rows(succeed("match", unlabelled, corpus, "--min-confidence", 0.5).stdout)) == 4


def test_a_doubtful_arc_still_excludes(corpus):
    pattern = "pattern { V -[nsubj]-> S } without { V -[obj]-> O }"
    assert "[Men] [sleep]" in succeed("match", pattern, corpus, "--min-confidence", 0.95).stdout
    assert len(rows(succeed("match", pattern, corpus, "--min-confidence", 0.95).stdout)) == 1


def test_input_without_confidences_is_named(tmp_path, corpus):
    write([Tree(tree.sentence) for tree in TREES], bare := tmp_path / f"bare{corpus.suffix}")
    assert "has no confidences" in refusal("match", OBJECTS, bare, "--min-confidence", 0.5)
    mixed = succeed("match", OBJECTS, bare, corpus, "--min-confidence", 0.5)
    assert "15 of 30 words have no confidence" in mixed.stderr


@pytest.mark.parametrize("suffix", ["conllu", "parquet"])
def test_a_concordance_aligns_the_text_as_written(tmp_path, suffix):
    cinema = Sentence.from_words(
        ["Vamos", "a", "el", "cine", "."],
        upos=["VERB", "ADP", "DET", "NOUN", "PUNCT"],
        heads=[0, 4, 4, 1, 1],
        labels=["root", "case", "det", "obj", "punct"],
        misc=["_", "_", "_", "SpaceAfter=No", "_"],
        multiword=[(2, 3, "al")],
        spans=((0, 5), (6, 8), (6, 8), (9, 13), (13, 14)),
    )
    subjects = ["日本語" * 9, "e\u0301te\u0301", "x" * 50, "\x1b[2J"]
    trees = [Tree(cinema), *(clause(f"{subject} eat {'魚' * 9}", 1) for subject in subjects)]
    write(trees, path := tmp_path / f"a.{suffix}")
    lines = succeed("match", OBJECTS, path).stdout.splitlines()
    assert lines[0].split()[:3] == ["[Vamos]", "al", "[cine]."]
    assert {wcwidth.width(re.split(r"\[[Ve]", line)[0]) for line in lines} == {32}
    assert len({wcwidth.width(line) for line in lines}) == 1
    assert "\x1b" not in lines[-1]
    assert "Vamos [al] cine." in succeed("match", "pattern { X [upos=DET] }", path).stdout


def test_a_pattern_may_be_a_file_and_the_input_a_pipe(tmp_path):
    (file := tmp_path / "objects.grew").write_text(f"% é\r\n{OBJECTS}\r\n", encoding="utf-8-sig")
    assert "Dogs [eat] [=cmd()]" in succeed("match", file, input=TREES[0].to_conllu()).stdout
    file.write_text("\npattern { ? }")
    assert f"{file}:2:11: unexpected '?'" in run("match", file, input="").stderr
    assert "neither a file nor a request" in refusal("match", "objcts.grew", input="")


def test_files_of_matches(corpus, tmp_path):
    for suffix in ("csv", "parquet", "conllu", "html"):
        succeed(
            "match", "pattern { V [lemma=sell]; V -> X }", corpus, "-o", tmp_path / f"m.{suffix}"
        )
    table = list(csv.DictReader((tmp_path / "m.csv").read_text(encoding="utf-8").splitlines()))
    assert [(row["X.form"], row["X.id"], row["year"], row["text"]) for row in table] == [
        ("Men", "1", "2021", "Men sell <b>"),
        ("<b>", "3", "2021", "Men sell <b>"),
    ]
    assert pyarrow.parquet.read_table(tmp_path / "m.parquet")["X.id"].to_pylist() == [1, 3]
    [tree] = read_trees(tmp_path / "m.conllu")
    assert (tree.text, tree.meta, tree.confidence[2]) == ("Men sell <b>", {"year": "2021"}, 0.9)
    page = (tmp_path / "m.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 2 and "[sell] [&lt;b&gt;]" in page and "<b>" not in page


def test_a_field_may_have_the_name_of_a_column(tmp_path):
    write([Tree(replace(TREES[0].sentence, meta=(("text", "all"),)))], path := tmp_path / "a.jsonl")
    succeed("match", OBJECTS, path, "-o", tmp_path / "m.csv")
    [row] = csv.DictReader((tmp_path / "m.csv").read_text(encoding="utf-8").splitlines())
    assert (row["text"], row["meta::text"]) == ("Dogs eat =cmd()", "all")


def test_no_work_is_overwritten(corpus, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("a day's work")
    assert "--force" in refusal("match", OBJECTS, corpus, "-o", mine)
    assert mine.read_text() == "a day's work"
    succeed("match", OBJECTS, corpus, "-o", mine, "--force")
    succeed("match", OBJECTS, corpus, "-o", mine, "--by", "year")
    assert mine.read_text().startswith("year,count,per_million\n")
    assert "part of the input" in refusal("match", OBJECTS, corpus, "-o", corpus, "--force")
    assert "part of the input" in refusal("match", OBJECTS, tmp_path, "-o", tmp_path / "b.conllu")
    assert "are a table" in refusal("match", OBJECTS, corpus, "--by", "year", "-o", "a.html")


@pytest.mark.parametrize(
    ("heads", "message"),
    [("301", "cycle"), ("002", "second root"), ("207", "HEAD 7"), ("20_", "missing|'heads'")],
)
def test_a_bad_tree_is_refused_though_it_does_not_match(corpus, heads, message):
    if corpus.suffix == ".parquet":
        table = pyarrow.parquet.read_table(corpus).to_pydict()
        table["head"][3:6] = [None if head == "_" else int(head) for head in heads]
        pyarrow.parquet.write_table(pyarrow.table(table), corpus)
    else:
        corpus.write_text(
            "# sent_id = 1\n" + replace(TREES[0].sentence, head_cells=(*heads,)).to_conllu()
        )
    assert re.search(message, refusal("match", "pattern { X [upos=X] }", corpus, "--by", "year"))


def test_a_cut_or_foreign_parquet_file_is_refused(tmp_path):
    write(TREES, path := tmp_path / "a.parquet")
    whole, table = path.read_bytes(), pyarrow.parquet.read_table(path)
    for changed, message in [(table.slice(1), "sorted or cut"), (table.drop("head"), "no column")]:
        pyarrow.parquet.write_table(changed, path)
        assert message in refusal("match", OBJECTS, path, "--by", "year")
    path.write_bytes(whole[:-20])
    assert "cannot read as" in refusal("match", OBJECTS, path)


def test_ctrl_c_ends_a_long_query(tmp_path):
    long = Tree(Sentence.from_words(["a"] * 300, heads=[0] + [1] * 299))
    write([long], path := tmp_path / "a.conllu")
    prelude = INTERRUPTIBLE + (
        "from rcnnparse.matching import engine; engine.MAX_SECONDS = 1e9; wait = engine.wait\n"
        "engine.wait = lambda *a: (print(flush=True), wait(*a))"
    )
    pattern = "pattern { A []; B []; C []; D []; E [] } without { A << E } without { E << A; B[] }"
    with started("match", pattern, path, prelude=prelude) as process:
        process.stdout.readline()
        assert interrupt(process) == process.wait(PATIENCE)
        assert process.stderr.read() == b""


def test_the_manuals_questions_find_their_answers(tmp_path, monkeypatch):
    text = (
        "The firm was bought by a bank. The man who left took a break. "
        "The shop did not refund my money. They gave up."
    )
    monkeypatch.chdir(tmp_path)
    Path("parsed").mkdir()
    write(Parser.load().parse_text(text), "parsed/a.conllu")
    page = (Path(__file__).parents[1] / "docs/answers.md").read_text(encoding="utf-8")
    commands = re.findall(r"^ *rcnnparse (match .*)", page.replace("\\\n", ""), re.MULTILINE)
    answers = [["take", "break"], ["_", "1"], ["who", "nsubj"], ["up", "give"], ["shop", "refund"]]
    for command, answer in zip(commands, answers, strict=True):
        assert answer in [row[:2] for row in rows(succeed(*shlex.split(command)).stdout)]
