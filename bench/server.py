"""The hook against a stand-in for DataHub: round trips when it is cold, and its cost when warm."""

import json
import shutil
from collections.abc import Iterator
from functools import partial

from .calls import Call, time_together
from .harness import Bench, BenchmarkError, Figure, Machine
from .process import measure
from .reads import MOST_TABLES, READS, Read, write_catalog
from .relay import Relay, relaying
from .standin import serving

COUNTS = (1, 5, MOST_TABLES)
MOST_TRIPS = 4
GOAL = f"at most {MOST_TRIPS}"
#: A count can be too high but never too low, so the lowest of a few is taken.
COUNTED_TRIES = 4
MOST_TRIES = 16
#: Evidence stays fresh for a minute, and these all have to fit.
MOST_WARM_RUNS = 500


def connected(bench: Bench, name: str, url: str) -> Machine:
    machine = bench.machine(name)
    (machine.workspace / ".hedgerow/project.yaml").write_text(
        f"version: 1\ndatahub: {{ url: '{url}' }}\n"
    )
    return machine


def is_right(read: Read, said: str) -> bool:
    return read.rule in said and "ZR-017" not in said if read.rule else said == ""


def cold(
    bench: Bench, machine: Machine, relay: Relay, read: Read, count: int
) -> tuple[int, int]:
    """Round trips in sequence until the process ends, and requests."""
    event = {
        "session_id": "bench",
        "cwd": str(machine.workspace),
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": read.command(count)},
    }
    counted: list[tuple[int, int]] = []
    said = ""
    for _ in range(MOST_TRIES):
        if machine.state.exists():
            shutil.rmtree(machine.state)
        relay.reset()
        said = measure(
            [bench.binary, "hook", "claude-code"], machine, stdin=json.dumps(event).encode()
        ).stdout
        relay.wait_until_idle()
        # Only when every reply was remembered did no slowness of the stand-in cut the run short.
        if relay.requests and not relay.forwarded and is_right(read, said):
            counted.append((relay.depth, relay.requests))
        if len(counted) == COUNTED_TRIES:
            return min(counted)
    raise BenchmarkError(f"the hook said {said!r} to {read.command(count)!r}")


def round_trips(bench: Bench, relay: Relay) -> Iterator[Figure]:
    machine = connected(bench, "server-cold", relay.url)
    for read in READS:
        depths, requests = zip(
            *(cold(bench, machine, relay, read, n) for n in COUNTS), strict=True
        )
        measured = f"{listed(depths)} round trips; {listed(requests)} requests"
        work = f"A cold read of {listed(COUNTS)} tables, until the hook exits: {read.kind}"
        yield Figure(work, measured, GOAL, max(depths) <= MOST_TRIPS)


def listed(numbers: tuple[int, ...]) -> str:
    return ", ".join(map(str, numbers))


def warm(bench: Bench, relay: Relay, embedded: Machine) -> Iterator[Figure]:
    cached, mirrored = (
        connected(bench, f"server-{name}", relay.url) for name in ("cached", "mirrored")
    )
    for read in (READS[0], next(read for read in READS if read.rule)):
        measure([bench.binary, "catalog", "sync"], mirrored)
        program, command = [bench.binary, "hook", "claude-code"], read.command(2)
        calls = [
            Call(program, machine, command, partial(is_right, read))
            for machine in (embedded, cached, mirrored)
        ]
        # This fills the cache.
        cold(bench, cached, relay, read, 2)
        relay.reset()
        time_together(calls, min(bench.runs, MOST_WARM_RUNS), bench.seed)
        for evidence, call in zip(
            ("fresh cached evidence", "a fresh mirror"), calls[1:], strict=True
        ):
            ratio = call.median / calls[0].median
            yield Figure(
                f"A read of 2 tables on {evidence}: {read.kind}",
                f"{call.median:.1f} ms, {ratio:.2f} times the embedded catalog; "
                f"{relay.requests} requests",
                "no request",
                relay.requests == 0,
            )


def run(bench: Bench) -> Iterator[Figure]:
    if bench.standin is None:
        yield Figure("A cold read from a server", "not measured: give --standin", GOAL)
        return
    catalog, embedded = bench.scratch / "reads.json", bench.machine("server-embedded")
    write_catalog(catalog)
    measure([bench.binary, "catalog", "import", str(catalog)], embedded)
    with serving(bench.standin, catalog) as url, relaying(url) as relay:
        yield from round_trips(bench, relay)
        yield from warm(bench, relay, embedded)
