"""The listening socket, and connections that cannot be held open for nothing."""

import socket
from asyncio import Transport
from typing import cast

from uvicorn.protocols.http.h11_impl import H11Protocol

from rcnnparse.errors import InputError

MAX_CONNECTIONS = 500  # well under the usual limit on open files
IDLE_SECONDS = 10


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """A listening socket, and its address."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise InputError(f"cannot listen on {host!r}, port {port}: {cause}") from None
    # Without this, a reply's body would wait some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    host, port, *_ = listener.getsockname()
    return listener, f"http://{f'[{host}]' if ':' in host else host}:{port}"


class Connection(H11Protocol):
    """Uvicorn alone waits for ever for a request's headers, and for a client to read its reply."""

    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._opened = self.loop.time()
        self._close_if_stalled(None)
        if len(self.connections) > MAX_CONNECTIONS:
            ours = cast("set[Connection]", self.connections)
            idle = (each for each in ours if each._is_idle() and not each.transport.is_closing())
            min(idle, key=lambda each: each._opened).transport.close()

    def _is_idle(self) -> bool:
        return not self.cycle or self.cycle.response_complete

    def _close_if_stalled(self, before: object) -> None:
        """Aborts if the connection was idle, or had as much unsent, at the last check too."""
        unsent = self.transport.get_write_buffer_size()
        state = (self.cycle, unsent) if unsent or self._is_idle() else None
        if state and state == before:
            self.transport.abort()
        elif self in self.connections:
            self.loop.call_later(IDLE_SECONDS, self._close_if_stalled, state)
