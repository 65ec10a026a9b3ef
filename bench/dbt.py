"""`check` and the hook on a generated dbt project, against dbt's own cold parse of it."""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from . import dbt_project
from .dbt_project import PLANTED, THEIR_TABLE, Model
from .harness import REPOSITORY, Bench, BenchmarkError, Figure, Machine
from .process import Run, measure

DBT = ["dbt-core==1.11.16", "dbt-postgres==1.11.0"]
REPEATS = 5
DENIED = 6


@dataclass(frozen=True)
class Project:
    machine: Machine
    models: list[Model]

    @property
    def size(self) -> str:
        return f"{len(self.models) + 1:,} models"


def generate(bench: Bench, count: int) -> Project:
    machine = bench.machine(f"dbt-{count}")
    catalog = machine.root / "catalog.json"
    models = dbt_project.write(machine.workspace, catalog, count, bench.seed)
    measure([bench.binary, "catalog", "import", str(catalog)], machine)
    (machine.workspace / ".gitignore").write_text("target/\nlogs/\n")
    return Project(machine, models)


def median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


def check(bench: Bench, project: Project) -> Run:
    command = [bench.binary, "check", "--json"]
    runs = [measure(command, project.machine, statuses=[DENIED]) for _ in range(REPEATS)]
    for report in (json.loads(run.stdout) for run in runs):
        found = [(finding["file"], finding["name"]) for finding in report["findings"]]
        has_read_all = report["files"]["checked"] > len(project.models) and not report["unreadable"]
        if found != [(PLANTED, THEIR_TABLE)] or not has_read_all:
            raise BenchmarkError(f"check did not find just the planted model: {str(report)[:2000]}")
    return median(runs)


def cold_parse(project: Project) -> Run:
    """Leaves target/manifest.json. Parsing connects to nothing, and neither do these settings."""
    made = subprocess.run(
        [REPOSITORY / ".ci/python-env", *DBT], stdout=subprocess.PIPE, text=True, check=True
    )
    dbt = f"{made.stdout.strip()}/bin/dbt"
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    run = measure([dbt, "parse", "--no-partial-parse"], project.machine, environment=quiet)
    nodes = json.loads((project.machine.workspace / "target/manifest.json").read_text())["nodes"]
    parsed = sum(node["resource_type"] == "model" for node in nodes.values())
    if parsed != len(project.models) + 1:
        raise BenchmarkError(f"dbt parsed {parsed} of {project.size}")
    return run


def hook(bench: Bench, project: Project, tool: str, given: dict[str, str], *, denies: bool) -> Run:
    event = {
        "session_id": "bench",
        "cwd": str(project.machine.workspace),
        "hook_event_name": "PreToolUse",
        "tool_name": tool,
        "tool_input": given,
    }
    command, payload = [bench.binary, "hook", "claude-code"], json.dumps(event).encode()
    runs = [measure(command, project.machine, stdin=payload) for _ in range(REPEATS)]
    for said in (run.stdout for run in runs):
        is_full_deny = "ZR-001" in said and THEIR_TABLE in said and "ZR-018" not in said
        if not (is_full_deny if denies else said == ""):
            raise BenchmarkError(f"the hook said {said!r} to {given}")
    return median(runs)


def hooks(bench: Bench, project: Project) -> Iterator[Figure]:
    mart = next(model for model in reversed(project.models) if model.layer == "marts")
    edit = {"file_path": str(project.machine.workspace / mart.path), "old_string": "from joined"}
    calls = [
        ("`dbt build`, denied for the planted model", "Bash", {"command": "dbt build"}, True),
        ("`dbt run -s` one model, silent", "Bash", {"command": f"dbt run -s {mart.name}"}, False),
        ("an edit of one model, silent", "Edit", {**edit, "new_string": "from joined j"}, False),
        (
            "an edit of one model, denied",
            "Edit",
            {**edit, "new_string": f"from {THEIR_TABLE}"},
            True,
        ),
    ]
    for work, tool, given, denies in calls:
        run = hook(bench, project, tool, given, denies=denies)
        measured = f"{run.seconds * 1000:.0f} ms, {run.peak_mb:.0f} MB"
        yield Figure(f"The hook on {work}; {project.size}", measured)


def run(bench: Bench) -> Iterator[Figure]:
    count = max(10, bench.sized(1_000))
    project = generate(bench, count)
    bare = check(bench, project)
    parse = cold_parse(project)
    versions = ", ".join(package.replace("==", " ") for package in DBT)
    yield Figure(
        f"A cold `dbt parse` ({versions}); {project.size}",
        f"{parse.seconds:.1f} s, {parse.peak_mb:.0f} MB",
    )
    for state, checked in [("without", bare), ("with", check(bench, project))]:
        ratio = parse.seconds / checked.seconds
        yield Figure(
            f"`check`, {state} a manifest; {project.size}",
            f"{checked.seconds:.2f} s, {checked.peak_mb:.0f} MB: {ratio:.0f} times faster",
            "at least 20 times faster than `dbt parse`",
            ratio >= 20,
        )
    yield from hooks(bench, project)

    large = generate(bench, 10 * count)
    checked = check(bench, large)
    growth = checked.seconds / bare.seconds
    yield Figure(
        f"`check`; {large.size}",
        f"{checked.seconds:.2f} s, {checked.peak_mb:.0f} MB: {growth:.1f} times as long",
        "linear: at most 12 times as long",
        growth <= 12,
    )
