"""Read a request's text, and show each mistake at its place."""

import re
from functools import cache
from typing import Any, NoReturn

import regex
from lark import Lark, Token, Tree, UnexpectedInput
from wcwidth import width

from rcnnparse.errors import InputError
from rcnnparse.matching.request import (
    FIELD,
    Arc,
    Block,
    Comparison,
    Filter,
    Key,
    Link,
    Request,
    Test,
)
from rcnnparse.sentence import excerpt

MAX_NODES = 30
_ORDERS = {"<": ("=", 1), ">": ("=", -1), "<<": (">", 0), ">>": ("<", 0)}
_TERMINALS = {
    **dict.fromkeys(("STRING", "STR_REGEX", "PERL_REGEX"), "a quoted value"),
    **{"KIND": "'pattern' or 'with' or 'without'", "OPERATOR": "a sign such as '='", "_END": "';'"},
    **{"NAME": "a name", "LABEL": "a label", "NUMBER": "a number", "$END": "the end"},
}
# re"..." is in the syntax of OCaml's Str, where these are operators only after a backslash.
_STR_OPERATORS = ("\\|", "\\(", "\\)")
_PERL_OPERATORS = ("|", "(", "{", "\\w", "\\d", "\\s")  # which Str takes literally
_STR_PIECE = re.compile(r"\\.|\[\^?\]?[^\]]*\]|.", re.DOTALL)


def read_request(text: str, source: str = "pattern") -> Request:
    """`source` names the text in messages."""
    if not isinstance(text, str):
        raise InputError(f"a pattern is a string, not {type(text).__name__}")
    return _Reader(text, source).request


@cache
def _grammar() -> Lark:
    return Lark.open("request.lark", rel_to=__file__, parser="lalr")


