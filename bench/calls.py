"""Times hook calls of a few milliseconds, each from its spawn to its exit."""

import json
import os
import random
import statistics
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from .harness import BenchmarkError, Machine

WARM_UP = 20
CALLS_IN_A_SESSION = 200


@dataclass
class Call:
    """One program, asked again and again about one shell command."""

    program: Sequence[str]
    machine: Machine
    shell_command: str
    is_right: Callable[[str], bool]
    milliseconds: list[float] = field(default_factory=list)
    count: int = 0
    session: str = ""

    @property
    def median(self) -> float:
        return statistics.median(self.milliseconds)

    @property
    def p99(self) -> float:
        return statistics.quantiles(self.milliseconds, n=100)[-1]

    def payload(self) -> bytes:
        """Claude Code's, with a new id each time: a repeated one would get no audit row."""
        if self.count % CALLS_IN_A_SESSION == 0:
            self.session = str(uuid.uuid4())
        self.count += 1
        event = {
            "session_id": self.session,
            "transcript_path": str(self.machine.root / f"{self.session}.jsonl"),
            "cwd": str(self.machine.workspace),
            "permission_mode": "default",
            "hook_event_name": "PreToolUse",
            "tool_name": "Bash",
            "tool_input": {"command": self.shell_command},
            "tool_use_id": f"toolu_{uuid.uuid4().hex[:24]}",
        }
        return json.dumps(event).encode()

    def time_once(self) -> float:
        (child_in, payload), (answer, child_out) = os.pipe(), os.pipe()
        os.write(payload, self.payload())
        os.close(payload)
        os.chdir(self.machine.workspace)
        environment = self.machine.environment
        environment["CLAUDE_PROJECT_DIR"] = str(self.machine.workspace)
        streams = [(child_in, 0), (child_out, 1), (child_out, 2)]
        actions = [(os.POSIX_SPAWN_DUP2, ours, theirs) for ours, theirs in streams]

        started = time.perf_counter_ns()
        child = os.posix_spawn(self.program[0], [*self.program], environment, file_actions=actions)
        _, status = os.waitpid(child, 0)
        elapsed = time.perf_counter_ns() - started

        os.close(child_in)
        os.close(child_out)
        with os.fdopen(answer, errors="replace") as stream:
            said = stream.read()
        # A host takes either status as an answer.
        if os.waitstatus_to_exitcode(status) not in (0, 2) or not self.is_right(said):
            raise BenchmarkError(f"{self.program[0]} said {said!r} to {self.shell_command!r}")
        return elapsed / 1e6


def time_together(calls: Sequence[Call], runs: int, seed: int) -> None:
    """Takes the calls in turn, in a new order each round, so that noise falls on all alike."""
    order, shuffler, folder = list(calls), random.Random(seed), os.getcwd()
    try:
        for round_number in range(WARM_UP + runs):
            shuffler.shuffle(order)
            for call in order:
                elapsed = call.time_once()
                if round_number >= WARM_UP:
                    call.milliseconds.append(elapsed)
    finally:
        os.chdir(folder)
