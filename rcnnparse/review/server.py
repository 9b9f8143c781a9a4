"""Serves the page to this machine alone.

Every handler runs on the one event loop and never waits midway, so a session needs no locks.
"""

from __future__ import annotations

import asyncio
import secrets
import socket
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rcnnparse.errors import InputError
from rcnnparse.review import views
from rcnnparse.review.document import FileChanged, SaveError
from rcnnparse.review.edits import PinConflict
from rcnnparse.review.query import Query
from rcnnparse.review.session import Edit, Session, Stale

_LOOPBACK = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address holds the secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Weighing would slow every answer, so it rests for this many seconds after each action.
_REST = 0.3
# Each error's HTTP status, and its name for the page. A subclass comes before its base.
_REFUSALS: dict[type[Exception], tuple[int, str]] = {
    PinConflict: (422, "pins"),
    InputError: (422, "impossible"),
    Stale: (409, "stale"),
    FileChanged: (409, "file-changed"),
    SaveError: (507, "not-saved"),
    OSError: (500, "impossible"),
}


class Listener:
    """A port on the loopback interface, and the secret that opens it."""

    def __init__(self, port: int) -> None:
        try:
            self.socket = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = str(error.strerror).partition(" (")[0]
            raise InputError(f"cannot listen on port {port}: {cause}") from None
        # Or a reply's body would wait some 40 ms behind its headers.
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = self.socket.getsockname()[1]
        self.secret = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self.port}/{self.secret}/"

    def server(self, session: Session) -> uvicorn.Server:
        """Run it with `sockets=[self.socket]`."""
        app = _Guard(_application(_Api(session), self.secret), self.port, self.secret)
        return uvicorn.Server(
            uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
        )


class _Guard:
    """The secret keeps out other users; Host and Origin keep out other sites' pages."""

    def __init__(self, app: ASGIApp, port: int, secret: str) -> None:
        self._app, self._secret = app, secret.encode()
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (_LOOPBACK + suffix, "localhost" + suffix)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and not self._admits(scope):
            app = PlainTextResponse("Open the address that rcnnparse review printed.\n", 403)
        await app(scope, receive, send_with_headers)

    def _admits(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        host = headers.get("host")
        offered = scope["path"].removeprefix("/").partition("/")[0]
        return (
            host in self._hosts
            and headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(offered.encode(errors="replace"), self._secret)
        )


class _Api:
    """Each call takes a JSON object's members as its arguments."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._weighing: asyncio.Task[None] | None = None
        self._unweighed = 0
        self._rests_until = 0.0
        calls: list[Callable[..., Any]] = [
            self.start, self.keys, self.rows, self.sentence, self.heads, self.trees,
            self.foresee, self.edit, self.undo, self.redo, self.reload,
        ]  # fmt: skip
        self._calls = {call.__name__: call for call in calls}

    def answer(self, name: str, arguments: views.Json) -> Any:
        try:
            return self._calls[name](**arguments)
        finally:
            if name != "rows":  # which the page asks for by itself, to follow the weighing
                self._rests_until = time.monotonic() + _REST

    def start(self) -> views.Json:
        session = self._session
        return {
            "file": session.document.path.name.encode(errors="replace").decode(),
            "choices": session.scheme.choices,
            "progress": views.progress(session),
        }

    def keys(self, query: str, order: str) -> views.Json:
        keys = views.ordered_keys(self._session, Query(query), order == "doubt")
        return {"keys": keys, "unweighed": self._unweighed}

    def rows(self, keys: list[int]) -> views.Json:
        return {"rows": views.rows(self._session, keys), "unweighed": self._unweighed}

    def sentence(self, key: int, width: int | None = None, query: str = "") -> views.Json:
        record = self._session.record(key)
        found = Query(query).words_found(record.annotation)
        return views.sentence(self._session, record, width) | {"found": found}

    def heads(self, key: int, version: int, word: int) -> list[tuple[int, float]]:
        annotation = self._session.record(key, version).annotation
        if not 1 <= word <= len(annotation):
            raise InputError(f"There is no word {word}.")
        return list(self._session.reparser.head_chances(annotation, word).items())

    def trees(self, key: int, version: int, width: int | None = None) -> list[views.Json]:
        return views.other_trees(self._session, self._session.record(key, version), width)

    def foresee(self, key: int, version: int, width: int | None = None, **edit: Any) -> views.Json:
        return views.foreseen(self._session.planned(key, version, Edit(**edit)), width)

    def edit(self, key: int, version: int, width: int | None = None, **edit: Any) -> views.Json:
        return views.changed(self._session, self._session.apply(key, version, Edit(**edit)), width)

    def undo(self, revision: int, width: int | None = None) -> views.Json:
        return views.changed(self._session, self._session.undo(revision), width)

    def redo(self, revision: int, width: int | None = None) -> views.Json:
        return views.changed(self._session, self._session.redo(revision), width)

    def reload(self) -> views.Json:
        self._session.reload()
        self.start_weighing()
        return self.start()

    def start_weighing(self) -> None:
        """Find each sentence's doubt in the background, so that the page opens at once."""
        if self._weighing:
            self._weighing.cancel()
        batches = list(self._session.unweighed())
        self._unweighed = sum(map(len, batches))

        async def weigh() -> None:
            for records in batches:
                while (rest := self._rests_until - time.monotonic()) > 0:
                    await asyncio.sleep(rest)
                annotations = [record.annotation for record in records]
                examined = await asyncio.to_thread(self._session.reparser.examined, annotations)
                for record, annotation in zip(records, examined, strict=True):
                    if not record.annotation.examined:
                        record.annotation = annotation
                self._unweighed -= len(records)

        self._weighing = asyncio.create_task(weigh())


def _application(api: _Api, secret: str) -> Starlette:
    async def answer(request: Request) -> Response:
        try:
            return JSONResponse(api.answer(request.path_params["name"], await request.json()))
        except tuple(_REFUSALS) as error:
            status, kind = next(v for base, v in _REFUSALS.items() if isinstance(error, base))
            message = str(error).encode(errors="replace").decode()
            return JSONResponse({"kind": kind, "message": message}, status)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        api.start_weighing()
        yield

    routes = [
        Route(f"/{secret}/api/{{name}}", answer, methods=["POST"]),
        Mount(f"/{secret}", StaticFiles(directory=_STATIC, html=True)),
    ]
    return Starlette(routes=routes, lifespan=lifespan)
