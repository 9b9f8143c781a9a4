"""What one run of `parse` does to its sentences, wherever that happens."""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from rcnnparse.errors import InputError
from rcnnparse.formats.reading.documents import DOCUMENT_FORMATS, Document, read_documents
from rcnnparse.formats.reading.folders import among_others, sent_id_in
from rcnnparse.formats.reading.reader import read_batches, rough_words
from rcnnparse.formats.reading.rows import Raw
from rcnnparse.formats.reading.wordlists import Lexicon
from rcnnparse.formats.writing.tables import TABLE_FORMATS
from rcnnparse.formats.writing.writer import format_skipped, format_tree
from rcnnparse.jobs.notes import Note, unknown_labels, unknown_tags
from rcnnparse.jobs.sources import Source, has_checked_graphs
from rcnnparse.lang.codes import language_code
from rcnnparse.model.file import ModelSource
from rcnnparse.parsing.batching import text_words
from rcnnparse.parsing.pipeline import Settings
from rcnnparse.parsing.request import Request
from rcnnparse.parsing.search.engine import GPU_BATCH_WORDS
from rcnnparse.routing.router import open_pipeline
from rcnnparse.sentence import Sentence, Skipped, excerpt
from rcnnparse.sentence.columns import changed
from rcnnparse.streams import batched
from rcnnparse.textfiles import Progress
from rcnnparse.tree import Tree

_FORMATS_WITH_CONFIDENCE = ("jsonl", "html", *TABLE_FORMATS)

Item = Raw | Sentence | Document | Skipped


class FilePart(NamedTuple):
    """Part of a file. Every file ends with an empty `last` part, which may hold an error."""

    number: int  # of its first sentence or document
    items: Sequence[Item]
    last: bool = False
    error: InputError | None = None
    keeps_graphs: bool = False  # whether some of the file's enhanced graphs may stay
    name: str | None = None  # of the file within its folder, if the input is one


class Output(NamedTuple):
    """A part's result. If there is an error, `data` is what came before it."""

    data: bytes
    skipped: list[str]  # why, for each sentence or document that was passed over
    notes: list[Note]
    lost_graphs: bool
    last: bool
    error: InputError | None


Runner = Callable[[Iterator[FilePart]], Generator[Output, None, None]]


@dataclass(frozen=True, repr=False)
class ParseJob:
    """All that decides the output for an input."""

    model: ModelSource  # with its bytes, even if it is bundled
    settings: Settings
    lexicon: Lexicon | str | None  # a path, until it has been read
    input_format: str | None
    encoding: str | None
    output_format: str
    text: bool
    text_field: str | None
    id_field: str | None
    meta: tuple[str, ...]  # the documents' fields that are kept
    joins_files: bool
    offsets: bool
    retag: bool
    keep_arcs: bool
    enhanced: bool
    nbest: int | None
    confidence: bool
    skip_bad: bool

    @property
    def has_documents(self) -> bool:
        return self.input_format in DOCUMENT_FORMATS


def item_words(item: Item) -> int:
    """Roughly, since it has not been read closely yet."""
    return text_words(item.text) if isinstance(item, Document) else rough_words(item)


# A sentence that is ready to parse, with the sent_id that it gets if it has none.
_Numbered = tuple[int | str, Request]


