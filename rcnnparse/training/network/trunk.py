"""The network that all the languages share, and how each one's own network is cut from it.

A treebank adds its own biases to four layers. A class, be it a relation, a FEATS cell or a lemma
rule, is the sum of named parts, and languages share the parts that they have in common.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rcnnparse.arrays import SCALES, Array, Tensors, quantised, restored
from rcnnparse.model.inventory import Relation
from rcnnparse.model.model import Model
from rcnnparse.morphology.analyser import LemmaRule
from rcnnparse.rerank.networks import ContextNetwork, Network
from rcnnparse.rerank.twins.context import ContextTwin, Sizes, new_context_network
from rcnnparse.training.components.morphology_classes import OutputClasses
from rcnnparse.training.data.examples import Examples
from rcnnparse.training.data.inventories import kin_of
from rcnnparse.training.data.language import Language
from rcnnparse.training.network.resizing import grown_context_network
from rcnnparse.ud.guidelines import relation_of

OUTPUT_WIDTHS = {"feats": 96, "lemma": 48}
MOST_PARTS = 20_000  # of each output, so that a step's time has a bound
_BIASED = "vectors", "hidden", "output", "label"
_OWN = "own_"  # before a layer's name: its table of biases, whose row 0 is none


def parts_of_relation(relation: Relation) -> list[Hashable]:
    label, above = relation
    own: list[Hashable] = [("main", relation_of(label)), ("label", label)]
    return [*own, "lifted", ("under", relation_of(above)), tuple(relation)] if above else own


def parts_of_cell(cell: str) -> list[Hashable]:
    return [(cell,), *cell.split("|")]


def parts_of_rule(rule: LemmaRule) -> list[Hashable]:
    cut_start, add_start, cut_end, add_end, case = rule
    return [rule[:4], ("start", cut_start, add_start), ("cut", cut_end), ("add", add_end), case]


_SPLITS: dict[str, Any] = {
    "label": parts_of_relation,
    "feats": parts_of_cell,
    "lemma": parts_of_rule,
}


class SharedParts:
    """For each kind of class, its parts' numbers, from 1. A part that is too rare has 0."""

    def __init__(self, uses: Mapping[str, Counter[Any]]) -> None:
        """`uses` counts the words of each class."""
        self.numbers: dict[str, dict[Hashable, int]] = {}
        for name, split in _SPLITS.items():
            counts: Counter[Hashable] = Counter()
            for each, count in uses[name].items():
                counts.update(dict.fromkeys(split(each), count))
            kept = (part for part, count in counts.most_common(MOST_PARTS) if count > 1)
            self.numbers[name] = {part: number for number, part in enumerate(kept, 1)}

    def members(self, name: str, classes: Iterable[Any]) -> Array:
        """[classes, parts], padded with 0."""
        numbers = self.numbers[name]
        rows = [[numbers.get(part, 0) for part in _SPLITS[name](each)] for each in classes]
        width = max(map(len, rows))
        return np.array([row + [0] * (width - len(row)) for row in rows], np.int32)

    def label_matrix(self, relations: Sequence[Relation]) -> Array:
        """[parts, relations], which turns the scores of the one into those of the other."""
        matrix = np.zeros((len(self.numbers["label"]) + 1, len(relations)), np.float32)
        matrix[self.members("label", relations).T, range(len(relations))] = 1
        matrix[0] = 0
        return matrix

    def fitted(self, name: str, known: Sequence[tuple[Sequence[Any], Array]]) -> Array:
        """The parts' vectors whose sums come nearest to the `known` classes' vectors."""
        members = torch.tensor(self.members(name, [c for classes, _ in known for c in classes]))
        wanted = torch.tensor(np.concatenate([vectors for _, vectors in known]))
        table = torch.zeros(len(self.numbers[name]) + 1, wanted.shape[1], requires_grad=True)
        solver = torch.optim.LBFGS(
            [table], max_iter=100, history_size=10, line_search_fn="strong_wolfe"
        )

        def error() -> Tensor:
            solver.zero_grad()
            found = functional.embedding_bag(members, table, mode="sum", padding_idx=0)
            (loss := (found - wanted).square().sum()).backward()
            return loss

        solver.step(error)
        return table.detach().numpy()


