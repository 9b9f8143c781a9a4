"""The HTTP side: routes, limits and the queue."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from rcnnparse.errors import InputError
from rcnnparse.serving.answering import result_in_parts
from rcnnparse.serving.catalogue import Catalogue
from rcnnparse.serving.connections import Connection
from rcnnparse.serving.forms import parameters_of
from rcnnparse.serving.query import Query

MAX_BODY_BYTES = 4 << 20
MAX_REQUESTS = 64  # at work, waiting or still arriving
ARRIVAL_SECONDS = 60  # after which a body that has stalled gives up its place

_TOO_LONG = f"is over {MAX_BODY_BYTES >> 20} MiB; send it in parts"
_LINGER_SECONDS = 2


def server_for(catalogue: Catalogue, threads: int) -> uvicorn.Server:
    """On a signal it stops listening, and ends once the requests in hand are answered."""
    routes = [
        Route("/health", JSONResponse({"status": "ok"}), methods=["GET"]),
        Route("/models", JSONResponse(catalogue.listing()), methods=["GET", "POST"]),
        Route("/process", _Service(catalogue, threads).process, methods=["GET", "POST"]),
    ]
    config = uvicorn.Config(
        Starlette(routes=routes),
        log_level="warning",  # no access log, in which a GET would leave its text
        http=Connection,
        ws="none",
        lifespan="off",
        h11_max_incomplete_event_size=1 << 20,  # a GET has its text in its first line
    )
    return uvicorn.Server(config)


class _Refusal(PlainTextResponse):
    """Sent before the request's body is read. It then discards that body for a short time."""

    def __init__(self, status: int, cause: str) -> None:
        retry = {"Retry-After": "1"} if status == 503 else {}
        super().__init__(f"{cause}\n", status, {"Connection": "close", **retry})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def discard() -> None:
            while (await receive()).get("more_body"):
                pass

        await send(
            {"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers}
        )
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        # Most clients read only once they have sent all, and would see a reset and no cause.
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(discard(), _LINGER_SECONDS)
        await send({"type": "http.response.body"})


class _Service:
    """A request queues only behind those of about its size. The queues share the threads, a batch
    at a time, so a small request passes large ones, and few large ones are in memory at once."""

    def __init__(self, catalogue: Catalogue, threads: int) -> None:
        self._catalogue = catalogue
        self._threads = asyncio.Semaphore(threads)
        self._queues = defaultdict[int, asyncio.Semaphore](lambda: asyncio.Semaphore(threads))
        self._admitted = 0

    async def process(self, request: Request) -> Response:
        if _is_from_another_origin(request):
            return _Refusal(403, "a web page of another origin may not send work")
        if self._admitted >= MAX_REQUESTS:
            return _Refusal(503, f"{MAX_REQUESTS} requests are waiting already; try again shortly")
        self._admitted += 1
        try:
            body = await asyncio.wait_for(_body_of(request), ARRIVAL_SECONDS)
            if body is None:
                return _Refusal(413, f"the body {_TOO_LONG}")
            steps, size = self._steps(request, body), len(body) + len(request.scope["query_string"])
            async with self._queues[size.bit_length() // 3]:
                while True:
                    async with self._threads:
                        if await request.is_disconnected():
                            raise ClientDisconnect
                        if response := await asyncio.to_thread(next, steps):
                            return response
        except (asyncio.TimeoutError, ClientDisconnect):
            return _Refusal(408, f"the body did not arrive in {ARRIVAL_SECONDS} seconds")
        except asyncio.CancelledError:  # by a second Ctrl-C
            return PlainTextResponse("the server was stopped\n", 503)
        except InputError as error:
            return PlainTextResponse(f"{error}\n", 400)
        finally:
            self._admitted -= 1

    def _steps(self, request: Request, body: bytes) -> Iterator[Response | None]:
        """None after each batch, and then the reply."""
        in_address, kind = request.scope["query_string"], request.headers.get("content-type", "")
        query = Query.of(parameters_of(in_address, kind, body))
        if query.nbest and query.nbest * len(query.data) > MAX_BODY_BYTES:
            yield PlainTextResponse(f"the data times nbest {_TOO_LONG}\n", 413)
        name, router = self._catalogue.find(query.model)
        parts = []
        for part in result_in_parts(query, router):
            parts.append(part)
            yield None
        licence = router.model.about.get("licence")
        terms = [f"The model's licence: {licence}"] if licence else []
        yield JSONResponse({"model": name, "acknowledgements": terms, "result": "".join(parts)})


def _is_from_another_origin(request: Request) -> bool:
    """Browsers say so themselves, but only to loopback or over TLS. `Host` proves nothing, since
    any site can point its own name at this machine."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    host, port = request.scope["server"]
    return request.headers.get("origin") not in (None, f"http://{host}:{port}")


async def _body_of(request: Request) -> bytes | None:
    """None as soon as it is known to be too long."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return None
    return bytes(body)
