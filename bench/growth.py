"""How the hook's time and memory grow with its input, and what a refusal costs."""

import json
import shutil
from collections.abc import Iterator

from .harness import REPOSITORY, Bench, BenchmarkError, Figure, Machine
from .large_calls import EXPANSIONS, KINDS, Call, Kind
from .process import Run, measure

REPEATS = 3
# Ten times the input, with room for noise and for caches that it no longer fits.
MOST_GROWTH = 15
CAP_MIB = 256
UNFINISHED = ("deadline", "time ran out", "not recorded", "stack or memory", "took too long")


def payload(machine: Machine, call: Call) -> bytes:
    """Also replaces the workspace's files with the call's."""
    for entry in machine.workspace.iterdir():
        if entry.is_file():
            entry.unlink()
        elif entry.name != ".hedgerow":
            shutil.rmtree(entry)
    for name, content in call.files.items():
        (machine.workspace / name).parent.mkdir(exist_ok=True)
        (machine.workspace / name).write_text(content)
    fields = {
        "hook_event_name": "PostToolUse" if call.response else "PreToolUse",
        "cwd": str(machine.workspace),
        "tool_name": call.tool,
        "tool_input": call.arguments,
        "tool_response": call.response,
    }
    return json.dumps(fields).encode()


def is_finished(run: Run) -> bool:
    return not any(words in run.stdout for words in UNFINISHED)


def shown(run: Run) -> str:
    remark = "" if is_finished(run) else " (out of time or memory)"
    return f"{run.seconds * 1000:.0f} ms, {run.peak_mb:.0f} MB{remark}"


def fastest(bench: Bench, machine: Machine, kind: Kind, count: int) -> Run:
    stdin = payload(machine, kind.call(count))
    hook = [bench.binary, "hook", "claude-code"]
    run = min((measure(hook, machine, stdin=stdin) for _ in range(REPEATS)), key=lambda it: it.seconds)
    is_right = kind.answer in run.stdout if kind.answer else not run.stdout
    if not is_right and is_finished(run):
        raise BenchmarkError(f"{count} {kind.name} got the wrong answer: {run.stdout[:500]}")
    return run


def growth(bench: Bench, machine: Machine, kind: Kind) -> Figure:
    count = bench.sized(kind.usual)
    usual, large = (fastest(bench, machine, kind, size) for size in (count, 10 * count))
    factor = max(large.seconds / usual.seconds, large.peak_mb / usual.peak_mb)
    met = factor <= MOST_GROWTH and is_finished(large)
    work = f"{count:,} {kind.name}; ten times that"
    return Figure(work, f"{shown(usual)}; {shown(large)}", "linear", met)


def refusal(bench: Bench, machine: Machine, name: str, source: str, stdin: bytes = b"") -> Figure:
    """`source` is the shell's command for the hook's input."""
    capped = f'ulimit -v {CAP_MIB * 1024}; {source} | "$0" hook claude-code'
    run = measure(["sh", "-c", capped, bench.binary], machine, stdin=stdin)
    if '"permissionDecision"' not in run.stdout:
        raise BenchmarkError(f"{name} was not stopped: {run.stdout[:500]}")
    met = is_finished(run)
    return Figure(f"Refusing {name}", shown(run), f"stopped by a limit, in {CAP_MIB} MiB", met)


def run(bench: Bench) -> Iterator[Figure]:
    machine = bench.machine("growth")
    measure([bench.binary, "catalog", "import", str(REPOSITORY / "examples/catalog.json")], machine)
    for kind in KINDS:
        yield growth(bench, machine, kind)
    yield refusal(bench, machine, "endless input", "yes")
    for name, call in EXPANSIONS.items():
        yield refusal(bench, machine, name, "cat", payload(machine, call))
