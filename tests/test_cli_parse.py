"""`parse` on files and standard input."""

import csv
import gzip
import json
import pickle
import re
import unicodedata
from dataclasses import replace
from functools import cache
from itertools import groupby

import pytest
from commands import CLEAN, INPUTS, corpus, linked, refusal, run, succeed

from rcnnparse import Parser, read, write
from rcnnparse.model.file import load_model, model_to_bytes

MODES = ["base", "rerank", "in-beam"]


def cases():
    for table in (INPUTS / "expected.tsv", INPUTS / "unusual/expected.tsv"):
        for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
            path = table.parent / row["path"]
            yield pytest.param(
                path,
                table.parent / "clean.conllu",
                row["outcome"],
                row["line"],
                id=str(path.relative_to(INPUTS)),
            )


@pytest.fixture(autouse=True, scope="module")
def load_each_model_once():
    from rcnnparse.model import file

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(file, "model_from_bytes", cache(file.model_from_bytes))
        yield


def objects(*arguments, input=None):
    output = succeed("parse", *arguments, "--to", "jsonl", input=input).stdout
    return [json.loads(line) for line in output.splitlines()]


def words(sentences):
    return [
        [unicodedata.normalize("NFC", token).replace("\xa0", " ") for token in sentence.tokens]
        for sentence in sentences
    ]


@pytest.mark.parametrize(("path", "reference", "outcome", "line"), list(cases()))
def test_input_cases(tmp_path, path, reference, outcome, line):
    output = tmp_path / "out.conllu"
    from_file = run("parse", path, "-o", output)
    from_pipe = run("parse", input=path.read_bytes())
    if outcome == "error" and path.parent.name != "bad-gold":
        for result, name in ((from_file, path), (from_pipe, "<stdin>")):
            assert result.exit_code == 1
            [message] = result.stderr.splitlines()
            assert message.startswith(f"Error: {name}:{'' if line == '-' else line + ':'} ")
        assert not list(tmp_path.iterdir())
        return
    assert from_file.exit_code == from_pipe.exit_code == 0
    assert from_pipe.stdout_bytes == output.read_bytes()
    found, trees = list(read(output)), list(Parser.load().parse_many(read(reference)))
    assert words(found) == words(trees)
    arcs = [sentence.gold() for sentence in found]
    if outcome != "same-words":
        assert arcs == [(tree.heads, tree.labels) for tree in trees]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mode": "base", "decoder": "dp", "beam": 2},
        {"mode": "rerank", "decoder": "beam", "k": 3, "alpha": 0.25},
        {"mode": "in-beam", "beam": 3},
        {"guided": True},
        {"guided": False},
    ],
    ids=str,
)
def test_the_output_is_the_librarys(tmp_path, settings):
    write(Parser.load(**settings).parse_many(read(CLEAN)), tmp_path / "library.jsonl")
    flags = [f"--{name}={value}" for name, value in settings.items() if name != "guided"]
    flags += {True: ["--guided"], False: ["--pure"], None: []}[settings.get("guided")]
    succeed("parse", CLEAN, "-o", tmp_path / "command.jsonl", *flags)
    assert (tmp_path / "command.jsonl").read_bytes() == (tmp_path / "library.jsonl").read_bytes()


@pytest.mark.parametrize("mode", MODES)
def test_threads_do_not_change_the_output(tmp_path, mode):
    source = corpus(tmp_path / "in.conllu", 400, bad=[7, 300])
    options = "parse", source, "--mode", mode, "--beam", 4, "--skip-bad", "--confidence"
    one, three = (succeed(*options, "--threads", threads) for threads in (1, 3))
    assert (one.stdout_bytes, one.stderr) == (three.stdout_bytes, three.stderr)
    numbers = [int(number) for number in re.findall(r"# sent_id = (\d+)", one.stdout)]
    assert numbers == [number for number in range(1, 401) if number not in (7, 300)]


