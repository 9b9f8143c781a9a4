"""Serves the page to this machine alone.

Every handler runs on the one event loop and never waits midway, so a session needs no locks.
"""

import asyncio
import secrets
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from rcnnparse.errors import InputError
from rcnnparse.review.document import SaveError
from rcnnparse.review.session import Session
from rcnnparse.review.web.api import Api, Outdated, TakenOver
from rcnnparse.serving.connections import listen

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
# The page waits up to this many seconds for the weighing, so a short file opens in its final order.
_HEAD_START = 1.5
_REFUSALS = (InputError, TakenOver, Outdated, SaveError, OSError)


class Listener:
    """A port on the loopback interface, and the secret that opens it."""

    def __init__(self, port: int) -> None:
        self.socket, origin = listen(_LOOPBACK, port)
        self._secret = secrets.token_urlsafe(24)
        self.address = f"{origin}/{self._secret}/"

    def server(self, session: Session) -> uvicorn.Server:
        """Run it with `sockets=[self.socket]`."""
        app = BaseHTTPMiddleware(_application(session, self._secret), self._guard)
        return uvicorn.Server(
            uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1)
        )

    async def _guard(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        """The secret keeps out other users; Host and Origin keep out other sites' pages."""
        host, port = request.headers.get("host"), self.socket.getsockname()[1]
        offered = request.scope["path"].removeprefix("/").partition("/")[0]
        if not (
            host in [f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")]
            and request.headers.get("origin") in (None, f"http://{host}")
            and secrets.compare_digest(offered.encode(errors="replace"), self._secret.encode())
        ):
            return PlainTextResponse("Open the address that rcnnparse review printed.\n", 403)
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response


def _application(session: Session, secret: str) -> Starlette:
    api, rests_until, is_weighed = Api(session), 0.0, asyncio.Event()

    async def answer(request: Request) -> Response:
        nonlocal rests_until
        name, arguments = request.path_params["name"], await request.json()
        try:
            return JSONResponse(api.answer(name, **arguments))
        except _REFUSALS as error:
            message = str(error).encode(errors="replace").decode()
            return JSONResponse({"kind": type(error).__name__, "message": message}, 409)
        finally:
            if name not in ("status", "rows"):  # the page asks for these by itself
                rests_until = time.monotonic() + _REST

    async def weigh() -> None:
        """Ranks the sentences in the background, also after the file is loaded again."""
        while True:
            records = next(session.batches(session.unweighed.values()), None)
            if records and time.monotonic() >= rests_until:
                session.weighed(records, await asyncio.to_thread(session.assessed, records))
            else:
                is_weighed.set()
                await asyncio.sleep(_REST / 3)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        weighing = asyncio.create_task(weigh())
        await asyncio.wait([asyncio.create_task(is_weighed.wait())], timeout=_HEAD_START)
        yield
        weighing.cancel()
        try:
            session.watch()  # or work that another program has just overwritten would be lost
        except SaveError as error:
            print(error, file=sys.stderr)

    routes = [
        Route(f"/{secret}/api/{{name}}", answer, methods=["POST"]),
        Mount(f"/{secret}", StaticFiles(directory=_STATIC, html=True)),
    ]
    return Starlette(routes=routes, lifespan=lifespan)
