"""The calls that the page can make. Their arguments and results are JSON."""

from collections.abc import Sequence
from typing import Any

from rcnnparse.drawing.svg import DOUBTFUL, draw, is_right_to_left, shown_tags
from rcnnparse.review.document import Record
from rcnnparse.review.editing import side_effects
from rcnnparse.review.editing.corrector import Edit
from rcnnparse.review.fields import ARC, column, heads_of
from rcnnparse.review.session import Change, Session
from rcnnparse.review.web.search import Terms, search_for
from rcnnparse.sentence import ACCEPTED, EDITED, PINS, Sentence, is_spaced

Json = dict[str, Any]

_ROW_LETTERS, _LETTERS_BEFORE_HIT = 160, 14
_STATUSES = {"open": ("", EDITED), EDITED: (EDITED,), ACCEPTED: (ACCEPTED,)}


class TakenOver(Exception):
    """A later tab has started."""


class Outdated(Exception):
    """The page has not seen the last change, because the reply to it was lost."""


class Api:
    """It answers only a tab that has seen the latest revision. Each new tab starts a revision."""

    def __init__(self, session: Session) -> None:
        self.session, self._started_at = session, 0

    def answer(self, name: str, revision: int = 0, **arguments: Any) -> Any:
        if name == "start":
            return self.start()
        if revision < self._started_at:
            raise TakenOver("Another tab has taken over this review.")
        if revision != self.session.revision:
            raise Outdated("Your last change had been saved. This is the sentence as it stands.")
        return getattr(self, name)(**arguments)

    def start(self) -> Json:
        self.session.revision += 1
        self._started_at = self.session.revision
        scheme = self.session.corrector.scheme
        return {
            "revision": self.session.revision,
            "file": self.session.document.path.name.encode(errors="replace").decode(),
            "choices": {**scheme.choices, "feats": scheme.features},
            "progress": self._progress(),
        }

    def status(self) -> Json:
        self.session.watch()
        return self._progress()

    def keys(self, query: str = "", order: str = "file", show: str = "") -> Json:
        session, document = self.session, self.session.document
        records = [each for each in document.records if not show or each.status in _STATUSES[show]]
        if query:
            search = search_for(query)
            records = search.filtered(records, document)
            if not records and isinstance(search, Terms):
                search.check_names(session.corrector.scheme.features.values())
        keys = [record.key for record in records]
        return {
            "keys": session.by_doubt(keys) if order == "doubt" else keys,
            "isProvisional": bool(session.unweighed),
        }

    def rows(self, keys: list[int], query: str = "") -> list[Json]:
        document, records = self.session.document, list(map(self.session.find, keys))
        sentences = list(map(document.sentence, records))
        found = search_for(query).words_in(sentences)
        return [
            {
                "key": record.key,
                "place": document.places[record.key],
                "text": _around_hit(shown, found.get(index, ())),
                "rightToLeft": is_right_to_left(shown.tokens),
                "status": record.status,
                "rank": record.rank,
            }
            for index, (record, shown) in enumerate(zip(records, sentences, strict=True))
        ]

    def sentence(
        self,
        key: int | None = None,
        place: int = 1,
        width: int | None = None,
        query: str = "",
        keep_on_top: bool = False,
    ) -> Json:
        record = self.session.find(key, place)
        if keep_on_top:
            self.session.keep_on_top(record)
        return self._shown(record, width, query, {})

    def heads(self, key: int, word: int) -> list[tuple[int, float]]:
        """Likeliest first. The present head keeps its confidence, and the others share the rest."""
        assessment = self.session.assessment(self.session.find(key))
        shown, own, chances = assessment.sentence, assessment.of_heads[word - 1], {}
        weights = self.session.corrector.reparser.head_weights(shown, assessment.held, word)
        if own is not None and "head" not in shown.checked()[word - 1]:
            chances[head := int(shown.head_cells[word - 1])] = own
            weights.pop(head, None)
        rest, total = 1 - sum(chances.values()), sum(weights.values())
        chances.update((head, rest * weight / total) for head, weight in weights.items())
        return sorted(chances.items(), key=lambda item: -item[1])

    def trees(self, key: int, width: int | None = None) -> list[Json]:
        """Other trees, as choices for the page."""
        assessment = self.session.assessment(self.session.find(key))
        others = self.session.corrector.reparser.other_trees(assessment.sentence, assessment.held)
        return [
            {
                "text": "\n".join(side_effects.listed(was, other)),
                "action": "tree",
                "value": str(index),
                "drawing": _drawing(other, None, width, was),
            }
            for index, other in enumerate(others)
            for was in [side_effects.between(assessment.sentence, other)]
        ]

    def edit(self, key: int, width: int | None = None, **edit: Any) -> Json:
        return self._changed(self.session.apply(key, Edit(**edit)), width)

    def reverse(self, redo: bool, width: int | None = None) -> Json:
        return self._changed(self.session.reverse(redo), width)

    def reload(self) -> str:
        return self.session.reload()

    def restore(self) -> None:
        self.session.document.restore()

    def _progress(self) -> Json:
        session = self.session
        return {
            "total": len(session.document.records),
            "accepted": sum(record.status == ACCEPTED for record in session.document.records),
            "unweighed": len(session.unweighed),
            "renewable": len(session.renewable()),
            "canUndo": bool(session.undoable),
            "canRedo": bool(session.redoable),
        }

    def _changed(self, change: Change, width: int | None) -> Json:
        cuts = [swap for swap in change.swaps if len(swap.old) != len(swap.new)]
        return {
            "sentence": self._shown(self.session.find(change.key), width, "", change.was),
            "cuts": [[[record.key for record in records] for records in swap] for swap in cuts],
            "action": change.edit.action,
            "word": change.edit.word,
            "notes": change.notes,
            "revision": self.session.revision,
            "progress": self._progress(),
        }

    def _shown(self, record: Record, width: int | None, query: str, was: side_effects.Was) -> Json:
        """`was` holds the cells that the last change replaced, which the page marks."""
        assessment = self.session.assessment(record)
        shown, chances = assessment.sentence, assessment.chances
        cells: Json = {field: column(shown, field) for field in PINS}
        cells.update(form=shown.tokens, head=heads_of(shown))
        words = [
            {field: values[word - 1] for field, values in cells.items()}
            | {
                "pins": sorted(pins),
                "chance": chance,
                "doubtful": chance < DOUBTFUL,
                "dispute": (dispute := assessment.disputes.get(word)) and dispute._asdict(),
                "was": was.get(word, {}),
            }
            for word, (pins, chance) in enumerate(zip(shown.pins(), chances, strict=True), 1)
        ]
        return {
            "key": record.key,
            "place": self.session.document.places[record.key],
            "id": shown.sent_id,
            "status": shown.status,
            "byParser": assessment.by_parser,
            "faults": [fault._asdict() for fault in assessment.faults],
            "rightToLeft": is_right_to_left(shown.tokens),
            "words": words,
            "found": search_for(query).words_in([shown]).get(0, ()),
            "tokens": [(*token[:3], is_spaced(token.misc)) for token in shown.surface_tokens()],
            "drawing": _drawing(shown, chances, width, was),
        }


