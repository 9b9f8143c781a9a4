"""`compare` against parsing and scoring by the public interface, and against enumeration."""

import json
import random
import re
import shutil
import sys
from collections import Counter
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import tiny_treebank
from click.testing import CliRunner
from commands import refusal
from enumeration import projective_trees, random_projective_tree
from matplotlib.figure import Figure

import rcnnparse
from rcnnparse import InputError, Parser
from rcnnparse.cli import main
from rcnnparse.comparison import plots, report
from rcnnparse.model.file import load_model, model_to_bytes
from rcnnparse.parsing.search import engine

INPUTS = Path(__file__).parent / "inputs"


def muddled(count, seed):
    """Some words change places, so that the model errs and the modes disagree."""
    rng = random.Random(seed)
    treebank = tiny_treebank.sentences(count, seed, crossing=True)
    for words in treebank[::2]:
        for _ in range(2):
            i, j = rng.sample(range(len(words)), 2)
            first, second = words[i], words[j]
            words[i] = second._replace(head=first.head, label=f"{first.label}:subtype")
            words[j] = first._replace(head=second.head, label=second.label)
    return treebank


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compare")


@pytest.fixture(scope="module")
def model(folder):
    """It lowers lifted arcs, so what it writes is not always in its lists."""
    crossing = (tiny_treebank.sentences(n, seed, crossing=True) for n, seed in [(60, 0), (20, 1)])
    path = tiny_treebank.train(folder, *crossing)
    assert load_model(path).lowers_arcs
    return path


@pytest.fixture(scope="module")
def projective_model(model, folder):
    """It writes its lists' own trees: no arc is lowered, and no invalid tree replaced."""
    path = folder / "projective.safetensors"
    path.write_bytes(model_to_bytes(replace(load_model(model), lowers_arcs=False, grammar=None)))
    return path


@pytest.fixture(scope="module")
def gold(folder):
    return tiny_treebank.write(folder / "gold.conllu", muddled(40, seed=2))


@pytest.fixture(autouse=True)
def several_batches(monkeypatch):
    monkeypatch.setattr(engine, "CPU_BATCH_WORDS", 150)


