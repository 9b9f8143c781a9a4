"""The models that are served. All are known at the start, so a request never names a file."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from rcnnparse.errors import InputError
from rcnnparse.lang.codes import DEFAULT, NAMES, language_code
from rcnnparse.model.file import locate
from rcnnparse.model.registry import bundled_name, fast_names
from rcnnparse.routing.router import AUTO, Router
from rcnnparse.sentence import excerpt

# UDPipe's clients ask for "en", "eng", "en_ewt", "english" or "english-ewt-ud-2.15-241121".
_CODE = re.compile(r"([A-Za-z]{2,3})(?:-[A-Za-z]{2}|_[\w.-]+)?")
_CODES = {name.lower(): code for code, name in NAMES.items()}
_NAME = re.compile(rf"({'|'.join(_CODES)})(?:-[\w.-]+)?")


class Catalogue:
    """The given models, of which the first is the default, and bundled ones with no download."""

    def __init__(self, given: Sequence[str]) -> None:
        self._routers: dict[str, Router] = {}
        for source in dict.fromkeys(given or [DEFAULT]):
            name = _served_name(source)
            if name in self._routers:
                raise InputError(f"{source}: two models would both be served as {name!r}")
            self._routers[name] = Router.load(source)
            self._routers[name].home.warm_up()  # no request should wait for a download
        self._names = list(dict.fromkeys([*self._routers, *fast_names()]))
        self._load = cache(Router.load)  # the others take 30 MB each, so they wait to be asked for
        name, router = next(iter(self._routers.items()))
        self._default = name, router if given else Router(router.home, "mark")

    def listing(self) -> dict[str, Any]:
        bare = {name for name, router in self._routers.items() if not router.model.tokenizer}
        models = {n: ["tokenizer"] * (n not in bare) + ["tagger", "parser"] for n in self._names}
        return {"models": models, "default_model": self._default[0]}

    def find(self, wanted: str) -> tuple[str, Router]:
        """By its name, or else the first model of the language that is named."""
        if not wanted:
            return self._default
        names = [wanted] if wanted in self._names else self._of_language(wanted)
        if not names:
            raise InputError(
                f"the model {excerpt(wanted)} is not served; choose {', '.join(self._names)}"
            )
        return names[0], self._routers.get(names[0]) or self._load(names[0])

    def _of_language(self, wanted: str) -> list[str]:
        if not (match := _NAME.fullmatch(wanted) or _CODE.fullmatch(wanted)):
            return []
        given = {name: router.model.language or "" for name, router in self._routers.items()}
        code = _CODES.get(match[1]) or language_code(match[1])
        return [n for n in self._names if n != AUTO and language_code(given.get(n, n)) == code]


def _served_name(source: str) -> str:
    """Clients see no path."""
    if name := AUTO if source == AUTO else bundled_name(source):
        return name
    path, language = locate(source)
    return Path(path).stem + f":{language}" * bool(language)
