"""Have a model with a pretrained encoder parse tokenised text, for a smaller one to learn from.

    python recipes/teach.py TEACHER TEXT.txt OUTPUT.conllu

The trees are model-labelled. This is `Parser.parse_many` in in-beam mode, except that the encoder
runs as it does for training, in bfloat16 where that is faster.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from rcnnparse import Tree, write
from rcnnparse.limits import MAX_WORDS
from rcnnparse.model.file import load_model
from rcnnparse.model.inventory import batch_of
from rcnnparse.model.search import choose_search
from rcnnparse.parsing.engine import Engine
from rcnnparse.parsing.request import RequestMaker
from rcnnparse.pretrained.transformer import TransformerVectors
from rcnnparse.pretrained.vectors import EncoderVectors

BATCH = 1000


def taught(teacher: str, sentences: list[list[str]]) -> Iterator[Tree]:
    model = load_model(teacher)
    if not isinstance(model.vectors, EncoderVectors):
        raise click.UsageError(f"{teacher} has no pretrained encoder")
    encoder, engine = TransformerVectors(model.vectors.name), Engine(model, uses_network=False)
    search = choose_search(model.searches, "in-beam", beam=16)
    maker = RequestMaker(model.inventory, MAX_WORDS)
    for start in range(0, len(sentences), BATCH):
        part = sentences[start : start + BATCH]
        with tempfile.TemporaryDirectory() as folder:
            vectors = model.vectors.standardised(encoder.cached(part, folder))
        no_tags = [0] * len(vectors)
        encoded = engine.encode_batch(batch_of(part, no_tags, no_tags, None, vectors), search.mode)
        requests = [maker.from_tokens(tokens) for tokens in part]
        for trees in engine.trees(requests, encoded, engine.candidates(encoded, search), search):
            yield trees[0]


@click.command()
@click.argument("teacher")
@click.argument("text", type=click.Path(exists=True, path_type=Path))
@click.argument("output", type=click.Path())
def main(teacher: str, text: Path, output: str) -> None:
    sentences = [line.split() for line in text.read_text("utf-8").splitlines()]
    write(taught(teacher, [tokens for tokens in sentences if tokens]), output)


if __name__ == "__main__":
    main()
