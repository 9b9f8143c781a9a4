"""Texts with ids: `parse_texts`, and `parse --text --from lines|jsonl|csv`."""

import csv
import gzip
import io
import json
import re
import subprocess
import sys
from itertools import count, islice
from unittest import mock

import pytest
from commands import refusal, run, succeed, visible_files

from rcnnparse import InputError, Parser
from rcnnparse.formats.reading.documents import Document, read_documents
from rcnnparse.jobs import ledger
from rcnnparse.jobs.job import BatchParser
from rcnnparse.parsing.search.engine import Engine
from rcnnparse.sentence import Skipped

TEXTS = {
    "a 1": "No full stop here",
    "b/2/é": 'so this must not join it. She said "no; never", and\r\nleft.\n\n😀 I didn\'t.',
    "007": "  Thanks!  ",
}


@pytest.fixture(scope="module")
def parser():
    return Parser.load(mode="base")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_jsonl(texts):
    return "".join(json.dumps({"ID": id, "Text": text}) + "\n" for id, text in texts.items())


def as_csv(texts, **dialect):
    table = io.StringIO()
    rows = [(text, "x", id) for id, text in texts.items()]
    csv.writer(table, **dialect).writerows([("TEXT", "other, unused", "Id"), *rows])
    return table.getvalue()


def command(format, *options):
    return "parse", "--text", "--from", format, "--mode", "base", *options


def objects(format, data, *options):
    output = succeed(*command(format, "--to", "jsonl", *options), input=data).stdout
    return [json.loads(line) for line in output.splitlines()]


def records(format, data, **fields):
    with open("in", "wb") as file:
        file.write(data.encode() if isinstance(data, str) else data)
    return [
        str(item.error) if isinstance(item, Skipped) else (item.id or str(item.number), item.text)
        for item in read_documents("in", format, **fields)
        if isinstance(item, Document | Skipped)
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_parse_texts_is_parse_text_for_each(parser, threads):
    texts = [*TEXTS.values(), "", " \n"] * 60
    found = list(parser.parse_texts(iter(texts), threads))
    expected = [parser.parse_text(text) for text in texts[:5]] * 60
    assert found == expected
    assert [t.spans for trees in found for t in trees] == [t.spans for e in expected for t in e]


def test_parse_texts_is_lazy_and_batches_across_texts(parser):
    numbers = count()
    with mock.patch.object(Engine, "parse", autospec=True, side_effect=Engine.parse) as parse:
        first = list(islice(parser.parse_texts(f"It is {n}." for n in numbers), 50))
    assert (len(first), parse.call_count) == (50, 1)
    assert next(numbers) < 3000


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("bad", "message"),
    [(b"a", "^text 3 is bytes"), (1.5, "is float"), ("a\n\0", "^text 3, line 2: NUL")],
)
def test_the_texts_before_a_bad_one_come_out(parser, threads, bad, message):
    results = parser.parse_texts(["One.", "Two.", bad, "Four."], threads)
    assert [next(results)[0].tokens[0] for _ in range(2)] == ["One", "Two"]
    with pytest.raises(InputError, match=message):
        next(results)


@pytest.mark.parametrize("wrong", ["One text.", b"bytes", None, {"id": "text"}])
def test_parse_texts_refuses_at_the_call(parser, wrong):
    with pytest.raises(InputError, match="iterable of texts"):
        parser.parse_texts(wrong)


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("jsonl", as_jsonl(TEXTS).encode()),
        (
            "jsonl",
            gzip.compress(
                ("\ufeff" + as_jsonl(TEXTS) + "\n").replace("\n", "\r\n").encode(), mtime=0
            ),
        ),
        ("csv", as_csv(TEXTS).encode()),
        ("csv", as_csv(TEXTS, delimiter=";").encode("utf-8-sig") + b";;\r\n\r\n"),
        ("csv", ("sep=;\r\n" + as_csv(TEXTS, delimiter=";")).encode()),
        ("csv", as_csv(TEXTS, delimiter="\t").encode("utf-16")),
        ("csv", ("Reviews,,\n,,\n" + as_csv(TEXTS, quoting=csv.QUOTE_ALL)).rstrip().encode()),
    ],
    ids=["jsonl", "jsonl-windows", "csv", "semicolons", "sep", "unicode-text", "all-quoted"],
)
def test_records_as_people_save_them(format, data):
    assert records(format, data) == list(TEXTS.items())