def test_all_that_precedes_an_error_is_written(tmp_path):
    source = corpus(tmp_path / "in.conllu", 600, bad=[300, 500])
    result = run("parse", source, "--mode", "base", "--threads", 3)
    assert result.exit_code == 1
    assert result.stdout.count("# sent_id") == 299


def test_the_suffix_chooses_the_format_and_gzip(tmp_path):
    succeed("parse", CLEAN, "-o", tmp_path / "out.conll.gz")
    plain = succeed("parse", CLEAN, "--to", "conllx").stdout_bytes
    assert gzip.decompress((tmp_path / "out.conll.gz").read_bytes()) == plain
    assert plain.startswith(b"1\tThe\t")


def test_encoding_and_from_override_detection():
    assert objects(INPUTS / "bad/latin1.conllu", "--encoding", "latin-1")[1]["tokens"][0] == "Zoë"
    [tree] = objects("--from", "malt", input="Dogs NNS\nbark VBP\n")
    assert tree["tokens"] == ["Dogs", "bark"]


def test_empty_input_gives_empty_output():
    assert succeed("parse", input="").output == ""


def test_dropping_deps_is_noted_once():
    plain = "1\tGo\t_\tVERB\t_\t_\t0\troot\t_\t_\n\n"
    enhanced = plain.replace("root\t_", "root\t0:root")
    result = succeed("parse", "--mode", "base", input=enhanced * 3000)
    assert "0:root" not in result.stdout
    assert result.stderr.count("DEPS") == 1
    assert succeed("parse", input=plain).stderr == ""


def test_foreign_tags_are_refused_skipped_or_replaced():
    text = "Dogs/NNS bark/VBP\nCats/Ncfp purr/Vmip\n"
    assert re.match(r"<stdin>:2: .*--retag", refusal("parse", input=text))
    assert objects("--retag", input=text)[1]["upos"][0] == "NOUN"
    assert objects("--skip-bad", input=text)[1]["input"] == "Cats/Ncfp purr/Vmip\n"


@pytest.mark.parametrize("mode", MODES)
def test_nbest_writes_distinct_ranked_trees(mode):
    found = objects(CLEAN, "--mode", mode, "--nbest", 5)
    lists = [list(group) for _, group in groupby(found, lambda tree: tree["sent_id"])]
    assert [len(trees) for trees in lists] == [5, 5, 5, 5, 1, 5]
    for trees in lists:
        assert [tree["rank"] for tree in trees] == list(range(1, len(trees) + 1))
        assert len({tuple(tree["heads"]) for tree in trees}) == len(trees)
        scores = [tree["score"] for tree in trees]
        assert scores == sorted(scores, reverse=True)
    conllu = succeed("parse", CLEAN, "--mode", mode, "--nbest", 5).stdout
    assert len(set(re.findall("# sent_id = .*", conllu))) == len(found)


def test_confidence_goes_into_misc():
    written = re.findall(r"HeadConfidence=([\d.]+)", succeed("parse", CLEAN, "--confidence").stdout)
    trees = Parser.load().parse_many(read(CLEAN))
    assert written == [f"{chance:.3f}" for tree in trees for chance in tree.confidence]


def annotated(*arcs):
    forms = ["She", "eats", "them", "today"]
    rows = enumerate(zip(forms, arcs, strict=True), 1)
    return "".join(f"{i}\t{w}\t_\t_\t_\t_\t{h}\t{r}\t_\t_\n" for i, (w, (h, r)) in rows) + "\n"


FREE = "_", "_"


@pytest.mark.parametrize("mode", MODES)
def test_keep_arcs_completes_a_partial_tree(mode):
    text = annotated(FREE, FREE, (4, "mine"), FREE)
    [kept] = objects("--mode", mode, "--keep-arcs", input=text)
    assert (kept["heads"][2], kept["labels"][2]) == (4, "mine")
    assert kept["heads"].count(0) == 1 and "_" not in kept["labels"]
    assert objects("--mode", mode, input=text)[0]["heads"][2] == 2


