"""The example programs, with the bundled model. Any good English model gives these results."""

import runpy
from pathlib import Path

import pytest

from rcnnparse.model.file import load_model

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(capsys):
    def lines_and_names(name):
        names = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out.splitlines(), names

    return lines_and_names


def test_triples_share_a_subject_across_a_conjunction(run):
    lines, _ = run("triples")
    assert lines == [
        "The old baker | sold | fresh bread",
        "Maria | wrote | a long letter",
        "Maria | signed | the contract",
        "Our neighbours | painted | the fence",
    ]


def test_a_lemma_finds_every_form_of_its_verb(run):
    if "lemma" not in load_model("en").morphology.classes:
        pytest.skip("the bundled model has no lemmas")
    lines, _ = run("objects")
    assert lines == ["diary: the early train", "recipe: two eggs", "report: no decision"]


def test_the_correction_loop_reaches_the_intended_tree_in_few_questions(run):
    lines, names = run("correct")
    heads = tuple(int(line.split("\t")[6]) for line in lines if "\t" in line)
    assert heads == names["INTENDED"]
    questions = [line for line in lines if line.startswith("Does ")]
    assert len(questions) < len(heads) / 2


def test_a_sensible_candidate_comes_first_and_the_chain_last(run):
    lines, names = run("rerank_candidates")
    ranked = [line.split(maxsplit=1)[1] for line in lines]
    assert sorted(ranked) == sorted(names["CANDIDATES"])
    assert ranked[0].endswith("to the guests")
    assert ranked[-1] == "a chain"


def test_a_phrase_has_its_like_among_its_neighbours(run):
    lines, names = run("neighbours")
    likes = {"on Monday morning": "on Friday evening", "a small brown dog": "a large red truck"}
    for phrase, like in likes.items():
        neighbours = lines[lines.index(phrase) + 1 :][: names["NEIGHBOURS"]]
        assert like in [line.split(maxsplit=1)[1] for line in neighbours]
