"""Make word vectors for a language by running its commonest words, each alone, through XLM-R.

    python recipes/make_isolated_vectors.py LANGUAGE OUTPUT --words N

The encoder is xlm-roberta-base (MIT), and the words are wordfreq's (CC BY-SA 4.0); no treebank is
read. OUTPUT is a word2vec text file for `rcnnparse train --embeddings`. It needs the `transformers`
extra and `pip install wordfreq`.
"""

import string
from pathlib import Path

import click
import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from wordfreq import top_n_list

from rcnnparse.pretrained.subwords import LAYER_GROUPS
from rcnnparse.pretrained.textfile import reduce_width, write_embeddings
from rcnnparse.pretrained.transformer import TransformerVectors

ENCODER = "FacebookAI/xlm-roberta-base"
LAYERS = 3  # enough to join a word's pieces
WIDTH = 300
MARKS = [*string.punctuation, *"«»–—…·", "...", "--"]


def usual_spelling(word: str, tokenizer: Tokenizer) -> str:
    """The list is in lower case. A name has fewer pieces with its capital."""
    spellings = word, word.capitalize(), word.upper()
    return min(spellings, key=lambda spelling: len(tokenizer.encode(spelling)))


@click.command(help=__doc__)
@click.argument("language")
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--words", "count", type=click.IntRange(1), required=True)
def main(language: str, output: Path, count: int) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER, "tokenizer.json"))
    words = list(dict.fromkeys([*MARKS, *top_n_list(language, count)]))
    encoder = TransformerVectors(ENCODER, layers=LAYERS)
    groups = encoder([[usual_spelling(word, tokenizer)] for word in words])
    vectors = np.mean(np.split(groups, LAYER_GROUPS, axis=1), axis=0)
    # A few of the encoder's dimensions are huge, and say little.
    write_embeddings(output, words, reduce_width(vectors / vectors.std(axis=0), WIDTH))


if __name__ == "__main__":
    main()
