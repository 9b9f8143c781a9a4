"""Raw text: words, sentence ends, layout, exact rebuilding and streaming."""

import gzip
import os
import re
import subprocess
import sys
import textwrap
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from commands import posix_only
from hypothesis import given, settings
from hypothesis import strategies as st
from raw_text_checks import check_spans, rebuild, texts

from rcnnparse import write
from rcnnparse.errors import InputError
from rcnnparse.limits import MAX_LINE_BYTES
from rcnnparse.sentence import Multiword, Skipped
from rcnnparse.text.tokenizer import rule_tokenizer
from rcnnparse.tree import Tree

split_text = rule_tokenizer("en").split

FAMILY = "👨\u200d👩\u200d👧"
PROSE = [
    "On Monday the harbour board met Dr. Ines Okafor and her team from New Zealand to discuss "
    "the cranes, which hadn't worked since March.",
    "Nobody at Harbour House knew why.",
    "“We can't fix what we can't see,” she said, and she asked Mr. Lund for the drawings.",
    "He found them in a drawer two days later.",
]
WORDS = [
    "I didn't go . | I did n't go .",
    "I didn’t, CANNOT, won't | I did n’t , CAN NOT , wo n't",
    "gonna dont shouldn't've dunno | gon na do nt should n't 've du n no",
    "its a dog and its bone | it s a dog and its bone",
    "Kim's and the kids' toys | Kim 's and the kids ' toys",
    "O'Brien at five o'clock in the '90s | O'Brien at five o'clock in the '90s",
    "“Hello,” (she said) ‘twice’ | “ Hello , ” ( she said ) ‘ twice ’",
    "see https://a.example/x_(y)?q=1&r=2, ok | see https://a.example/x_(y)?q=1&r=2 , ok",
    "(at www.example.org/a). | ( at www.example.org/a ) .",
    "mail <jo.b+x@mail.example.org>. | mail < jo.b+x@mail.example.org > .",
    f"hi{FAMILY}👍🏽🇳🇿🇫🇷❤\ufe0f 1\ufe0f\u20e3 | hi {FAMILY} 👍🏽 🇳🇿 🇫🇷 ❤\ufe0f 1\ufe0f\u20e3",
    "cafe\u0301s, nai\u0308ve हिन्दी! | cafés , naïve हिन्दी !",
    "a well-known e-mail—non-stop | a well - known e-mail — non-stop",
    "$1,200.50, 5kg, 10% at 3:30pm on the 4th | $ 1,200.50 , 5 kg , 10 % at 3:30 pm on the 4th",
    "the U.S. and No. 5, e.g. pens etc. | the U.S. and No. 5 , e.g. pens etc .",
    "wait... what?! :-) | wait ... what ?! :-)",
    "@jo likes #jam and R&D and/or C++ | @jo likes #jam and R&D and / or C++",
]
PIECES = [
    *" \n\t\r\xa0\u2028\u200b\u200d\ufeff\x0c\x1b.!?,'’\"“”()-_#|=\\:@/1aI",
    *["\n\n", "\r\n", " ", " ", "The", "didn't", "cannot", "dogs'", "Dr.", "etc.", "http://a.b/"],
    *[FAMILY, "🇳", "its", "a", "SpaceAfter=No", "-\n", "**", "\u0301", "\u0338", "\u2000", "\xad"],
    *["<b>", "</p>", "<a\nb='|'>", "<", ">", "<!--", "-->", "&amp;", "&nbsp;", "&#39;", "&#769;"],
]
pieced_texts = st.lists(st.sampled_from(PIECES), max_size=40).map("".join)
any_texts = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


def read_all(path, **options):
    return [item for batch in rule_tokenizer("en").read_batches(path, **options) for item in batch]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "in.txt"


@pytest.mark.parametrize("case", WORDS)
def test_words(case):
    text, words = case.split(" | ")
    assert [sentence.tokens for sentence in split_text(text)] == [tuple(words.split())]


def test_annotation():
    first, second = split_text(" I  can't.\n\nCall it 'cats'")
    assert first.comments == ("# newpar", "# text = I can't.")
    assert first.misc == (r"SpacesAfter=\s\s|SpacesBefore=\s", "_", "_", r"SpacesAfter=\n")
    assert first.multiword == (Multiword(2, 3, "can't", misc="SpaceAfter=No"),)
    assert second.comments[0] == "# newpar"
    assert second.misc == (r"SpacesBefore=\n", "_", "SpaceAfter=No", "SpaceAfter=No", "_")
    assert (second.multiword, second.line) == ((), 3)


@pytest.mark.parametrize(
    "sentences",
    [
        PROSE,
        ['"Why?" he asked.', '"Because."', "(It rained.)", "Fine!"],
        ["J. R. Hartley left the U.S.", "He is in St. Ives now.", "I said no.", "so we left."],
        ["It was in The Times at 5 p.m. Monday.", "1. Read it."],
        ["Great fun! 🎉", "See you."],
        ["Hi Sam,", "We eat at noon.", "Regards,", "Jo"],
    ],
)
def test_sentence_ends(sentences):
    assert texts(split_text(" ".join(sentences))) == sentences


