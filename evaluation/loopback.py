"""A JSON server on a free loopback port."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

Json = dict[str, Any]
# From a request's target and body to a status and a body.
Route = Callable[[str, Any], tuple[int, Any]]


@contextmanager
def serve(route: Route, problems: list[str]) -> Iterator[str]:
    """Gives the address. A request that the route cannot handle is added to `problems`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            try:
                status, reply = route(self.path, json.loads(sent) if sent else None)
            except (LookupError, TypeError, ValueError) as error:
                problems.append(f"unexpected {self.command} {self.path}: {error!r}")
                status, reply = 400, {"error": repr(error)}
            body = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            if status == 429:
                self.send_header("Retry-After", "1")
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

        def log_message(self, format: str, *args: object) -> None:
            """Requests are not news."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