def test_impossible_arcs_are_refused_or_skipped():
    cycle = annotated((3, "a"), FREE, (1, "b"), FREE)
    text = annotated(FREE, FREE, FREE, FREE) + cycle
    assert re.match(r"<stdin>:6: .*cycle", refusal("parse", "--keep-arcs", input=text))
    assert succeed("parse", "--keep-arcs", "--skip-bad", input=text).stdout.endswith(cycle)


def test_skip_bad_copies_reports_and_counts():
    huge = "long\tNN\n" * 30_000 + "\n"
    text = f"Go\tVB\n\nno tab\n\n{huge}Stop\tVB\n"
    result = succeed("parse", "--skip-bad", "--max-words", 10, input=text)
    first, second, count = result.stderr.splitlines()
    assert first.startswith("Skipped: <stdin>:3: 1 column")
    assert second.startswith("Skipped: <stdin>:5: sentence of more than 10 words")
    assert count.startswith("Skipped 2 bad sentences")
    assert result.stdout.count("# parse_error = ") == 2
    assert "\nno tab\n\n" in result.stdout and huge in result.stdout
    assert re.findall(r"# sent_id = (.*)", result.stdout) == ["1", "4"]


def test_max_words_moves_the_limit():
    text = "word/NN " * 5001
    assert "--max-words" in refusal("parse", input=text)
    assert len(objects("--mode", "base", "--max-words", 5001, input=text)[0]["heads"]) == 5001


def test_text_is_split_as_the_library_splits_it():
    text = "I didn’t go. Did you?\n"
    found = [(tuple(t["tokens"]), tuple(t["heads"])) for t in objects("--text", input=text)]
    assert found == [(tree.tokens, tree.heads) for tree in Parser.load().parse_text(text)]
    bad = b"Fine.\nA caf\xe9.\nFine.\n"
    assert refusal("parse", "--text", input=bad).startswith("<stdin>:2: not UTF-8")
    assert ["error" in t for t in objects("--text", "--skip-bad", input=bad)] == [0, 1, 0]


@pytest.fixture
def changed_model(tmp_path):
    """Gives a file with the bundled model, with some of its parts replaced."""

    def saved(**parts):
        (tmp_path / "model").write_bytes(model_to_bytes(replace(load_model("en"), **parts)))
        return tmp_path / "model"

    return saved


def test_a_model_with_no_tokenizer_gives_advice_that_works(changed_model):
    model, text = changed_model(tokenizer=None, language=None), "Dogs  bark .\n\n#1 a/b\tc\n"
    for options in ([], ["--text"], ["--text", "--from=lines"]):
        assert "--from tokens" in refusal("parse", "--model", model, *options, input=text)
    found = objects("--model", model, "--from", "tokens", input=text)
    assert [tree["tokens"] for tree in found] == [["Dogs", "bark", "."], ["#1", "a/b", "c"]]


def test_the_model_is_not_overwritten(tmp_path, changed_model):
    model = changed_model()
    data = model.read_bytes()
    for output in (model, linked(tmp_path / "link", model)):
        assert "overwrite the model" in refusal("parse", CLEAN, "--model", model, "-o", output)
    corpus(tmp_path / "in/a.conllu", 1)
    model = model.rename(tmp_path / "a.conllu")
    assert "overwrite the model" in refusal(
        "parse", tmp_path / "in", "--model", model, "-o", tmp_path
    )
    assert model.read_bytes() == data


