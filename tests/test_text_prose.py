"""English prose, Markdown and white space, by the rules alone and with a model of sentence ends."""

import json
import re
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest
from raw_text_checks import check_spans, rebuild, texts

import rcnnparse
from rcnnparse.errors import InputError
from rcnnparse.sentence import Sentence, Skipped
from rcnnparse.text.spacing import MAX_SPACE
from rcnnparse.text.tokenizer import Tokenizer, rule_tokenizer
from rcnnparse.training.tokenizer.learning import train_tokenizer
from rcnnparse.tree import Tree

INPUTS = Path(__file__).parent / "inputs" / "english"
CASES = [json.loads(line) for line in (INPUTS / "text.jsonl").read_bytes().splitlines()]
SENTENCES = [
    '"Get down!" Captain Reyes shouted. | Nobody moved.',
    "“Is that all?” Mrs. Lund quietly asked.",
    '"Why?" I asked. | "Stop!" | Nora ran to the door.',
    "Take vitamin D. | Doctors say so. | We chose B. | After that, J. K. Lund left.",
    "It opens at 9 a.m. | Tickets are free. | Call at 4 p.m. Tuesday or 5 p.m. New York time.",
    "She joined Acme Inc. | Profits rose. | The U.S. Army paid.",
    "They live on Main St. | The shop is in St. Ives.",
    "It broke in 1999.|Engineers fixed it!|Good news.",
    "Call System.Console or foo.Bar(x) now.",
    "You need 1. patience, 2. a rope and 3. luck.",
    "Choose one: a. the bus, b. the train.",
    "The film (2019, dir. Ana Ruiz) won. | It ran (Fig. 3) for (approx. ten) weeks.",
    "Add conc. acid to Brassica oleracea var. capitata and Rosa cv. alba.",
    "Meet in Bldg. 7 near Prop. 12 on the left. | We went to Rome. | 28 people came.",
    "Insp. Morse met Cllr. Lund.",
    "It fell.[4][12] | It rose.¹ | It said “no.”[a] | It stood.[citation needed] | So it goes.",
    "She married George Leslie, 4th Earl of Rothes, and sang “Just Do It” there.",
    "Thanks, Bob, for the map. | Hello Anna, I hope so. | Hi Tom, Sarah is here. | Cheers, Jo.",
    "Ann Lee, Bo Chen, I think so. | Yes, The Times said so.",
    "One thing is missing: They never wrote … or called.",
]
WORDS = [
    "Nothin' doin', he said. | Nothin' doin' , he said .",
    "She said 'come in' twice | She said ' come in ' twice",
    "As is his wont, Jony Ive sent an IM | As is his wont , Jony Ive sent an IM",
    "im sure IM RIGHT and he wont go | i m sure I M RIGHT and he wo nt go",
    "Lets hope its for x3-9890 he lets go | Let s hope it s for x3-9890 he lets go",
    "I cant, it is pious cant and he was wont to | I ca nt , it is pious cant and he was wont to",
    "It‘s Kim‘s | It ‘s Kim ‘s",
    "Edit .gitignore for .Net and ASP.NET | Edit .gitignore for .Net and ASP.NET",
    "We're\u2060 sure it's\u00ad so | We 're\u2060 sure it 's\u00ad so",
]


@pytest.fixture(scope="module")
def eager():
    """Rules with a model that ends a sentence wherever the rules leave any doubt."""
    sentences = rule_tokenizer("en").split("Cats sleep. They do, now.")
    # Only the rules know "can't", and only a model can learn to go on after "so."
    train = [Sentence.from_words(["so", ".", "on"], misc=["SpaceAfter=No", "_", "_"])] * 50
    dev = train[:1] + rule_tokenizer("en").split("We can't go. " * 3)
    tokenizer, _ = train_tokenizer(train + sentences, dev, "en", seed=0)
    assert tokenizer.description == "English rules, with trained sentence ends"
    eager = Tokenizer(tokenizer.settings | {"threshold": -10_000}, tokenizer.tensors)
    assert len(eager.split("it rained I think")) == 2
    return eager


@pytest.fixture(params=["rules", "eager"])
def split(request):
    return (
        rule_tokenizer("en") if request.param == "rules" else request.getfixturevalue("eager")
    ).split


def read_all(path):
    return [item for batch in rule_tokenizer("en").read_batches(path) for item in batch]


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_reported_cases(split, case):
    assert [list(sentence.tokens) for sentence in split(case["text"])] == case["sentences"]


def test_reported_files():
    assert texts(read_all(INPUTS / "footnote.txt"))[1:] == ["A ferry replaced it."]
    assert read_all(INPUTS / "invisible.txt")[0].tokens[:3] == ("We", "do", "n't\u200e")


@pytest.mark.parametrize("case", SENTENCES)
def test_sentences_of_the_same_kinds(split, case):
    text = case.replace(" | ", " ").replace("|", "")
    expected = re.split(r" ?\| ?", case)
    assert texts(split(text)) == expected


@pytest.mark.parametrize("case", WORDS)
def test_words_of_the_same_kinds(case):
    text, words = case.split(" | ")
    assert [sentence.tokens for sentence in rule_tokenizer("en").split(text)] == [
        tuple(words.split(" "))
    ]