@dataclass(frozen=True)
class Branch:
    """What the network learns of one language."""

    examples: Examples
    bias_rows: Array  # [sentences, 2]: the language's, and a further treebank's or else 0
    label_matrix: Array
    kin: Array
    members: Tensors  # the shared parts of each output's classes


class Trunk:
    """Numbers the parts and the biases that some languages need."""

    def __init__(self, languages: Sequence[Language]) -> None:
        self.tagset, self.row_count = languages[0].tagset, 1
        found = list(map(_examples_and_classes, languages))
        uses: defaultdict[str, Counter[Any]] = defaultdict(Counter)
        for language, (examples, classes) in zip(languages, found, strict=True):
            named = {"label": language.inventory.relations, **classes}
            for name, each in named.items():
                numbers = examples.classes if name == "label" else examples.outputs[name]
                counts = np.bincount(numbers[numbers >= 0], minlength=len(each))
                # What a starting model knows is kept, however rare it is now.
                uses[name].update(dict(zip(each, counts + 2 * bool(language.start), strict=True)))
        self.parts = parts = SharedParts(uses)
        members = [{name: parts.members(name, own[name]) for name in own} for _, own in found]
        width = max((array.shape[1] for own in members for array in own.values()), default=0)
        self.branches: dict[Language, Branch] = {}
        for language, (examples, _), own in zip(languages, found, members, strict=True):
            first, sizes = self.row_count, [len(each.trees) for each in language.treebanks]
            rows = [(first, place and first + place) for place in range(len(sizes))]
            # Silver trees, which come last, follow the first treebank.
            rows_of = np.repeat([*rows, rows[0]], [*sizes, examples.batch.size], axis=0)
            self.row_count += len(sizes)
            self.branches[language] = Branch(
                examples, rows_of[: examples.batch.size],
                parts.label_matrix(language.inventory.relations), kin_of(language.inventory),
                {name: np.pad(a, [(0, 0), (0, width - a.shape[1])]) for name, a in own.items()},
            )  # fmt: skip

    def first_network(
        self, sizes: Sizes, keys: Array, vector_width: int, rng: np.random.Generator
    ) -> ContextNetwork:
        """A context network whose labels are the relations' parts, with tables of biases."""
        counts = {name: len(numbers) for name, numbers in self.parts.numbers.items()}
        members = {name: np.array([[counts[name]]], np.int32) for name in OUTPUT_WIDTHS}
        network = new_context_network(
            sizes, keys, self.tagset, counts["label"] + 1, vector_width, rng, members, OUTPUT_WIDTHS
        )
        tensors = dict(network.tensors)
        starts = {b.bias_rows[0, 0]: each.start for each, b in self.branches.items() if each.start}
        own = self._restore(tensors, starts, keys, rng) if starts else {}
        for name in _BIASED:
            tensors[_OWN + name] = np.zeros((self.row_count, len(tensors[name + "_bias"])), "f4")
            for row, biases in own.items():
                tensors[_OWN + name][row] = biases[name] - tensors[name + "_bias"]
        return ContextNetwork(tensors)

    def _restore(
        self, tensors: dict[str, Array], starts: Mapping[int, Model], keys: Array,
        rng: np.random.Generator,
    ) -> dict[int, Tensors]:  # fmt: skip
        """Undoes `network_of`: puts the layers of a joint model's languages in `tensors`, and
        returns each one's biases."""
        biases: dict[int, Tensors] = {}
        known: defaultdict[str, list[Any]] = defaultdict(list)
        for row, start in sorted(starts.items(), key=lambda pair: len(pair[1].morphology.classes)):
            old, relations = start.network, start.inventory.relations
            assert isinstance(old, ContextNetwork)
            members = {
                n: old.tensors.get(n + "_members", np.ones((1, 1), "i4")) for n in OUTPUT_WIDTHS
            }
            grown = grown_context_network(
                old, keys, start.tagset, self.tagset, len(relations), members, OUTPUT_WIDTHS, rng
            ).tensors
            own = {name: grown[name + "_bias"] for name in _BIASED}
            matrix = self.parts.label_matrix(relations)
            biases[row] = own | {"label": np.linalg.lstsq(matrix.T, own["label"], None)[0]}
            known["label"].append((relations, grown["label_weights"].T))
            for name, vectors in old.class_vectors.items():
                known[name].append((start.morphology.classes[name][: len(vectors)], vectors))
        # The last language has the most outputs.
        tensors |= {name: a for name, a in grown.items() if not name.startswith(tuple(_SPLITS))}
        tensors["label_weights"] = self.parts.fitted("label", known.pop("label")).T.copy()
        tensors |= {name + "_parts": self.parts.fitted(name, each) for name, each in known.items()}
        return biases

    def network_of(self, trunk: Network, language: Language) -> ContextNetwork:
        """Its large layers are the trunk's very arrays."""
        branch, classes = self.branches[language], language.outputs.classes
        members = language.outputs.members()  # as a model of one language numbers them
        tensors = {name: a for name, a in trunk.tensors.items() if not name.startswith(_OWN)}
        for name in _BIASED:
            own = trunk.tensors[_OWN + name][branch.bias_rows[0, 0]]
            tensors[name + "_bias"] = tensors[name + "_bias"] + own
        tensors["label_bias"] = tensors["label_bias"] @ branch.label_matrix
        tensors["label_weights"] = (tensors["label_weights"] @ branch.label_matrix).astype("f2")
        for name in OUTPUT_WIDTHS:
            if name in classes:
                shared = restored(trunk.tensors, name + "_parts")
                theirs = self.parts.members(name, classes[name])
                table = _own_parts(shared, theirs, members[name], name)
                tensors |= quantised(name + "_parts", table) | {name + "_members": members[name]}
            else:
                tensors = _without_output(tensors, name)
        return ContextNetwork(tensors)


