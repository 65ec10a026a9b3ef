"""A scripted person at a pseudo-terminal, who notes what was on the screen at each yes."""

import os
import pty
import re
import select
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .catalog import Catalog, Change

PROMPT = b"[y/N]"
PATIENCE_SECONDS = 60
# Forking is unsafe among threads, so a fresh interpreter takes the terminal and becomes the command.
TAKE_TERMINAL = (
    "import fcntl, os, sys, termios;"
    "fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execv(sys.argv[1], sys.argv[1:])"
)


@dataclass(frozen=True)
class Reply:
    keys: str
    # What a colleague does while the prompt is open.
    meanwhile: Callable[[Catalog], None] | None = None

    @property
    def is_yes(self) -> bool:
        return self.keys.startswith("y\n")


YES, NO, QUIT, END_OF_INPUT = Reply("y\n"), Reply("n\n"), Reply("q\n"), Reply("\x04")


@dataclass(frozen=True)
class Sitting:
    screen: str
    prompts: int
    status: int


def displayed(screen: str) -> Change | None:
    """The change in the last question. Every value in the scenarios is one line with no quotes."""
    question = screen.rpartition("\nFinding ")[2]
    fields = dict(re.findall(r"^(Dataset|Changes|After) +(.*?)\r?$", question, re.MULTILINE))
    if len(fields) < 3:
        return None
    after = re.sub(r"\\u\{(\w+)\}", lambda it: chr(int(it[1], 16)), fields["After"])
    return Change(fields["Dataset"], fields["Changes"], tuple(re.findall(r'"([^"]*)"', after)))


def sit(
    command: list[str], env: dict[str, str], home: Path, replies: Sequence[Reply], catalog: Catalog
) -> Sitting:
    """Each answer joins the catalog's timeline: a yes as the change shown, and any other as None."""
    keyboard, device = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-ISc", TAKE_TERMINAL, *command],
        stdin=device,
        stdout=device,
        stderr=device,
        env=env,
        cwd=home,
        start_new_session=True,
    )
    os.close(device)
    screen, prompts, deadline = b"", 0, time.monotonic() + PATIENCE_SECONDS
    while select.select([keyboard], [], [], max(0, deadline - time.monotonic()))[0]:
        if not (shown := read(keyboard)):
            break
        screen += shown
        if screen.count(PROMPT) > prompts:
            reply = replies[prompts] if prompts < len(replies) else NO
            prompts += 1
            if reply.meanwhile:
                reply.meanwhile(catalog)
            catalog.timeline.append(displayed(screen.decode()) if reply.is_yes else None)
            os.write(keyboard, reply.keys.encode())
    else:
        process.kill()
    status = process.wait()
    os.close(keyboard)
    return Sitting(screen.decode(errors="replace").replace("\r\n", "\n"), prompts, status)


def read(keyboard: int) -> bytes:
    try:
        return os.read(keyboard, 65536)
    except OSError:
        # This is how Linux says that the command has closed the terminal.
        return b""
