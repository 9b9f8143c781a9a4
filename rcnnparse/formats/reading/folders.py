"""A folder's files, and the ids that keep their documents and sentences apart."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import quote

from rcnnparse.errors import InputError
from rcnnparse.sentence import Sentence
from rcnnparse.sentence.columns import changed

# A sent_id that only counts within its file: "7", "s7", "12-3", or with a rank "7-r2".
_POSITION = re.compile(r"s?[0-9]+(?:-r?[0-9]+){0,2}")


def files_in(
    folder: Path,
    is_left_out: Callable[[Path], bool] = lambda _: False,
    unreadable: list[InputError] | None = None,
    above: frozenset[str] = frozenset(),
) -> Iterator[Path]:
    """The files at any depth, but for hidden ones. Links are followed, though not in a circle.

    A subfolder that cannot be read is added to `unreadable`, if that is given.
    """
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        fault = InputError(f"{folder}: cannot read: {error.strerror}")
        if unreadable is None or not above:
            raise fault from None
        unreadable.append(fault)
        return
    above |= {os.path.realpath(folder)}
    for path in paths:
        if os.path.isdir(path):
            if os.path.realpath(path) not in above and not is_left_out(path):
                yield from files_in(path, is_left_out, unreadable, above)
        # What cannot be looked at, such as a broken link, is worth an error.
        elif (os.path.isfile(path) or not os.path.exists(path)) and not is_left_out(path):
            yield path


def name_in(folder: Path, file: Path) -> str:
    """The relative path, as one line of text that is the same on any system."""
    name = os.fsencode(file.relative_to(folder).as_posix()).decode(errors="backslashreplace")
    return re.sub(r"[^\S ]", lambda match: quote(match[0]), name)


def sent_id_in(name: str, position: int | str) -> str:
    """Such as "news:a.txt:7". CoNLL-U allows no space in a sent_id, and reserves the slash."""
    escaped = re.sub(r"[\s:%]", lambda match: quote(match[0]), name)
    return f"{escaped.replace('/', ':')}:{position}"


def among_others(sentence: Sentence, name: str, position: int | str) -> Sentence:
    """With ids that stay its own when the file `name` is joined to other files."""
    if _POSITION.fullmatch(sent_id := sentence.sent_id or str(position)):
        sentence = sentence.with_comment("sent_id", sent_id_in(name, sent_id))
    return sentence if sentence.doc_id else changed(sentence, {"doc_id": name})
