"""Waits for the detached write-back, and saves the server's documents: read_documents.py PORT FILE"""

import json
import sys
import time
import urllib.request
from pathlib import Path
from typing import Any

SETTLING_SECONDS = 2


def documents(port: str) -> list[Any]:
    with urllib.request.urlopen(f"http://127.0.0.1:{port}/openapi/v3/entity/document?aspects=documentInfo") as reply:
        return list(json.load(reply)["entities"])


def main(port: str, file: str) -> None:
    deadline = time.monotonic() + 60
    while not documents(port) and time.monotonic() < deadline:
        time.sleep(0.2)
    # Stop and SessionEnd each start a writer, and a second document would come from the later one.
    time.sleep(SETTLING_SECONDS)
    Path(file).write_text(json.dumps(documents(port)))


if __name__ == "__main__":
    main(*sys.argv[1:])