class BatchParser:
    """A job with its model loaded. It cuts files into parts and parses them, in any thread."""

    def __init__(self, job: ParseJob, only_reads: bool = False) -> None:
        """`only_reads` is for a cluster's client, which need not have the workers' GPU."""
        lacks_gpu = only_reads and job.settings["device"].startswith("cuda")
        settings = job.settings | ({"device": "cpu"} if lacks_gpu else {})
        self.pipeline = open_pipeline(job.model, settings, job.lexicon)
        self.job = replace(job, lexicon=self.pipeline.lexicon)
        self._requests = self.pipeline.requests
        self._tokenizer = self.pipeline.tokenizer if job.text else None
        words = GPU_BATCH_WORDS if lacks_gpu else self.pipeline.engine.batch_words
        self.batch_words = words // (1 + (job.nbest or 0) // 5)  # long lists make large outputs

    def parts(self, source: Source, progress: Progress) -> Iterator[FilePart]:
        """A regular file is always cut in the same places, which resuming relies on."""
        job, number = self.job, 1
        keeps_graphs = job.keep_arcs or (not job.text and has_checked_graphs(source, job.encoding))
        try:
            for items in self._read(source.path, progress):
                yield FilePart(number, items, keeps_graphs=keeps_graphs, name=source.name)
                number += sum(map(_ends_sentence, items))
        except InputError as error:
            yield FilePart(number, (), last=True, error=error)
        else:
            yield FilePart(number, (), last=True)

    def __call__(self, part: FilePart) -> Output:
        entries: list[_Numbered | Skipped] = []
        notes: list[Note] = []
        error, number = part.error, part.number
        for item in part.items:
            found = self._checked(item, number, part.name, notes)
            if not isinstance(found, Skipped):
                entries += found
            elif self.job.skip_bad:
                entries.append(self._marked(found, number, part.name))
            else:
                error = found.error
                break
            number += _ends_sentence(item)
        requests = [entry[1] for entry in entries if not isinstance(entry, Skipped)]
        sentences = [request.source for request in requests if request.source]
        if part.number == 1 and (refusal := self.pipeline.refusal(sentences)):
            return Output(b"", [], [], False, part.last, refusal)
        parsed = list(self.pipeline.parse_gathered(requests, self.job.nbest or 1))
        lists = iter(parsed)
        texts = [
            format_skipped(entry, self.job.output_format)
            if isinstance(entry, Skipped)
            else self._formatted(next(lists), *entry, part.keeps_graphs)
            for entry in entries
        ]
        return Output(
            "".join(texts).encode(),
            [str(entry.error) for entry in entries if isinstance(entry, Skipped) and entry.first],
            notes + self._notes(requests, [trees[0] for trees in parsed], part.number == 1),
            not (part.keeps_graphs or self.job.enhanced) and any(map(_lost_graph, requests)),
            part.last,
            error,
        )

    def _read(self, path: str, progress: Progress) -> Iterator[Sequence[Item]]:
        job = self.job
        if job.input_format in DOCUMENT_FORMATS:
            fields = job.text_field, job.id_field, job.meta
            records = read_documents(path, job.input_format, *fields, job.encoding, progress)
            return batched(records, item_words, self.batch_words)
        options: dict[str, Any] = {
            "encoding": job.encoding,
            "max_words": job.settings["max_words"],
            "words": self.batch_words,
            "progress": progress,
        }
        if self._tokenizer:
            return self._tokenizer.read_batches(path, html=job.input_format == "html", **options)
        return read_batches(path, format=job.input_format, **options)

    def _checked(
        self, item: Item, number: int, name: str | None, notes: list[Note]
    ) -> list[_Numbered] | Skipped:
        position = sent_id_in(name, number) if name else number
        if isinstance(item, Raw):
            try:
                if (sentence := item.parse()) is None:
                    return []
                return [(position, self._request(self._in_file(sentence, number, name)))]
            except InputError as error:
                return Skipped(InputError(*error.args), item.block.text)  # a copy holds no frames
        if isinstance(item, Sentence):  # from raw text, so it has no tags or arcs to refuse
            return [(position, self._requests.from_sentence(self._in_file(item, number, name)))]
        return self._split(item, name, notes) if isinstance(item, Document) else item

    def _in_file(self, sentence: Sentence, number: int, name: str | None) -> Sentence:
        """In a folder, the file's name is the id of a document that has none."""
        if name and not sentence.doc_id:
            sentence = changed(sentence, {"doc_id": name})
            sentence = sentence.starting_document() if number == 1 else sentence
        if name and self.job.joins_files:
            if sentence.further_names and self.job.output_format == "conllu":
                raise InputError(f"{sentence.place}: CoNLL-U Plus cannot be joined; name a folder")
            return among_others(sentence, name, number) if sentence.sent_id else sentence
        return sentence

    def _marked(self, skipped: Skipped, number: int, name: str | None) -> Skipped:
        """A file's document starts even if its first sentence is bad."""
        is_start = name and number == 1 and skipped.first and "newdoc" not in skipped.text
        if is_start and self.job.output_format == "conllu" and not self.job.has_documents:
            return skipped._replace(text=f"# newdoc id = {name}\n{skipped.text}")
        return skipped

    def _request(self, sentence: Sentence) -> Request:
        job = self.job
        request = self._requests.from_sentence(
            sentence, job.retag, job.keep_arcs, keep_checked=True
        )
        is_shown = job.output_format in _FORMATS_WITH_CONFIDENCE or self._writes_confidence(request)
        return request.doubting() if job.keep_arcs and is_shown else request

    def _writes_confidence(self, request: Request) -> bool:
        """Arcs that are kept keep a confidence too, though it is worked out anew."""
        job, source = self.job, request.source
        keeps = job.keep_arcs and job.output_format == "conllu"
        return job.confidence or bool(keeps and source and any(source.chances()[0]))

    def _split(
        self, document: Document, name: str | None, notes: list[Note]
    ) -> list[_Numbered] | Skipped:
        doc_id = document.id or f"{name + ':' if name else ''}{document.number}"
        place = f"{document.file}:{document.line}: document {excerpt(doc_id)}"
        if document.remark:
            notes.append(Note("fields", "", document.remark))
        try:
            sentences = self.pipeline.split(document.text, place)
        except InputError as error:
            text = document.text.rstrip("\r\n") + "\n"
            return Skipped(InputError(*error.args), text, doc_id=doc_id)
        if not sentences:
            notes.append(Note("empty", place, f"{place} has no words"))
        origin = {"file": document.file, "line": document.line}
        origin |= {"doc_id": doc_id, "meta": document.meta}
        # Not the document's id, which may be repeated, or hold what a sent_id may not.
        prefix = sent_id_in(name, document.number) if name else document.number
        numbered: list[_Numbered] = []
        for number, sentence in enumerate(sentences, 1):
            placed = changed(sentence, origin)
            placed = placed.starting_document() if number == 1 else placed
            numbered.append((f"{prefix}-{number}", self._requests.from_sentence(placed)))
        return numbered

    def _formatted(
        self, trees: list[Tree], number: int | str, request: Request, keeps_graphs: bool
    ) -> str:
        job, text = self.job, ""
        # A valid file has an enhanced graph in every sentence, or in none.
        needs_graph = job.enhanced or (keeps_graphs and _had_graph(request))
        for rank, tree in enumerate(trees, 1):
            text += format_tree(
                self._with_graph(tree) if needs_graph and not tree.sentence.deps else tree,
                job.output_format,
                number=number,
                rank=rank if job.nbest else None,
                confidence=self._writes_confidence(request),
                offsets=job.offsets,
                given_arcs=bool(request.doubted_arcs),
                fields=job.meta,
            )
        return text

    def _with_graph(self, tree: Tree) -> Tree:
        from rcnnparse.ud.enhanced.rules import enhanced_cells

        graph = {"deps": enhanced_cells(tree.sentence, tree.markers), "empty_nodes": ()}
        return tree.with_sentence(changed(tree.sentence, graph))

    def _notes(self, requests: list[Request], trees: list[Tree], is_first: bool) -> list[Note]:
        model, job = self.pipeline.model, self.job
        notes, home = [], model.language and language_code(model.language)
        if text := self.pipeline.warning(trees, opening=trees if is_first else ()):
            notes.append(Note("language", "", text))
        has_fields = any(name not in job.meta for t in trees for name, _ in t.sentence.meta)
        if has_fields and job.output_format in TABLE_FORMATS:
            notes.append(Note("meta", "", "a table lacks the fields of a pipe; name a file"))
        requests = [r for r, t in zip(requests, trees, strict=True) if t.language == home]
        if not job.text and not job.retag:
            notes += unknown_tags(requests, model.inventory)
        if job.keep_arcs:
            notes += unknown_labels(requests, model.inventory)
        return notes


def _had_graph(request: Request) -> bool:
    return request.source is not None and request.source.has_enhanced


def _lost_graph(request: Request) -> bool:
    return _had_graph(request) and len(request.arcs) < len(request.tokens)


def _ends_sentence(item: Item) -> bool:
    return not isinstance(item, Skipped) or item.last