class TrunkTwin(ContextTwin):
    bias_rows: Tensor  # [words, 2], for the batch in hand: of the language, and of the treebank

    def own_bias(self, layer: str) -> Tensor:
        table = self.weights[_OWN + layer]
        return functional.embedding_bag(self.bias_rows, table, mode="sum", padding_idx=0)

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return super()._linear(name, x) + self.own_bias(name)


def _examples_and_classes(language: Language) -> tuple[Examples, Mapping[str, Sequence[Any]]]:
    """The network is told the treebank, so it can learn features and lemmas in any conventions."""
    examples, outputs = language.network_examples, language.outputs
    numbers, words = dict(examples.outputs), examples.batch.word_count
    if len(language.treebanks) > 1:
        groups = [[tree.sentence for tree in each.trees] for each in language.treebanks]
        outputs = OutputClasses([sentence for group in groups for sentence in group])
        groups.append(language.network_sentences[len(language.train) :])
        found = [outputs.numbers(group) for group in groups if group]
        numbers = {n: np.concatenate([each[n] for each in found])[:words] for n in outputs.classes}
    unknown = np.full(words, -1, np.int32)
    numbers = {name: numbers.get(name, unknown) for name in OUTPUT_WIDTHS}
    return replace(examples, outputs=numbers), outputs.classes


def _own_parts(shared: Array, theirs: Array, ours: Array, name: str) -> Array:
    """A cell's parts are the same in both. A rule's edit stands for all its parts but the case."""
    table = np.zeros((ours.max() + 1, shared.shape[1]), np.float32)
    vectors = shared[theirs]
    if name == "lemma":
        vectors = np.stack([vectors[:, :-1].sum(1), vectors[:, -1]], axis=1)
    table[ours] = vectors
    return table


def _without_output(tensors: dict[str, Array], name: str) -> dict[str, Array]:
    part = ContextNetwork(tensors).layout[name]
    by_column = "output", "output" + SCALES, "output_bias", "root"
    kept = {key: array for key, array in tensors.items() if not key.startswith(name + "_")}
    return kept | {key: np.delete(tensors[key], part, axis=0) for key in by_column}
