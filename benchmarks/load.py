"""A light HTTP client for loopback, which opens a new connection for each post, as n8n does."""

import select
import socket
import time
from collections.abc import Iterable


def request(path: str, headers: dict[str, str], body: bytes) -> bytes:
    headers = {"Host": "127.0.0.1", "Connection": "close", "Content-Length": str(len(body)), **headers}
    lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode() + body


def send(port: int, requests: Iterable[bytes], clients: int) -> list[float]:
    """Keep `clients` posts in flight until all are answered. Returns the seconds that each took."""
    waiting, times, closed = iter(requests), [], select.poll()
    in_flight: dict[int, tuple[float, socket.socket]] = {}

    def start() -> None:
        if (data := next(waiting, None)) is not None:
            began, connection = time.perf_counter(), socket.socket()
            connection.connect(("127.0.0.1", port))
            connection.sendall(data)
            in_flight[connection.fileno()] = began, connection
            closed.register(connection, select.POLLRDHUP)  # we share the server's cores, so wake only once

    for _ in range(clients):
        start()
    while in_flight:
        if not (ready := closed.poll(120_000)):
            raise TimeoutError("No reply for two minutes.")
        for descriptor, _ in ready:
            began, connection = in_flight.pop(descriptor)
            reply = connection.recv(65536)
            times.append(time.perf_counter() - began)
            closed.unregister(descriptor)
            connection.close()
            if not reply.startswith(b"HTTP/1.1 20"):
                raise RuntimeError(reply[:600].decode(errors="replace"))
            start()
    return times