def test_csv_of_other_shapes():
    assert records("csv", 'text\nYes, well; no\n\n"a\nb"\n') == [
        ("1", "Yes, well; no"),
        ("2", "a\nb"),
    ]
    assert records("csv", 'sep=;\ntext\n"Yes; no";\n') == [("1", "Yes; no")]
    assert records("csv", 'id, text\n1, "Yes, well"\n') == [("1", "Yes, well")]
    assert records("csv", "id,text\n1," + "long " * 50_000) == [("1", "long " * 50_000)]
    assert records("csv", "") == records("csv", "id,text\n") == []
    named = {"text_field": "BODY", "id_field": "key"}
    assert records("csv", "Key|body|text\n5|yes|no\n", **named) == [("5", "yes")]


@pytest.mark.parametrize(
    ("format", "bad", "cause"),
    [
        ("jsonl", '{"id": 2, "body": "x"}', "no field 'text'; the fields are 'id', 'body'"),
        ("jsonl", '{"text": "x"}', "no field 'id'; the fields are 'text'"),
        ("jsonl", '{"id": 2, "text": null}', "'text' is null, not a string"),
        ("jsonl", '{"id": [2], "text": "x"}', "'id' is a list"),
        ("jsonl", '{"id": "2\\n3", "text": "x"}', "not one line"),
        ("jsonl", '{"id": 2, "text": "x"', "not JSON"),
        ("jsonl", "[" * 100_000, "nested too deeply"),
        ("jsonl", '["x"]', "one object a line"),
        ("jsonl", '{"id": 2, "text": "caf\udce9"}', "not UTF-8"),
        ("csv", "2,yes, well", "3 cells, but the header has 2"),
        ("csv", "2", "1 cell, but the header has 2"),
        ("csv", '2,"Yes" she said', "not CSV"),
        ("csv", ",x", "is blank"),
        ("csv", "2,caf\udce9", "not UTF-8"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_record_costs_no_other(format, bad, cause):
    start, good = ("\n", '{"id": 1, "text": "x"}') if format == "jsonl" else ("id,text\n", "1,x")
    data = f"{start}{good}\n{bad}\n{good}\n".encode(errors="surrogateescape")
    before, error, after = records(format, data)
    assert before == after == ("1", "x")
    assert error.startswith("in:3: ") and cause in error


def test_faults_of_a_whole_table(monkeypatch):
    with pytest.raises(InputError, match=r"in:1: no field 'text'; the fields are 'id', 'body'; "):
        records("csv", "id;body\n1;x\n")
    with pytest.raises(InputError, match=r"in:1: no field 'text'; the fields are 'body'; "):
        records("csv", "body\n" + "x\n" * 20)
    with pytest.raises(InputError, match=r"no field 'key'; .*--id-field"):
        records("csv", "id,text\n1,x\n", id_field="key")
    with pytest.raises(InputError, match=r"in:2: .*never closed"):
        records("csv", 'id,text\n1,"x\n2,y\n')
    monkeypatch.setattr("rcnnparse.formats.reading.records.MAX_RECORD_CHARS", 100)
    with pytest.raises(InputError, match="in:2: a record of more than"):
        records("csv", 'id,text\n1,"x\n' + "2,y\n" * 100)


def test_a_line_may_be_long_but_not_endless():
    long, endless = "word " * 300_000, "word " * 2_000_000
    first, *pieces, last = records("lines", f"{long}\n{endless}\nEnd\n")
    assert (first, last) == (("1", long), ("3", "End"))
    assert len(pieces) > 1 and pieces[0].startswith("in:2: a line of more than")


@pytest.mark.parametrize(("format", "data"), [("jsonl", as_jsonl(TEXTS)), ("csv", as_csv(TEXTS))])
def test_ids_and_spans_reach_json(parser, format, data):
    expected = [(id, tree) for id, text in TEXTS.items() for tree in parser.parse_text(text)]
    found = objects(format, data.encode())
    assert [(o["doc_id"], tuple(o["heads"])) for o in found] == [(i, t.heads) for i, t in expected]
    for fields in found:
        text = TEXTS[fields["doc_id"]]
        assert [text[start:end] for start, end in fields["spans"]] == fields["tokens"]


def test_ids_reach_valid_conllu_and_html():
    data = as_jsonl(TEXTS) * 2  # an id may even be repeated
    succeed(*command("jsonl", "--offsets", "--confidence", "--nbest=2", "-o", "out"), input=data)
    with open("out", encoding="utf-8") as file:
        assert re.findall("# newdoc id = (.*)", file.read()) == [*TEXTS, *TEXTS]
    validate = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2", "out"]
    result = subprocess.run(validate, capture_output=True, text=True)
    assert "*** PASSED ***" in result.stderr, result.stderr
    page = succeed(*command("jsonl", "--to", "html"), input=data).stdout
    assert all(id in page for id in TEXTS)
    assert "no place" in refusal(*command("jsonl", "--to", "conllx"), input=data)


def test_documents_without_ids_are_numbered():
    found = objects("lines", "No stop\nand more. Yes.\n\nLast")
    assert [(o["doc_id"], o["sent_id"]) for o in found] == [
        ("1", "1-1"), ("2", "2-1"), ("2", "2-2"), ("4", "4-1"),
    ]  # fmt: skip
    result = succeed(*command("csv"), input="key,text\na,Go.\nb,\nc,Stop.\n")
    assert re.findall("newdoc id = (.*)", result.stdout) == ["1", "3"]
    numbered, empty = result.stderr.splitlines()
    assert "numbered; the fields are 'key', 'text'" in numbered
    assert empty == "Note: <stdin>:3: document '2' has no words"


def test_a_bad_document_is_refused_or_skipped_with_its_id():
    data = as_jsonl({"a": "Go.", "b": "Go.\n\n" + "word " * 11, "c": "\ud800", "d": "Stop."})
    message = refusal(*command("jsonl", "--max-words=10"), input=data)
    assert message.startswith("<stdin>:2: document 'b', line 3: sentence of more than 10 words")
    found = objects("jsonl", data, "--max-words=10", "--skip-bad")
    assert [(o["doc_id"], "error" in o) for o in found] == [("a", 0), ("b", 1), ("c", 1), ("d", 0)]
    result = succeed(*command("jsonl", "--max-words=10", "--skip-bad"), input=data)
    assert "Skipped 2 bad documents" in result.stderr


def test_a_folder_of_documents_resumes_on_any_number_of_threads(tmp_path, monkeypatch):
    data = as_csv({str(n): f"It is {n}.\nI think so." for n in range(2700)}).encode()
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_bytes(data)
    monkeypatch.setattr(ledger, "CHECKPOINT_BYTES", 10_000)
    parse, numbers = BatchParser.__call__, []

    def failing_once(self, part):
        numbers.append(part.number)
        if len(numbers) == 4:
            raise MemoryError
        return parse(self, part)

    with monkeypatch.context() as patch:
        patch.setattr(BatchParser, "__call__", failing_once)
        assert run(*command("csv", "in", "-o", "out", "--threads=1")).exit_code == 1
    with mock.patch.object(BatchParser, "__call__", autospec=True, side_effect=parse) as call:
        succeed(*command("csv", "in", "-o", "out", "--threads=3"))
    assert min(each.args[1].number for each in call.call_args_list) > 1
    whole = succeed(*command("csv", "--threads=1"), input=data).stdout_bytes
    whole = whole.replace(b"sent_id = ", b"sent_id = a.csv:")
    assert visible_files(tmp_path / "out") == {"a.csv.conllu": whole}


def test_records_are_not_lost_by_a_slip(tmp_path):
    (tmp_path / "a.jsonl").write_text(as_jsonl(TEXTS))
    assert "--force" in refusal(*command("jsonl", "a.jsonl", "-o", "./a.jsonl"))
    assert "--from jsonl" in succeed("parse", "--text", "--mode=base", "a.jsonl").stderr
    assert "--text --from jsonl" in refusal("parse", "a.jsonl")


@pytest.mark.parametrize(
    ("rows", "texts"),
    [
        (['"I never went.', "Dogs bark.", 'It is 15"'], None),
        (['"Hi," she said.', '"Open'], None),
        (['"Two\n\nlines, ""quoted"""', "Go."], ['Two\n\nlines, "quoted"', "Go."]),
    ],
)
def test_a_stray_quote_among_tabs_is_text(tmp_path, rows, texts):
    lines = ["id\ttext", *(f"{number}\t{row}" for number, row in enumerate(rows))]
    (tmp_path / "a").write_text("\n".join(lines), newline="")
    assert [each.text for each in read_documents(str(tmp_path / "a"), "csv")] == (texts or rows)


def test_a_json_id_keeps_its_spelling(tmp_path):
    ids = ["1.10", "1e3", "-0", "1" * 5000]
    (tmp_path / "a").write_text("".join(f'{{"id": {each}, "text": "a"}}\n' for each in ids))
    assert [each.id for each in read_documents(str(tmp_path / "a"), "jsonl")] == ids
