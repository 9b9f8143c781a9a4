"""Score parsing from raw text: a treebank's paragraphs in, the official scorer's F1 out.

python -m bench.raw_text TREEBANK_FOLDER [--split dev|test] [--model M | --tokenizer-only]
"""

import argparse
import math
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from udtools import udeval

import rcnnparse
from rcnnparse.sentence import Sentence
from rcnnparse.training.tokenizer.corpus import Spacing, Written, passage_of, passages
from rcnnparse.training.tokenizer.learning import train_tokenizer
from rcnnparse.tree import Tree

SPLITTING = ("Tokens", "Words", "Sentences")
PARSING = ("UPOS", "UFeats", "Lemmas", "UAS", "LAS")


def paragraphs(gold: Path, as_marked: bool = True) -> list[str]:
    """The treebank's paragraphs, or its whole text if it marks none.

    Sentences are joined by a space, except where a script without spaces has none. Unless they
    are wanted `as_marked`, paragraphs that end in a final mark are run together too.
    """
    sentences = [Written.of(sentence) for sentence in rcnnparse.read(gold)]
    spacing = Spacing.of(sentences)
    if spacing.is_unspaced_script:
        sentences = [spacing.as_read(sentence) for sentence in sentences]
    else:
        sentences = [sentence.with_end(spaced=True) for sentence in sentences]
    return [passage.text for passage in passages(sentences, as_marked=as_marked)]


def pairs_split(gold: Path, split: Callable[[str], Sequence[object]]) -> float:
    """The share of neighbours, the first with a final mark, that one line gives back as two."""
    sentences = [Written.of(sentence) for sentence in rcnnparse.read(gold)]
    spaced = not Spacing.of(sentences).is_unspaced_script
    lines = [
        passage_of([first.with_end(spaced), second]).text
        for first, second in pairwise(sentences)
        if first.ends_in_mark
    ]
    return fmean(len(split(line)) == 2 for line in lines) if lines else math.nan


def trained_splitter(data: Path, language: str | None) -> Callable[[str], list[Sentence]]:
    train = list(rcnnparse.read(data / "train.conllu"))
    dev = list(rcnnparse.read(data / "dev.conllu")) if (data / "dev.conllu").exists() else []
    start = time.process_time()
    tokenizer, _ = train_tokenizer(train, dev, language, seed=1)
    if tokenizer is None:
        raise SystemExit(f"{data} does not tell how its text was spaced")
    size = sum(tensor.nbytes for tensor in tokenizer.tensors.values())
    print(f"{tokenizer.description}: {time.process_time() - start:.1f} s, {size // 1000} KB")
    return tokenizer.split


def unparsed(sentence: Sentence) -> Tree:
    """A stand-in tree, since the scorer reads no file without one."""
    return Tree(replace(sentence, head_cells=tuple(map(str, range(len(sentence))))))


def main() -> None:
    options = argparse.ArgumentParser(description="Score parsing from raw text with udeval.")
    options.add_argument("data", type=Path, help="a folder with dev.conllu and test.conllu")
    options.add_argument("--split", choices=("dev", "test"), default="dev")
    source = options.add_mutually_exclusive_group()
    source.add_argument("--model", default="en")
    source.add_argument(
        "--tokenizer-only", action="store_true", help="train one on train.conllu, and score it"
    )
    options.add_argument("--language", help="for --tokenizer-only")
    options.add_argument("--running", action="store_true", help="run the paragraphs together")
    arguments = options.parse_args()

    gold = arguments.data / f"{arguments.split}.conllu"
    texts = paragraphs(gold, as_marked=not arguments.running)
    run: Callable[[str], Sequence[Sentence | Tree]]
    if arguments.tokenizer_only:
        run = trained_splitter(arguments.data, arguments.language)
    else:
        run = rcnnparse.Parser.load(arguments.model).parse_text
    run(texts[0][:100])  # loads what waits for first use
    start = time.process_time()
    found = [item for text in texts for item in run(text)]
    seconds = time.process_time() - start
    trees = [unparsed(item) if isinstance(item, Sentence) else item for item in found]
    with tempfile.TemporaryDirectory() as folder:
        system = Path(folder, "system.conllu")
        rcnnparse.write(trees, system)
        scores = udeval.evaluate(
            udeval.load_conllu_file(str(gold)), udeval.load_conllu_file(str(system))
        )
    for metric in SPLITTING if arguments.tokenizer_only else SPLITTING + PARSING:
        print(f"{metric:<10}{100 * scores[metric].f1:6.2f}")
    print(f"{'Pairs':<10}{100 * pairs_split(gold, run):6.2f}")
    print(f"{'µs a word':<10}{1e6 * seconds / sum(len(tree.tokens) for tree in trees):6.2f}")


if __name__ == "__main__":
    main()
