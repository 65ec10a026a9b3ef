"""Builds the binary, and measures the time and memory of one whole process."""

import json
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .harness import REPOSITORY, BenchmarkError, Machine


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str


def build_release(*rustc_flags: str) -> Path:
    command = ["cargo", "rustc", "--release", "--locked", "--package", "hedgerow"]
    command += ["--message-format=json-render-diagnostics", "--", *rustc_flags]
    built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, check=True)
    messages = [json.loads(line) for line in built.stdout.splitlines()]
    return Path([message["executable"] for message in messages if message.get("executable")][-1])


def measure(
    command: Sequence[str],
    machine: Machine,
    *,
    stdin: bytes = b"",
    environment: Mapping[str, str] | None = None,
    statuses: Sequence[int] = (0,),
) -> Run:
    """Runs `command` in the machine's workspace. Too coarse for a few milliseconds."""
    with tempfile.NamedTemporaryFile() as report:
        # A child inherits its parent's peak memory, so a small program starts it in our place.
        timed = ["/usr/bin/time", "--format=%U %S %M", f"--output={report.name}", *command]
        started = time.perf_counter()
        done = subprocess.run(
            timed,
            input=stdin,
            capture_output=True,
            cwd=machine.workspace,
            env={**machine.environment, **(environment or {})},
            check=False,
        )
        seconds = time.perf_counter() - started
        if done.returncode not in statuses:
            said = (done.stderr or done.stdout).decode(errors="replace")[-2000:]
            raise BenchmarkError(f"{' '.join(command)} exited {done.returncode}: {said}")
        user, system, kibibytes = map(float, Path(report.name).read_text().split()[-3:])
    return Run(seconds, user + system, kibibytes * 1024 / 1e6, done.stdout.decode(errors="replace"))
