"""A loopback relay that finds how many of a client's requests had to follow one another."""

import http.client
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

#: Long enough for the requests of one round to all arrive before any is answered.
HOLD_SECONDS = 0.05


class Relay(ThreadingHTTPServer):
    """A request is one deeper than the deepest that was answered before it came. So `depth` can
    be too high, if a request of one round starts late, but never too low.

    Replies are remembered, so that a slow server cannot make the client give up on a round."""

    request_queue_size = 64

    def __init__(self, upstream: str, hold: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = urlsplit(upstream).netloc
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.hold = hold
        self.lock = threading.Lock()
        self.replies: dict[tuple[str, str, bytes], tuple[int, bytes]] = {}
        self.reset()

    def reset(self) -> None:
        self.depth = self.answered = self.requests = self.forwarded = self.waiting = 0

    def wait_until_idle(self) -> None:
        while self.waiting:
            time.sleep(HOLD_SECONDS)

    def reply(self, method: str, path: str, body: bytes) -> tuple[int, bytes]:
        key = (method, path, body)
        with self.lock:
            depth = self.answered + 1
            self.depth = max(self.depth, depth)
            self.requests += 1
            self.waiting += 1
            self.forwarded += key not in self.replies
        try:
            if key not in self.replies:
                connection = http.client.HTTPConnection(self.upstream)
                connection.request(method, path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                self.replies[key] = (response.status, response.read())
                connection.close()
            time.sleep(self.hold)
            return self.replies[key]
        finally:
            with self.lock:
                self.answered = max(self.answered, depth)
                self.waiting -= 1


class Handler(BaseHTTPRequestHandler):
    server: Relay
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, reply = self.server.reply(self.command, self.path, body)
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)
        except ConnectionError:
            # The client's deadline has passed, which its answer shows.
            self.close_connection = True

    do_GET = do_POST

    def log_message(self, format: str, *args: object) -> None:
        """Requests are counted instead."""


@contextmanager
def relaying(upstream: str, hold: float = HOLD_SECONDS) -> Iterator[Relay]:
    with Relay(upstream, hold) as relay:
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()
