"""Starts and stops a stand-in for DataHub. Its timings are not DataHub's."""

import json
import os
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .harness import BenchmarkError


@contextmanager
def serving(program: Path, catalog: Path) -> Iterator[str]:
    """Serves `catalog` on a loopback port, with no token, and gives the address."""
    command = [str(program), "--port", "0", "--no-validate", "--load", str(catalog)]
    environment = {**os.environ, "DATAHUB_TELEMETRY_ENABLED": "false"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = server.stdout.readline().strip() if server.stdout else ""
            if not url.startswith("http://127.0.0.1:"):
                raise BenchmarkError(f"{program} did not start: it printed {url!r}")
            yield url
        finally:
            # It keeps nothing, and an orderly exit frees gigabytes one object at a time.
            server.kill()


def control(url: str, method: str, route: str = "", body: object = None) -> Any:
    """Calls one of the stand-in's own routes, such as `requests` or `faults`."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"{url}/_standin/{route}", data, method=method)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request) as reply:
        return json.loads(reply.read() or b"null")