class _Reader:
    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.request = Request(pattern := Block("pattern"))
        items = self._parsed()
        parts = [item.children[1:] for item in items if item.children[:1] == ["pattern"]]
        self._fill(pattern, [clause for part in parts for clause in part])
        for item in items:
            if item.data == "globals":
                for test in item.children:
                    self._add_global(*test.children)
            elif item.children[0] != "pattern":
                self.request.filters.append(block := Block(str(item.children[0])))
                self._fill(block, item.children[1:])

    def _parsed(self) -> list[Any]:
        try:
            items = _grammar().parse(self.text).children
        except UnexpectedInput as error:
            is_end = getattr(getattr(error, "token", None), "type", "") == "$END"
            place = len(self.text.rstrip()) if is_end else error.pos_in_stream or 0
            found = re.findall(r"\w+|\S*", self.text[place:].lstrip())[0]
            names = error.interactive_parser.accepts()
            expected = sorted({_TERMINALS.get(name) or _spelling(name) for name in names})
            what = excerpt(found) if found else "end"
            if found in ("commands", "rule", "package", "strat", "include", "import"):
                self._fail(place, f"{found} is not supported: it belongs to Grew's rewriting")
            if found.startswith(".") and "RSQB" in names:
                self._fail(place, "lexicons are not supported; a value with a dot needs quotes")
            self._fail(place, f"unexpected {what}; expected {' or '.join(expected)}")
        if not items:
            self._fail(0, "it is empty; an example is pattern { V -[obj]-> O }")
        return items

    def _fail(self, place: Token | int, cause: str) -> NoReturn:
        start = place if isinstance(place, int) else place.start_pos or 0
        *earlier, before = self.text[:start].replace("\t", " ").split("\n")
        line = before[-60:] + self.text[start:].partition("\n")[0][:40]
        raise InputError(
            f"{self.source}:{len(earlier) + 1}:{len(before) + 1}: {cause}\n"
            f"  {line}\n  {' ' * width(before[-60:])}^"
        )

    def _fill(self, block: Block, clauses: list[Any]) -> None:
        """Names come first, because the order of clauses means nothing."""
        self.nodes, self.arcs = list(self.request.pattern.nodes), dict(self.request.pattern.arcs)
        for name in (name for clause in clauses for name in _declared_by(clause)):
            if name not in self.nodes:
                if len(self.nodes) == MAX_NODES:
                    self._fail(name, f"more than {MAX_NODES} nodes are not supported")
                self.nodes.append(str(name))
                block.nodes.append(str(name))
        for name, *_, dependent in (c.children for c in clauses if c.data == "arc"):
            if name in (*self.nodes, *self.arcs) or (name and dependent == "*"):
                self._fail(name, f"{name} must name one arc, between named nodes, and nothing else")
            if name:
                self.arcs[name] = block.arcs[name] = str(dependent)
        block.clauses += map(self._clause, clauses)

    def _clause(self, clause: Any) -> Filter | Arc | Link | Comparison:
        match clause.data, clause.children:
            case "node", [name, *options]:
                tests = [[self._test(*test.children) for test in each.children] for each in options]
                return Filter(name, tests)
            case "arc", [_, "*", _, "*" as star]:
                self._fail(star, "one end of an arc must be a node")
            case "arc", [_, head, label, dependent]:
                head, dependent = (None if end == "*" else end for end in (head, dependent))
                return Arc(head, dependent, self._label_tests(label))
            case "dominance", [first, second]:
                return Link(first, second, "dominance")
            case "order", [first, "><", second] if {first, second} <= self.arcs.keys():
                return Link(self.arcs[first], self.arcs[second], "crossing")
            case "order", [first, operator, second]:
                if operator not in _ORDERS or {first, second} & self.arcs.keys():
                    self._fail(operator, f"'{first} {operator} {second}' is not supported")
                return Link(self._node(first), self._node(second), "delta", *_ORDERS[operator])
            case "distance", [kind, first, second, operator, number]:
                if kind not in ("length", "delta") or operator in ("<<", ">>", "><"):
                    self._fail(kind, f"'{kind}(...) {operator}' is not supported")
                return Link(self._node(first), self._node(second), kind, operator, int(number))
            case "comparison", [first, "__id__", "<" | ">" as operator, second, "__id__"]:
                return Link(self._node(first), self._node(second), "delta", *_ORDERS[operator * 2])
            case "comparison", [first, feature, operator, second, other]:
                if second not in (*self.nodes, *self.arcs):
                    self._fail(second, f"there is no node {second}, and lexicons are not supported")
                keys = self._key(first, feature), self._key(second, other)
                self.request.tests += (Test(key.feature) for key in keys)
                return Comparison(*keys, not self._is_negation(operator))
        owner, feature, *rest = clause.children
        node, name = (None, FIELD + feature) if owner == "meta" else self._key(owner, feature)
        return Filter(node, [[self._test(not rest, feature.update(value=name), *rest)]])

    def _add_global(self, negation: Token | None, name: Token, *rest: Any) -> None:
        if name in ("is_projective", "is_not_projective") and not (negation or rest[0]):
            kind, ends = "with" if "not" in name else "without", ["first $", "second $"]
            self.request.filters.append(Block(kind, ends, [Link(ends[0], ends[1], "crossing")]))
        elif name.startswith("is_") and not rest[0]:
            self._fail(name, f"{name} is not supported")
        else:
            test = self._test(negation, name.update(value=FIELD + name), *rest)
            self.request.pattern.clauses.append(Filter(None, [[test]]))

    def _node(self, name: Token) -> str:
        if name not in self.nodes:
            self._fail(name, f"there is no node {name}; declare it, as in {name} []")
        return name

    def _key(self, name: Token, feature: Token) -> Key:
        if name in self.arcs:
            return Key(self.arcs[name], self._of_arc(feature))
        return Key(self._node(name), self._of_node(feature))

    def _of_node(self, feature: Token) -> str:
        if feature in ("textform", "wordform") or feature.startswith("__"):
            self._fail(feature, f"the feature {feature} is not supported here")
        return str(feature)

    def _of_arc(self, feature: Token) -> Token:
        if feature not in ("label", "1", "2"):
            self._fail(feature, f"the edge feature {feature} is not supported; 1 and 2 are")
        return feature

    def _is_negation(self, operator: Token) -> bool:
        if operator not in ("=", "<>"):
            self._fail(operator, f"comparing values by {operator} is not supported; = and <> are")
        return operator == "<>"

    def _label_tests(self, label: Any) -> list[Test]:
        if label.data == "labels":
            caret, values = label.children
            for value in values.children:
                if value.startswith("E:"):
                    self._fail(value, f"enhanced arcs, such as {value}, are not supported")
            return [self._test(caret, Token("NAME", "label"), None, values)]
        rows = (test.children for test in label.children)
        return [self._test(negation, self._of_arc(name), *rest) for negation, name, *rest in rows]

    def _test(self, negation: Any, name: Token, operator: Any = None, values: Any = None) -> Test:
        if negation and operator:
            self._fail(negation, "'!' is for an absent feature; for another value, write <>")
        tokens = [token for token in values.children if token != "*"] if values else []
        negated = bool(negation or (operator and self._is_negation(operator)))
        test = Test(self._of_node(name), tuple(map(self._value, tokens)), negated)
        self.request.tests.append(test)
        return test

    def _value(self, token: Token) -> Any:
        try:
            if token.type == "PERL_REGEX":
                body, _, flag = token[1:].rpartition("/")
                return regex.compile(body, regex.IGNORECASE if flag else 0)
            if token.type == "STR_REGEX":
                pieces = _STR_PIECE.findall(token[3:-1])
                if literal := next(filter(_PERL_OPERATORS.__contains__, pieces), None):
                    note = f"in {token}, {literal} is no operator; for Perl's syntax, write /.../"
                    self.request.notes.append(note)
                return regex.compile("".join(map(_from_str_syntax, pieces)))
        except regex.error as error:
            self._fail(token, f"bad regular expression: {error.msg}")
        return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.type == "STRING" else str(token)


def _declared_by(clause: Tree[Token]) -> list[Any]:
    match clause.data, clause.children:
        case "node", [name, *_]:
            return [name]
        case ("arc", [_, a, _, b]) | ("dominance", [a, b]) | ("order", [a, "<" | ">", b]):
            return [name for name in (a, b) if name != "*"]
    return []


def _spelling(terminal: str) -> str:
    return repr(_grammar().get_terminal(terminal).pattern.value)


def _from_str_syntax(piece: str) -> str:
    if piece in _STR_OPERATORS:
        return piece[1]
    if piece[0] == "[":  # in a set, a backslash is itself
        return "[" + re.sub(r"[\\[]", r"\\\g<0>", piece[1:])
    return piece if re.fullmatch(r"[.*+?^$]|\\[b1-9]", piece) else re.escape(piece[-1])
