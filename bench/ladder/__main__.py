"""Train the four rungs and print their test figures as a Markdown table."""

import random
from pathlib import Path

import click
import numpy as np
import torch

from rcnnparse.errors import InputError
from rcnnparse.pretrained.textfile import read_embeddings, reduce_width

from .batches import WIDTH, Vocabulary, batched
from .brackets import bracket_f1, read_brackets, right_branching
from .rungs import RUNGS, SHORT, accuracies, parse, short_f1, train

_EPOCHS = 7
_BEAMS = (1, 2, 4)
_PRETRAINED_SCALE = 0.3
# Beam search is cubic in a sentence's length. Dev and test keep every sentence.
_LONGEST_TRAINING_SENTENCE = 40


@click.command(help=__doc__)
@click.argument("treebank_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--embeddings", type=click.Path(path_type=Path), help="Pretrained word vectors.")
def main(treebank_folder: Path, embeddings: Path | None) -> None:
    torch.set_num_threads(1)
    try:
        _climb(treebank_folder, _read_vectors(embeddings) if embeddings else {})
    except InputError as error:
        raise click.ClickException(str(error)) from error


def _read_vectors(path: Path) -> dict[str, np.ndarray]:
    words, vectors = read_embeddings(path)
    return dict(zip(words, _PRETRAINED_SCALE * reduce_width(vectors, WIDTH), strict=True))


def _climb(folder: Path, vectors: dict[str, np.ndarray]) -> None:
    training, *held_out = (read_brackets(folder / f"{n}.conllu") for n in ("train", "dev", "test"))
    training = [item for item in training if len(item.tokens) <= _LONGEST_TRAINING_SENTENCE]
    vocabulary = Vocabulary(training, vectors)
    examples = [vocabulary.encode(item) for item in training]
    dev, test = (batched(list(map(vocabulary.encode, part)), random.Random(0)) for part in held_out)

    _row("Model", "Dev F1", "Test F1", f"Under {SHORT} words", "Tags", "Categories", "WSJ F1")
    _row(*["---"] * 7)
    dev_trees, test_trees = (
        ([item.merges for item in part], [right_branching(len(item.tokens)) for item in part])
        for part in held_out
    )
    scores = bracket_f1(*dev_trees), bracket_f1(*test_trees), short_f1(*test_trees)
    _row("Right-branching", *scores, "", "", "")
    for rung in RUNGS:
        network = train(rung, vocabulary, examples, _EPOCHS)
        beams = _BEAMS if rung.max_margin else (None,)
        dev_f1 = {beam: bracket_f1(*parse(network, dev, beam)) for beam in beams}
        beam = max(dev_f1, key=dev_f1.__getitem__)
        if beam:
            by_beam = ", ".join(f"{width}: {f1:.2f}" for width, f1 in dev_f1.items())
            click.echo(f"Dev F1 by beam: {by_beam}; testing with {beam}", err=True)
        trees = parse(network, test, beam)
        classes = accuracies(network, test) if rung.classifies else ("", "")
        _row(rung.name, dev_f1[beam], bracket_f1(*trees), short_f1(*trees), *classes, rung.wsj_f1)


def _row(*cells: str | float) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    click.echo(f"| {' | '.join(texts)} |")


if __name__ == "__main__":
    main()
