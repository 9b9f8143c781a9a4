"""Finds the manifest's treebanks in a folder, and writes each as `train` takes it."""

import re
from pathlib import Path

from recipes.manifest import check_digest, manifest
from recipes.steps.conventions import updated

_SENTENCE_ID = re.compile(r"^# sent_id = (.*)$", re.M)
_XPOS = re.compile(r"^(\d+(?:\t[^\t\n]*){3}\t)[^\t\n]*", re.M)


def sources(key: str, split: str, root: Path) -> list[Path]:
    """The files of one treebank's "train" or "dev" split, if `root` has it."""
    return _official(key, split, root) or [
        path
        for folder in manifest()["treebanks"][key]["folders"]
        if (path := root / folder / f"{split}.conllu").is_file()
    ]


def write(keys: list[str], split: str, root: Path, has_xpos: bool, output: Path) -> None:
    """The treebanks in one file, which gives them one set of conventions."""
    texts = {key: text_of(key, split, root) for key in keys}
    for key, text in texts.items():
        if split == "train":
            check_digest("treebanks", key, text.encode())
        if text and (language := manifest()["treebanks"][key].get("updated_as")):
            texts[key] = updated(language, text)
    whole = "".join(texts.values())
    output.write_text(whole if has_xpos else _XPOS.sub(r"\1_", whole), "utf-8", newline="\n")


def text_of(key: str, split: str, root: Path) -> str:
    entry = manifest()["treebanks"][key]
    wanted = re.compile("" if _official(key, split, root) else entry.get("ids", ""))
    text = "".join(
        f"{sentence}\n\n"
        for path in sources(key, split, root)
        for sentence in path.read_text("utf-8").strip("\n").split("\n\n")
        if wanted.match(found[1] if (found := _SENTENCE_ID.search(sentence)) else "")
    )
    for old, new in entry.get("renamed", {}).items():
        text = text.replace(old, new)
    return text


def _official(key: str, split: str, root: Path) -> list[Path]:
    """As in a release of UD, where a treebank such as PUD has only a test file to learn from."""
    if not manifest()["treebanks"][key].get("official", True):
        return []
    name = re.sub(r"-[a-z]+", "", key)  # UD's ids do not name the script
    found = sorted(root.glob(f"*/{name}-ud-{split}*.conllu"))
    return found or (sorted(root.glob(f"*/{name}-ud-test.conllu")) if split == "train" else [])
