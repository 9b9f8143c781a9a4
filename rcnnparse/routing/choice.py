"""Chooses one pipeline for a whole file, for a command that cannot mix languages."""

from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.reader import read
from rcnnparse.model.registry import model_for
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.routing.router import AUTO, Router
from rcnnparse.sentence import Sentence

_SAMPLE = 200  # sentences


def pipeline_for(
    model: str | None, path: Path, is_text: bool, warn: Callable[[str], object]
) -> Pipeline:
    """With no model named, a foreign file is refused. "auto" takes its main language's model."""
    router = Router.load(model)
    sample: list[Sentence] = []
    with suppress(InputError):  # what cannot be read is for the command itself to report
        if path.is_file():
            tokenizer = router.home.tokenizer if is_text else None
            items = chain.from_iterable(tokenizer.read_batches(path)) if tokenizer else read(path)
            sample += (item for item in islice(items, _SAMPLE) if isinstance(item, Sentence))
    if error := router.refusal(sample):
        raise error
    if model not in (None, AUTO):
        if warning := router.misfit(sample):
            warn(f"Warning: {warning}")
        return router.home
    main = router.main_language(sample)
    if others := ", ".join(sorted(set(router.languages_of(sample)) - {main})):
        warn(f"Warning: some sentences seem to be in {others}, but all get the model for {main}")
    return Pipeline.load(model_for(main)) if model else router.home
