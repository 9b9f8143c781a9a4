"""Time each fast model from raw text beside spaCy's own for its language, and its start.

FOLDERS are treebanks with a test.conllu, each named by its language, as in de or pt_bosque.
spaCy runs without its entities. `bench.languages --model '{}'` gives the accuracy.
"""

from pathlib import Path

import click
import spacy
from thinc.api import NumpyOps, set_current_ops

import rcnnparse
from rcnnparse.rerank import kernels

from .cold_start import CHECKOUT, our_cold_start
from .harness import benchmark, cpu_race, kernel_option, machine, print_table
from .raw_text import paragraphs
from .systems import SPACY_BATCH, blis_kernel

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_PARAGRAPH = 1000  # characters; a treebank that marks no paragraphs would be one huge text


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, type=_FOLDER)
@click.option("--peers", type=_FOLDER, required=True, help="Holds de_core_news_md and so on.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True)
@kernel_option
@benchmark
def main(folders: tuple[Path, ...], peers: Path, rounds: int, kernel: str) -> None:
    kernels.use_instruction_set(kernel)
    products = f"BLIS's {blis_kernel()} kernel"
    if "generic" in products:  # which is so slow that it would flatter us
        set_current_ops(NumpyOps(use_blis=False))
        products = "NumPy's BLAS"
    print_table(
        f"One thread of {machine()}. spaCy {spacy.__version__} multiplies by {products}.",
        ["Model", "Words/s", "spaCy's", "× spaCy", "First parse, s", "MB"],
        [_row(folder, peers, rounds) for folder in folders],
    )


def _row(folder: Path, peers: Path, rounds: int) -> list[str]:
    code = folder.name.partition("_")[0]
    texts = [piece for text in paragraphs(folder / "test.conllu") for piece in _pieces(text)]
    parser = rcnnparse.Parser.load(code)
    runs = {"ours": lambda: sum(len(tree) for own in parser.parse_texts(texts) for tree in own)}
    for config in list(peers.glob(f"{code}_*/**/config.cfg"))[:1]:
        nlp = spacy.load(config.parent, exclude=["ner"])
        runs["spaCy"] = lambda nlp=nlp: sum(map(len, nlp.pipe(texts, batch_size=SPACY_BATCH)))  # type: ignore[misc]
    timed = cpu_race(runs, rounds)
    (seconds, words), peer = timed["ours"], timed.get("spaCy")
    theirs = [f"{words / peer.seconds:,.0f}", f"{peer.seconds / seconds:.1f}"] if peer else ["", ""]
    first_words = " ".join(texts[0].split()[:8])
    start, megabytes = min(our_cold_start(code, CHECKOUT, first_words) for _ in range(rounds))
    return [f"`{code}`", f"{words / seconds:,.0f}", *theirs, f"{start:.2f}", f"{megabytes:.0f}"]


def _pieces(text: str) -> list[str]:
    """Cut after a full stop."""
    pieces = []
    while (end := text.find(". ", _PARAGRAPH)) > 0:
        pieces.append(text[: end + 1])
        text = text[end + 2 :]
    return [*pieces, text]


if __name__ == "__main__":
    main()