@pytest.mark.parametrize("repeats", [1, 12])
def test_hard_wrapping_at_any_width(repeats):
    for width in range(30, 101, 3):
        text = textwrap.fill(" ".join(PROSE * repeats), width)
        assert texts(split_text(text)) == PROSE * repeats, width


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines",
    [
        PROSE,
        [sentence.rstrip(".") for sentence in PROSE],
        ["Cats sleep all day", "Dogs bark at night", "Birds sing at dawn"],
        ["cats sleep all day", "dogs bark at night", "birds sing at dawn"] * 20,
        ["A Heading", PROSE[0], "- milk", "- two eggs"],
    ],
)
def test_one_sentence_a_line(lines, newline):
    assert texts(split_text(newline.join(lines))) == lines


@settings(derandomize=True, max_examples=400, deadline=None)
@given(pieced_texts | any_texts)
def test_text_can_be_rebuilt(text):
    text += "x"[: not split_text(text)]
    sentences = split_text(text)
    assert rebuild(sentences) == text
    check_spans(sentences, text)
    assert all(re.fullmatch(r"\S+", word) for sentence in sentences for word in sentence.tokens)


def test_output_passes_the_validator(tmp_path):
    samples = [case.split(" | ")[0] for case in WORDS]
    samples += ["\n".join(PROSE), "".join(PIECES), " ".join(PIECES), "One.The end"]
    trees = []
    for sentence in (sentence for text in samples for sentence in split_text(text)):
        n = len(sentence)
        labels = ("root", *["dep"] * (n - 1))
        tags = ("X",) * n
        trees.append(
            Tree(
                replace(
                    sentence, upos=tags, head_cells=tuple(map(str, range(n))), label_cells=labels
                )
            )
        )
    write(trees, tmp_path / "out.conllu")
    validate = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2"]
    result = subprocess.run([*validate, tmp_path / "out.conllu"], capture_output=True, text=True)
    assert "*** PASSED ***" in result.stderr, result.stderr


@pytest.mark.parametrize(
    "unit",
    [
        *"a1.!)' \n_\u0301\u200d",
        *["a.", "a-", "a'", "a@", "1,", "e-", "s's", "www.a(", "a\n"],
        *["\u0301\u0316", "<a b", "<!--", "*a"],
    ],
)
def test_long_runs_come_through_whole(unit):
    text = "x" + unit * 10_000 + "@"
    assert rebuild(split_text(text, max_words=50_000)) == text


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (b"Hi.", {}, "str, not bytes"),
        ("Hi.\na\0b", {}, "<text>:2: NUL"),
        ("\ud800", {}, "<text>:1: a lone surrogate"),
        ("Hi.\nI can't go", {"max_words": 3}, "<text>:2: sentence of more than 3 words"),
        ("Hi.", {"max_words": 0}, "at least 1"),
    ],
)
def test_bad_text(text, options, message):
    with pytest.raises(InputError, match=message):
        split_text(text, **options)


def test_blank_text_has_no_sentences(file):
    file.write_text(" \n\n")
    assert split_text("") == split_text(" \n\n") == read_all(file) == []


@pytest.mark.parametrize(
    "encode",
    [
        str.encode,
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_a_file_splits_as_its_text_does(file, encode):
    text = (textwrap.fill(" ".join(PROSE), 60) + "\n\n\n") * 250
    file.write_bytes(encode(text))
    assert read_all(file, words=100) == split_text(text)


def test_a_bad_byte_spoils_one_sentence(file):
    file.write_bytes(b"Fine.\nAlso fine. A caf\xe9 opened. Fine again.\n")
    *first, skipped, last = read_all(file)
    assert texts(first) == ["Fine.", "Also fine."]
    assert re.search(r"in.txt:2: not UTF-8 .*--encoding", str(skipped.error))
    assert (skipped.text, texts([last])) == ("A caf\udce9 opened.\n", ["Fine again."])
    assert texts(read_all(file, encoding="latin-1"))[2] == "A café opened."


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("Cats" + " and\ndogs" * 2000 + " ran.\n", "sentence of more than 20 words"),
        ("é" * MAX_LINE_BYTES * 2 + "\n", "line longer than 1 MiB"),
    ],
    ids=["sentence", "line"],
)
def test_what_is_too_long_is_copied_in_pieces(file, bad, cause):
    file.write_text(f"Before.\n{bad}After.\n", encoding="utf-8")
    before, *pieces, after = read_all(file, max_words=20)
    assert f"in.txt:2: {cause}" in str(pieces[0].error)
    assert texts([before, after]) == ["Before.", "After."]
    assert after.line == 2 + bad.count("\n")
    assert len(pieces) > 1 and all(isinstance(piece, Skipped) for piece in pieces)
    assert "".join(piece.text for piece in pieces) == bad
    assert [piece.first for piece in pieces] == [True] + [False] * (len(pieces) - 1)
    assert [piece.last for piece in pieces] == [False] * (len(pieces) - 1) + [True]


def test_memory_does_not_grow_without_blank_lines(file):
    def peak(lines):
        file.write_text(f"Cats like {'z' * 200} today\n" * lines)
        tracemalloc.start()
        try:
            assert sum(map(len, rule_tokenizer("en").read_batches(file, words=100))) == lines
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < 1.5 * peak(1000)


@posix_only
def test_a_pipe_is_answered_before_it_closes(file):
    os.mkfifo(file)
    batches = rule_tokenizer("en").read_batches(file)
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(next, batches)
        with open(file, "wb", buffering=0) as pipe:
            pipe.write(b"A full line.\n")
            assert texts(answer.result(timeout=60)) == ["A full line."]
            pipe.write(b"A heading\n\n")
            assert texts(pool.submit(next, batches).result(timeout=60)) == ["A heading"]
    assert list(batches) == []
