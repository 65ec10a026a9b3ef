"""Runs the built binary in a scratch home, and starts Chromium."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright


def hedgerow(home: Path, folder: Path, *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(
        [os.environ["HEDGEROW_BINARY"], *arguments],
        cwd=folder,
        env={"HOME": str(home), "HEDGEROW_HOME": str(home / "state")},
        input=stdin,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    if done.returncode != 0:
        raise RuntimeError(f"hedgerow {arguments} exited with {done.returncode}: {done.stderr}")
    return done.stdout


@contextmanager
def chromium() -> Iterator[Browser]:
    path = shutil.which("chromium")
    if path is None:
        raise RuntimeError("chromium is not on PATH; .ci/browser installs it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
