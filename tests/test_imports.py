"""Imports run one way. Those inside functions count, and so do those for type checking."""

import re
from pathlib import Path

import networkx
import pytest

PACKAGE = Path(__file__).parents[1] / "rcnnparse"
LOWER_FOLDERS = ("decoders", "rerank")
# Lowest first. Every folder and top-level module has its place, and imports nothing from above it.
LAYERS = (
    "arrays",
    *LOWER_FOLDERS,
    "errors limits extras streams devices personal",
    "sentence textfiles drawing lang",
    "text ud",
    "languages",  # their folders, which the rest reaches only through lang.loader
    "words",
    "tree",
    "formats",
    "morphology pretrained evaluation",
    "model matching",
    "parsing",
    "routing",
    "parser jobs training review serving",
    "comparison spacy_component",
    "rcnnparse",
    "cli __main__",
)

# A pattern serves Cython as well as Python.
_IMPORT = re.compile(
    r"^ *(?:from (rcnnparse[\w.]*) c?import (\([^)]*\)|.*)|c?import (rcnnparse[\w.]*))", re.M
)


def imported(source, modules):
    for parent, names, module in _IMPORT.findall(source):
        if module:
            yield module
        for name in re.findall(r"(\w+)(?: as \w+)?", names.partition("#")[0]):
            yield f"{parent}.{name}" if f"{parent}.{name}" in modules else parent


@pytest.fixture(scope="module")
def graph():
    if not PACKAGE.is_dir():
        pytest.skip("needs the source")
    sources = {}
    for folder in (PACKAGE, *(PACKAGE.parent / name for name in LOWER_FOLDERS)):
        for path in folder.rglob("*.p[yx]*"):
            if path.suffix in (".py", ".pyx", ".pxd"):
                parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
                name = ".".join(parts if folder == PACKAGE else ("rcnnparse", *parts))
                name = name.removesuffix(".__init__")
                sources[name] = sources.get(name, "") + path.read_text(encoding="utf-8")
    return networkx.DiGraph(
        (name, other)
        for name, source in sources.items()
        for other in imported(source, sources)
        if other != name
    )


def height(module):
    folder = module.removeprefix("rcnnparse.").partition(".")[0]
    if re.match(r"rcnnparse\.lang\.(?!codes|loader)", module):
        folder = "languages"
    return {name: n for n, layer in enumerate(LAYERS) for name in layer.split()}[folder]


def test_each_form_of_import_is_found():
    source = """
from rcnnparse.a cimport (
    b as c,
    D,
)
if TYPE_CHECKING:
    from rcnnparse.e import F

def g():
    import rcnnparse.h
"""
    found = list(imported(source, {"rcnnparse.a.b"}))
    assert found == ["rcnnparse.a.b", "rcnnparse.a", "rcnnparse.e", "rcnnparse.h"]


def test_no_layer_imports_anything_from_above(graph):
    steps = {(height(importer), height(module)) for importer, module in graph.edges}
    decoders, rerank, parsing, parser = map(height, ["decoders", "rerank", "parsing", "parser"])
    assert {(decoders,) * 2, (rerank, decoders), (parser, decoders), (parser, parsing)} <= steps
    assert [edge for edge in graph.edges if height(edge[0]) < height(edge[1])] == []


def test_no_modules_import_each_other(graph):
    circles = [part for part in networkx.strongly_connected_components(graph) if len(part) > 1]
    assert circles == []