def _around_hit(shown: Sentence, found: Sequence[int]) -> tuple[str, str, str]:
    """A row's text: what comes before the first hit, the hit, and what follows."""
    if not found:
        return shown.text[:_ROW_LETTERS], "", ""
    tokens = shown.surface_tokens()
    pieces = [token.form + " " * is_spaced(token.misc) for token in tokens]
    start = end = sum(token.last < found[0] for token in tokens)
    while end < len(tokens) and any(tokens[end].first <= w <= tokens[end].last for w in found):
        end += 1
    before, hit = "".join(pieces[:start]), "".join(pieces[start:end]).rstrip()
    if len(before) > _LETTERS_BEFORE_HIT:
        before = "…" + before[-_LETTERS_BEFORE_HIT:]
    return before, hit, "".join(pieces[start:])[len(hit) : len(hit) + _ROW_LETTERS].rstrip()


def _drawing(
    shown: Sentence, chances: Sequence[float] | None, width: int | None, was: side_effects.Was
) -> str:
    return draw(
        shown.tokens,
        shown_tags(shown.upos, shown.xpos),
        heads_of(shown),
        shown.label_cells,
        {word for word, fields in was.items() if ARC & fields.keys()},
        confidence=chances,
        pinned={word for word, pins in enumerate(shown.pins(), 1) if pins & ARC},
        width=width,
    )