@pytest.mark.parametrize(
    "link",
    ["[the guide](docs/guide.md)", "[Guide](https://example.org/a/b)", "https://example.org/a"],
)
def test_a_wrapped_line_may_begin_with_a_link(split, link):
    text = f"# Setting up\nBefore you start, read\n{link} and then ask the team for a key.\n"
    assert texts(split(text)) == ["# Setting up", " ".join(text.split("\n")[1:]).strip()]


@pytest.mark.parametrize(
    "text",
    [
        "After the last of the guests had gone home she sat and hummed\n_The Bells_ to herself.",
        "The statue stands near his old house on the wide canal in\nThe Hague, by the bridge.",
        "They came on the night train from the coast, and in the morning\nthey went with their "
        "old friend\nMaria to see the market, which was held that week by the river.",
        "The firm will build two more planes before it shuts the line\nfor good next year, both "
        "of them for one airline in the north\n– taking the total to ten.",
    ],
)
def test_a_wrapped_line_goes_on_before_a_capital_or_a_dash(split, text):
    assert texts(split(text)) == [text.replace("\n", " ")]


def test_a_quoted_mail_has_no_marks_inside_its_sentences(split):
    text = "> We can meet on Monday if the room is free and\n> nobody minds.\n"
    assert texts(split(text)) == [text.replace("\n>", "").strip()]
    assert rebuild(split(text)) == text


@pytest.mark.parametrize("rule", ["|---|---|", "| :--------- | ---------: |", "+-----+-----+"])
def test_a_table_rule_is_no_sentence(split, rule):
    rows = ["| Name | Use |", "| cat | sleeps |", "| dog | barks |"]
    text = "\n".join([rows[0], rule, *rows[1:]])
    assert texts(split(text)) == [f"{rows[0]} {rule}", *rows[1:]]
    assert texts(split(f"{rule}\n{rows[1]}")) == [f"{rule} {rows[1]}"]


def test_white_space_has_only_the_escapes_of_ud():
    (sentence,) = rule_tokenizer("en").split("a\u200bb\xa0c\xa0\xa0d")
    assert sentence.misc[:3] == (
        "SpacesAfter=\u200b",
        "SpacesAfter=\xa0|CodePointsAfter=00A0",
        "SpacesAfter=\xa0\\s|CodePointsAfter=00A0,00A0",
    )


def test_spans_index_a_string_and_a_file(tmp_path):
    text = "I didn't 👍🏽 go\r\nto the\r\n  shop.\r\n\r\nKim's here.\rBye"
    check_spans(rule_tokenizer("en").split("\ufeff" + text), "\ufeff" + text)
    (tmp_path / "in.txt").write_bytes((text * 1500).encode("utf-16"))
    sentences = read_all(tmp_path / "in.txt")
    check_spans(sentences, text * 1500)
    assert rebuild(sentences) == re.sub("\r\n?", "\n", text * 1500) + "\n"
    assert sentences[-1].line == 5 * 1500 + 1


def test_a_long_wrapped_paragraph_splits_as_one_line_does():
    lines = ["the old bridge fell in the night. A ferry took the place of"] * 700
    wrapped = rule_tokenizer("en").split("Then " + "\n".join(lines))
    assert texts(wrapped) == texts(rule_tokenizer("en").split("Then " + " ".join(lines)))
    check_spans(wrapped, "Then " + "\n".join(lines))
    assert [sentence.line for sentence in wrapped] == [1, *range(1, 701)]


def test_messages_name_the_callers_place():
    with pytest.raises(InputError, match=r"docs\.csv:8: sentence of more than 2 words"):
        rule_tokenizer("en").split("Hi.\nI said so.", 2, file="docs.csv", line=7)


def test_many_blank_lines_give_output_that_reads_back(tmp_path):
    text = "One.\n" + "\n" * 550_000 + "Two.\n" + "\u3000\n" * 99_000
    (tmp_path / "in.txt").write_bytes(text.encode())
    first, second = read_all(tmp_path / "in.txt")
    assert (second.line, second.spans[0][0]) == (550_002, 550_005)
    assert second.misc[0].count("\\n") == MAX_SPACE
    tags = ("X", "X")
    trees = [Tree(replace(s, head_cells=("0", "1"), label_cells=tags)) for s in (first, second)]
    rcnnparse.write(trees, tmp_path / "out.conllu")
    assert [s.tokens for s in rcnnparse.read(tmp_path / "out.conllu")] == [
        ("One", "."),
        ("Two", "."),
    ]


@pytest.mark.parametrize(
    "unit",
    ["\n" * 300_000, "z" * 300_000 + " and\n", "z" * 300_000 + "\n\n"],
    ids=["blank", "one sentence", "many"],
)
def test_memory_is_flat_for_blank_lines_and_huge_tokens(tmp_path, unit):
    (tmp_path / "in.txt").write_text("One\n" + unit * 16)
    tracemalloc.start()
    try:
        errors = {
            str(item.error)
            for batch in rule_tokenizer("en").read_batches(tmp_path / "in.txt")
            for item in batch
            if isinstance(item, Skipped)
        }
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert ["more than 500 KB" in error for error in errors] == [True] * ("and" in unit)