def command(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def settings_of(run):
    """A width or an α that is given turns pruning off."""
    keys = ("mode", "decoder", "beam", "k", "alpha")
    return {key: run[key] for key in (keys if run["threshold"] is None else keys[:2])}


def parser_for(model, figures, name, **changes):
    run = next(run for run in figures["runs"] if run["name"] == name)
    return Parser.load(model, guided=run["guided"], **settings_of(run) | changes)


def right_heads(sentence, heads):
    return int(np.equal(sentence.gold()[0], heads).sum())


@pytest.mark.parametrize(("tags", "punct"), [([], []), (["--retag"], ["--no-punct"])])
def test_every_run_is_what_parse_and_evaluate_give(model, gold, tmp_path, tags, punct):
    dev = ["--dev", tiny_treebank.write(tmp_path / "dev.conllu", muddled(8, 3))] if tags else []
    arguments = "--model", model, "--beams", "2", "--json", *tags, *punct, *dev
    figures = json.loads(command("compare", gold, *arguments))
    assert figures["tags"] == ("predicted" if tags else "gold")
    assert len({(run["mode"], run["guided"], run["decoder"]) for run in figures["runs"]}) == 7
    assert len({run["name"] for run in figures["runs"]}) == len(figures["runs"])
    assert len({run["uas"] for run in figures["runs"]}) > 3
    parsed = tmp_path / "parsed.conllu"
    for run in figures["runs"]:
        settings = [f"--{key}={value}" for key, value in settings_of(run).items()]
        if run["mode"] == "rerank":
            settings.append("--guided" if run["guided"] else "--pure")
        command("parse", gold, "-o", parsed, "--model", model, *settings, *tags)
        scores = json.loads(command("evaluate", gold, parsed, "--json", *punct))
        assert all(run[key] == scores[key] for key in ("uas", "las", "exact")), run
        assert figures["words"] == scores["words"]


def test_the_curves_are_what_parsing_gives(model, gold, tmp_path):
    # They are about the lists, so they leave out the trees that replace invalid ones.
    unmended = model_to_bytes(replace(load_model(model), grammar=None))
    (model := tmp_path / "unmended.safetensors").write_bytes(unmended)
    figures = rcnnparse.compare(gold, model, beams=[1], punct=False)
    paper = figures["paper"]

    def uas(name, **changes):
        trees = parser_for(model, figures, name, **changes).parse_many(rcnnparse.read(gold))
        return rcnnparse.evaluate(gold, trees, punct=False).uas

    for row in paper["by_k"]:
        assert row["mixture"] == uas(paper["run"], k=row["k"])
        assert row["network"] == uas(paper["run"], k=row["k"], alpha=1)
    assert paper["base"] == uas(paper["run"], alpha=0)
    assert paper["reranked"] == uas(paper["run"])
    for mode, name in [("rerank", paper["run"]), ("in-beam", figures["modes"]["in-beam"]["run"])]:
        for row in paper["by_alpha"][mode]:
            assert row["uas"] == uas(name, alpha=row["alpha"])
    assert all(run["oracle"] == run["uas"] for run in figures["runs"] if run["k"] == 1)


@pytest.mark.parametrize("network", ["paper", "binary"])
def test_the_other_networks_and_a_treebank_without_labels(tiny_model, network, tmp_path):
    model = tiny_model(network)
    gold = tiny_treebank.write(tmp_path / "gold.conllu", muddled(10, 4), without=["label"])
    figures = rcnnparse.compare(gold, model, beams=[2])
    assert figures["by_relation"] == [] and figures["guided"] is None
    for run in filter(lambda run: run["default"], figures["runs"]):
        trees = Parser.load(model, mode=run["mode"]).parse_many(rcnnparse.read(gold))
        assert (run["uas"], run["las"]) == (rcnnparse.evaluate(gold, trees).uas, None)


def test_oracles_of_exhaustive_lists_are_those_of_all_trees(projective_model, tmp_path):
    """Four words have 30 projective trees. The last gold tree is not among them."""
    rng = np.random.default_rng(0)
    trees = [random_projective_tree(4, rng) for _ in range(8)] + [(3, 4, 0, 3)]
    treebank = [
        [word._replace(head=head) for word, head in zip(words, heads, strict=False)]
        for words, heads in zip(tiny_treebank.sentences(len(trees)), trees, strict=True)
    ]
    gold = tiny_treebank.write(tmp_path / "gold.conllu", treebank)
    figures = rcnnparse.compare(gold, projective_model, beams=[256])
    right = np.equal(np.array(trees)[:, None], projective_trees(4)).sum(axis=2)
    best = 100 * right.max(axis=1).sum() / 36
    assert best < 100
    exhaustive = [run for run in figures["runs"] if run["beam"] == 256 and run["k"] >= 30]
    assert [run["oracle"] for run in exhaustive] == [best] * 5


def test_oracles_are_the_ends_of_the_k_best_lists(projective_model, gold):
    figures = rcnnparse.compare(gold, projective_model, beams=[4])
    sentences = list(rcnnparse.read(gold))

    def oracle(extreme, parser, k):
        lists = ((s, parser.kbest(s, k=k)) for s in sentences)
        right = sum(extreme(right_heads(s, tree.heads) for tree in trees) for s, trees in lists)
        return 100 * right / figures["words"]

    for run in figures["runs"]:
        if run["k"] <= run["beam"] and not run["threshold"]:  # or `kbest` may widen the search
            parser = parser_for(projective_model, figures, run["name"])
            assert run["oracle"] == oracle(max, parser, run["k"])
    base = parser_for(projective_model, figures, figures["paper"]["run"], mode="base")
    for row in figures["paper"]["by_k"][:7]:
        assert row["oracle_best"] == oracle(max, base, row["k"])
        assert row["oracle_worst"] == oracle(min, base, row["k"])


@pytest.fixture(scope="module")
def narrow_model(projective_model, folder):
    """Its default searches are narrow enough to miss good trees."""
    model = load_model(projective_model)
    searches = [
        replace(s, beam=2, k=2, alpha=0.9 * (s.mode != "base"), threshold=None)
        for s in model.searches
    ]
    path = folder / "narrow.safetensors"
    path.write_bytes(model_to_bytes(replace(model, searches=tuple(searches))))
    return path


def gold_outscores(parser, sentence):
    return parser.score(sentence, sentence.gold()[0]).score > parser.parse(sentence).score + 1e-4


def test_search_errors_follow_from_parse_and_score(narrow_model, gold):
    figures = rcnnparse.compare(gold, narrow_model, beams=[2])
    sentences = list(rcnnparse.read(gold))
    for found in (*figures["modes"].values(), figures["guided"]):
        parser = parser_for(narrow_model, figures, found["run"])
        trees = list(parser.parse_many(sentences))
        kinds = {"search_errors": [], "model_errors": []}
        for sentence, tree in zip(sentences, trees, strict=True):
            if wrong := len(sentence) - right_heads(sentence, tree.heads):
                kinds["search_errors" if gold_outscores(parser, sentence) else "model_errors"] += [
                    wrong
                ]
        for kind, wrong in kinds.items():
            assert found[kind] == {"sentences": len(wrong), "wrong_heads": sum(wrong)}
        total = sum(sum(tree.confidence) for tree in trees)
        assert sum(row["words"] * row["confidence"] for row in found["bins"]) == pytest.approx(
            total
        )
    assert figures["modes"]["rerank"]["search_errors"]["sentences"] > 0


def test_the_lists_figures_follow_from_kbest_and_score(narrow_model, gold, tmp_path):
    # UD's rules may put a tree of their own in place of a list's best.
    model = tmp_path / "no-rules.safetensors"
    model.write_bytes(model_to_bytes(replace(load_model(narrow_model), grammar=None)))
    figures, sentences = rcnnparse.compare(gold, model, beams=[2]), list(rcnnparse.read(gold))
    trees = {
        mode: list(parser_for(model, figures, found["run"]).parse_many(sentences))
        for mode, found in figures["modes"].items()
    }
    cases, reranker = Counter(), Parser.load(model, guided=False)
    for sentence, first, second in zip(sentences, trees["rerank"], trees["in-beam"], strict=True):
        listed = {t.heads: right_heads(sentence, t.heads) for t in reranker.kbest(sentence, k=2)}
        right = right_heads(sentence, second.heads)
        better = right > listed[first.heads]
        cases.update(
            differ=first.heads != second.heads,
            rerank_better=right < listed[first.heads],
            in_beam_better=better,
            in_beam_better_and_not_in_list=better and second.heads not in listed,
            in_beam_better_than_whole_list=right > max(listed.values()),
        )
    assert figures["in_beam_against_rerank"] == cases
    assert cases["in_beam_better_and_not_in_list"] > 0

    paper = parser_for(model, figures, figures["paper"]["run"])
    right = sum(
        len(s) if gold_outscores(paper, s) else right_heads(s, paper.parse(s).heads)
        for s in sentences
    )
    assert figures["paper"]["with_gold"] == 100 * right / figures["words"]
    assert figures["paper"]["with_gold"] > figures["paper"]["reranked"]


def test_breakdowns_count_the_words_of_their_groups(projective_model, gold):
    figures = rcnnparse.compare(gold, projective_model, beams=[1])
    sentences = list(rcnnparse.read(gold))
    groups = {}
    trees = Parser.load(projective_model, guided=False).parse_many(sentences)
    for sentence, tree in zip(sentences, trees, strict=True):
        for word, (head, label) in enumerate(zip(*sentence.gold(), strict=True), 1):
            names = [
                ("by_sentence_length", "1-10" if len(sentence) <= 10 else "11-20"),
                ("by_arc_length", {3: "3-4", 4: "3-4"}.get(abs(head - word)) if head else "root"),
                ("by_relation", label.split(":")[0]),
                ("by_tag", sentence.xpos[word - 1]),
            ]
            for name in names:
                groups.setdefault(name, []).append(tree.heads[word - 1] == head)
    rows = {("by_tag", r["tag"]): (r["words"], r["reranked"]) for r in figures["paper"]["by_tag"]}
    for key in ("by_sentence_length", "by_arc_length", "by_relation"):
        assert sum(row["words"] for row in figures[key]) == figures["words"]
        rows |= {(key, row["group"]): (row["words"], row["rerank"]) for row in figures[key]}
    del groups["by_arc_length", None]
    for name, right in groups.items():
        assert rows[name] == (len(right), 100 * sum(right) / len(right)), name
    gains = [row["reranked"] - row["base"] for row in figures["paper"]["by_tag"]]
    assert gains == sorted(gains, reverse=True)


def test_each_word_is_encoded_once(model, gold, monkeypatch):
    encoded, encode = Counter(), engine.Engine.encode

    def counting(self, requests, mode):
        encoded[mode] += sum(len(request.tokens) for request in requests)
        return encode(self, requests, mode)

    monkeypatch.setattr(engine.Engine, "encode", counting)
    words = rcnnparse.compare(gold, model, beams=[1])["words"]
    assert encoded == {"base": words, "rerank": words}


def test_alpha_is_the_best_on_dev_whatever_file_is_scored(projective_model, gold, tmp_path):
    def compared(path, **options):
        return rcnnparse.compare(path, projective_model, beams=[1], **options)

    def alphas(figures):
        return {run["name"]: run["alpha"] for run in figures["runs"]}

    first, second = (tiny_treebank.write(tmp_path / str(n), muddled(4, n)) for n in (5, 6))
    tuned, stored = compared(first, dev=gold), compared(gold)
    assert alphas(compared(second, dev=gold)) == alphas(tuned) != alphas(stored)
    parser = parser_for(projective_model, tuned, tuned["paper"]["run"])
    reached = rcnnparse.evaluate(gold, parser.parse_many(rcnnparse.read(gold))).uas
    assert reached >= max(row["uas"] for row in stored["paper"]["by_alpha"]["rerank"])


def test_the_models_own_dev_set_gets_a_warning(model, gold):
    dev = model.with_name("dev.conllu")
    assert not rcnnparse.compare(gold, model, beams=[1])["warnings"]
    text = command("compare", dev, "--model", model, "--beams", "1", "--no-punct")
    assert "the model's own dev set" in " ".join(text.split())


def test_the_scored_file_is_refused_as_dev(model, gold, tmp_path):
    excerpt = tiny_treebank.write(tmp_path / "excerpt.conllu", muddled(40, seed=2)[:10])
    for dev in (gold, shutil.copy(gold, tmp_path), excerpt):
        with pytest.raises(InputError, match="never tuned on the file being scored"):
            rcnnparse.compare(gold, model, dev=dev)


@pytest.mark.parametrize("path", sorted((INPUTS / "bad-gold").iterdir()), ids=lambda p: p.name)
def test_a_broken_tree_is_named_by_its_line(model, path, tmp_path):
    with pytest.raises(InputError, match=rf"{re.escape(path.name)}:\d+: "):
        rcnnparse.compare(path, model, output=tmp_path / "report")
    assert not (tmp_path / "report").exists()


def test_bad_settings_are_refused(model, gold, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "report.html").mkdir()
    for options, message in [
        ({"beams": [0]}, "a beam must be"),
        ({"beams": 8}, "list of widths"),
        ({"seed": -1}, "seed must be"),
        ({"dev": tmp_path / "empty"}, "empty: no words to score"),
        ({"dev": []}, "is a path"),
        ({"output": gold}, "cannot make this folder"),
        ({"output": tmp_path}, "cannot write the report"),
    ]:
        with pytest.raises(InputError, match=message):
            rcnnparse.compare(gold, model, **options)


def test_only_the_report_needs_matplotlib(model, gold, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(InputError, match=r"rcnnparse\[plots\]"):
        rcnnparse.compare(tmp_path / "not even read", model, output=tmp_path)
    assert rcnnparse.compare(gold, model, beams=[1])["runs"]


def test_the_terminal_shows_the_figures(model, gold):
    text = " ".join(command("compare", gold, "--model", model, "--beams", "1,2").split())
    figures = rcnnparse.compare(gold, model, beams=[1, 2])
    assert "gold tokens, gold tags, punctuation counted" in text
    for run in figures["runs"]:
        assert "{uas:.2f} {las:.2f} {exact:.2f} {oracle:.2f}".format_map(run) in text
    for mode in figures["modes"].values():
        assert "{run} {expected_calibration_error:.4f}".format_map(mode) in text
    assert "Verdict - At equal beam width" in text


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.texts = Counter(), [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


def test_the_report_is_self_contained_and_keeps_text_as_text(narrow_model, tmp_path):
    form, tag, label = "<script>&amp;", '$<b> id="$\u4e2d', "<iframe>"
    treebank = [
        [*words[:-1], words[-1]._replace(form=form, xpos=tag, label=label)]
        for words in muddled(40, seed=2)
    ]
    gold = tiny_treebank.write(tmp_path / "a&lt;b.conllu", treebank)
    figures = rcnnparse.compare(gold, narrow_model, beams=[2], output=tmp_path / "new" / "folder")
    source = (tmp_path / "new" / "folder" / "report.html").read_text(encoding="utf-8")
    page = Page(source)

    assert not {"script", "b", "iframe", "link", "img"} & set(page.tags)
    assert {form, label, *figures["verdict"]["summary"]} <= set(page.texts)
    assert page.texts.count(tag) == 2  # in the plot, and in its table
    assert str(gold) in "".join(page.texts)
    assert page.tags["article"] > 0
    assert page.tags["svg"] == 9 + 3 * page.tags["article"]
    for example in source.split("<article>")[1:]:
        _, gold_tree, *parsed = example.split('<p class="note">')
        assert "#7c3aed" in gold_tree and "#cf222e" not in gold_tree
        for tree in parsed:
            assert f": {tree.count('>×')} wrong head" in tree

    ids = [value for name, value in page.attributes if name == "id"]
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert len(ids) == len(set(ids))
    assert {*links, *re.findall(r"url\((.*?)\)", source)} <= {f"#{each}" for each in ids}


def test_the_curve_of_alpha_is_named_and_ringed_as_the_unpruned_run_that_it_is():
    rows = [{"alpha": 0.0, "uas": 80.0}, {"alpha": 0.4, "uas": 90.0}]
    figures = {
        "runs": [{"name": "in-beam 8 pruned", "alpha": 0.4, "uas": 89.0}],
        "modes": {"in-beam": {"run": "in-beam 8 pruned"}},
        "paper": {"run": "rerank/dp 16 k=64", "by_alpha": {"in-beam": rows}},
    }
    plots._against_alpha(axes := Figure().add_subplot(), figures)
    curve, ring = axes.lines
    assert curve.get_label() == "in-beam 8" and ring.get_xydata().tolist() == [[0.4, 90.0]]


def test_a_report_that_was_edited_is_replaced_only_by_force(model, gold, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "html_report", lambda *_: "<p>figures")
    arguments = "compare", gold, "--model", model, "--beams", 1, "-o", tmp_path
    command(*arguments)
    command(*arguments)
    (path := tmp_path / "report.html").write_text("my notes")
    assert "--force" in refusal(*arguments) and path.read_text() == "my notes"
    command(*arguments, "--force")
    assert path.read_text() == "<p>figures"