def test_unknown_tags_and_labels_get_a_few_notes():
    text = annotated((2, "nsbuj"), FREE, FREE, FREE).replace("them\t_\t_", "them\t_\tNUON")
    text = text.replace("eats\t_\t_", "eats\t_\tverb")
    tag, label = succeed(
        "parse", "--keep-arcs", "--mode=base", input=text * 600
    ).stderr.splitlines()
    assert tag.startswith("Note: <stdin>:3: the model has no UPOS 'NUON'")
    assert label.startswith("Note: <stdin>:1: the model has no label 'nsbuj'")
    assert succeed("parse", "--retag", input=text).stderr == ""
    many = "".join(annotated((2, f"mine{n}"), FREE, FREE, FREE) for n in range(300))
    notes = succeed("parse", "--keep-arcs", "--mode=base", input=many).stderr.splitlines()
    assert len(notes) == 6 and "further labels" in notes[-1]
    other_xpos = re.sub(r"(?m)^(\d+(\t[^\t]+){3}\t)", r"\1my", CLEAN.read_text("utf-8"))
    notes = succeed("parse", input=other_xpos).stderr
    assert notes.count("XPOS") == notes.count("most XPOS tags") == 1


def test_offsets_index_the_file_with_its_own_line_ends():
    text = "😀 Well, I didn't.\r\n\r\nZoë went\r\nhome.\r\n"
    output = succeed("parse", "--text", "--offsets", input=("\ufeff" + text).encode()).stdout
    rows = re.findall(r"(?m)^[\d-]+\t([^\t]+)\t.*TokenRange=(\d+):(\d+)", output)
    assert [form for form, _, _ in rows][3:7] == ["I", "didn't", "did", "n't"]
    assert len(rows) == 12 and all(text[int(start) : int(end)] == form for form, start, end in rows)
    assert "TokenRange" not in succeed("parse", "--text", input=text).stdout


def test_html_is_one_whole_page(tmp_path):
    text = "<script>/NN bark/VBP\n<b>untagged\nGo/VB now/RB\n"
    succeed("parse", "--skip-bad", "--nbest=2", "-o", tmp_path / "x.html", input=text)
    page = (tmp_path / "x.html").read_text("utf-8")
    assert page.lower().startswith("<!doctype html>") and page.rstrip().endswith("</html>")
    assert page.count("<svg") == 4 and "&lt;b&gt;untagged" in page and "<script>" not in page


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--beam 0", "1<=x<=1024"),
        ("--k 1025", "1<=x<=1024"),
        ("--nbest 1025", "1<=x<=1024"),
        ("--threads 0", "--threads"),
        ("--alpha nan", "from 0 to 1"),
        ("--mode in-beam --decoder dp", "merges states"),
        ("--device tpu", "unknown device"),
        ("--model absent", "absent: no such model file"),
        ("--encoding klingon", "unknown encoding"),
        ("--to conllx --nbest 2", "no place for --nbest"),
        ("--text --keep-arcs", "--text does not go with --keep-arcs"),
        ("--text --from tokens", "--text does not go with --from tokens"),
        ("--from csv", "--from csv needs --text"),
        ("--offsets", "--offsets needs --text"),
        ("--text --offsets --to conllx", "no place for --offsets"),
        ("--text --from lines --id-field key", "need --text --from jsonl or csv"),
        ("-o absent/out.conllu", "no such folder"),
    ],
)
def test_bad_options_are_refused(options, cause):
    assert cause in refusal("parse", CLEAN, *options.split())


def test_a_lexicon_gives_tokens_lemmas_and_tags(tmp_path):
    (words := tmp_path / "words").write_text("blorp-zats\tblorp-zat\tNOUN\n")
    [found] = objects("--text", "--lexicon", words, input="Blorp-zats sell well.")
    parser = pickle.loads(pickle.dumps(Parser.load(lexicon=words)))
    [tree] = parser.parse_text("Blorp-zats sell well.")
    for name, cell in {"tokens": "Blorp-zats", "lemmas": "blorp-zat", "upos": "NOUN"}.items():
        assert found[name][0] == getattr(tree, name)[0] == cell
    assert "overwrite the lexicon" in refusal("parse", CLEAN, "--lexicon", words, "-o", words)
