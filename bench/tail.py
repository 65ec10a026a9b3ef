"""The calls that a user would feel: whole dbt builds, a slow or absent server, and the largest edits."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from . import dbt_project
from .harness import REPOSITORY, Bench, BenchmarkError, Figure, Machine
from .large_calls import QUERY, each
from .process import Run, measure
from .relay import relaying
from .standin import control, serving

REPEATS = 3
BUILD: dict[str, object] = {"command": "dbt build"}
CLIENTS = """version: 1
clients:
  - id: northstar
    domain: urn:li:domain:northstar-commerce
    connections: [{at: "postgres://db.northstar.example", env: DEV}]
"""


def hook(bench: Bench, machine: Machine, tool: str, given: dict[str, object], url: str = "") -> Run:
    event = {
        "session_id": "bench",
        "tool_use_id": uuid.uuid4().hex,
        "cwd": str(machine.workspace),
        "hook_event_name": "PreToolUse",
        "tool_name": tool,
        "tool_input": given,
    }
    server = {"DATAHUB_GMS_URL": url} if url else {}
    command = [bench.binary, "hook", "claude-code"]
    return measure(command, machine, stdin=json.dumps(event).encode(), environment=server)


def median(bench: Bench, machine: Machine, tool: str, given: dict[str, object]) -> Run:
    runs = [hook(bench, machine, tool, given) for _ in range(REPEATS)]
    return sorted(runs, key=lambda run: run.seconds)[REPEATS // 2]


def is_silent(run: Run) -> bool:
    return "permissionDecision" not in run.stdout


def shown(run: Run) -> str:
    return f"{'silent' if is_silent(run) else 'stopped'}, {run.seconds * 1000:,.0f} ms, {run.peak_mb:.0f} MB"


def project(bench: Bench, count: int) -> tuple[Machine, Path]:
    """Its planted model is left out, so that a build in development is safe."""
    machine = bench.machine(f"tail-dbt-{count}")
    catalog = machine.root / "catalog.json"
    dbt_project.write(machine.workspace, catalog, count + 1, bench.seed)
    (machine.workspace / dbt_project.PLANTED).unlink()
    return machine, catalog


def selections(bench: Bench, machine: Machine, count: int) -> Iterator[Figure]:
    last = dbt_project.models(count, bench.seed)[-1].name
    for work, selector in (("one model", last), ("one model and all below it", f"{last}+")):
        run = median(bench, machine, "Bash", {"command": f"dbt build -s {selector}"})
        yield Figure(f"A dev `dbt build` of {work}, among {count:,}", shown(run), "silent", is_silent(run))


def builds(bench: Bench) -> Iterator[Figure]:
    runs = []
    for count in (bench.sized(5_000), bench.sized(20_000)):
        machine, catalog = project(bench, count)
        measure([bench.binary, "catalog", "import", str(catalog)], machine)
        runs.append(run := median(bench, machine, "Bash", BUILD))
        if len(runs) == 1:
            yield from selections(bench, machine, count)
        # Silence counts only if the last model would have been read.
        (machine.workspace / dbt_project.PLANTED).write_text(dbt_project.FIXED_FILES[dbt_project.PLANTED])
        if is_silent(run) and "ZR-001" not in hook(bench, machine, "Bash", BUILD).stdout:
            raise BenchmarkError(f"a build of {count} models missed the planted one")
        goal, limit = ("under 200 ms", 0.2) if len(runs) == 1 else ("linear", 5 * runs[0].seconds)
        met = is_silent(run) and run.seconds < limit
        yield Figure(f"A dev `dbt build` of {count:,} models", shown(run), f"silent; {goal}", met)
        shutil.rmtree(machine.root)


def trail(bench: Bench) -> Iterator[Figure]:
    count = bench.sized(500)
    machine, catalog = project(bench, count)
    measure([bench.binary, "catalog", "import", str(catalog)], machine)

    def size() -> int:
        measure([bench.binary, "audit", "tidy"], machine)
        return (machine.state / "audit.db").stat().st_size

    hook(bench, machine, "Bash", {"command": f"psql -c '{QUERY}'"})
    before = size()
    if "ZR-004" not in hook(bench, machine, "Bash", {"command": "dbt build --target prod"}).stdout:
        raise BenchmarkError("a production build was not asked about")
    added = size() - before
    replay = json.loads(measure([bench.binary, "replay", "--json"], machine).stdout)
    is_exact = (replay["replayed"], replay["changes"]) == (2, [])
    measured = f"{added / 1000:.0f} KB; `replay` is {'exact' if is_exact else 'wrong'}"
    work = f"Trail added by one asked production build of {count} models"
    yield Figure(work, measured, "under 50 KB, and exact", added < 50_000 and is_exact)
    shutil.rmtree(machine.root)


def distant(bench: Bench, standin: Path) -> Iterator[Figure]:
    depths = []
    for count in (bench.sized(50), bench.sized(500)):
        machine, catalog = project(bench, count)
        with serving(standin, catalog) as url, relaying(url, hold=0.15) as relay:
            # The relay remembers replies, so that the stand-in's own slowness is not what is timed.
            for _ in range(12):
                shutil.rmtree(machine.state, ignore_errors=True)
                relay.reset()
                run = hook(bench, machine, "Bash", BUILD, relay.url)
                relay.wait_until_idle()
                if not relay.forwarded:
                    break
            depths.append(relay.depth)
            row = json.loads(measure([bench.binary, "audit", "list", "--json"], machine).stdout)[0]
        is_checked = not row["decision"]["provenance"]["degraded"]
        measured = f"{shown(run)}; {relay.depth} round trips{'' if is_checked else ', and unfinished'}"
        met = is_silent(run) and is_checked and depths[-1] <= depths[0]
        work = f"A dev `dbt build` of {count} models, cold, with the stand-in 150 ms away"
        yield Figure(work, measured, "silent; round trips do not grow", met)
        shutil.rmtree(machine.root)


def outage(bench: Bench, standin: Path) -> Iterator[Figure]:
    machine = bench.machine("tail-outage")
    machine.state.mkdir()
    (machine.state / "clients.yaml").write_text(CLIENTS)
    query: dict[str, object] = {"command": "psql -h db.northstar.example -c 'update orders set a = 1'"}
    with serving(standin, REPOSITORY / "examples/catalog.json") as url:
        control(url, "POST", "faults", {"kind": "hang"})
        runs = []
        for _ in range(4):
            runs.append(hook(bench, machine, "Bash", query, url))
            # Longer than the pause after a failure.
            time.sleep(6)
    slowest = max(runs[1:], key=lambda run: run.seconds)
    measured = f"the first call {shown(runs[0])}; the slowest after it {shown(slowest)}"
    met = all(map(is_silent, runs)) and slowest.seconds < 0.1
    yield Figure("Safe work on a claimed connection, while the stand-in hangs", measured, "silent, with no wait", met)


def python_module(number: int, functions: int, imports: range) -> str:
    lines = [f"from app.part{it} import TABLE_{it}, Service{it}" for it in imports]
    lines += ["import logging", "from dataclasses import dataclass", f"TABLE_{number} = 'northstar_dev.raw.orders'"]
    lines += ["@dataclass", f"class Service{number}:", "    name: str = ''", "    def close(self):", "        return None"]
    function = """
def handle_#(request, rows, limit=10):
    "Groups the rows of one request."
    totals = {}
    for row in rows[:limit]:
        if row.get("status") in ("open", "paid") and row["amount"] > #:
            totals[row["name"]] = totals.get(row["name"], 0) + row["amount"]
        else:
            logging.info(f"skipped {row['id']} of {request.user}")
    return sorted(totals.items(), key=lambda item: -item[1])
"""
    return "\n".join(lines) + each(functions, function)


def edits(bench: Bench) -> Iterator[Figure]:
    machine = bench.machine("tail-edits")
    measure([bench.binary, "catalog", "import", str(REPOSITORY / "examples/catalog.json")], machine)
    (machine.workspace / "app").mkdir()
    for number in range(200):
        (machine.workspace / f"app/part{number}.py").write_text(python_module(number, 80, range(number)[-5:]))
    (machine.workspace / "main.py").write_text(python_module(200, 400, range(0, 200, 4)) + "pass\n")
    output = {"output_type": "display_data", "data": {"image/png": "A" * 100_000}}
    cells = [{"cell_type": "code", "id": f"c{n}", "source": [f"total = {n}"], "outputs": [output]} for n in range(300)]
    (machine.workspace / "big.ipynb").write_text(json.dumps({"cells": cells}, indent=1))

    def timed(tool: str, given: dict[str, object], key: str) -> Run:
        if "ZR-001" not in hook(bench, machine, tool, {**given, key: f"db.execute('{QUERY}')\n"}).stdout:
            raise BenchmarkError(f"{given} was not read")
        return median(bench, machine, tool, {**given, key: "total = 0\n"})

    run = timed("Edit", {"file_path": "main.py", "old_string": "pass\n"}, "new_string")
    work = "An edit of a Python file of 4,000 lines that imports 50 modules of 800"
    yield Figure(work, shown(run), "under 50 ms", is_silent(run) and run.seconds < 0.05)
    run = timed("NotebookEdit", {"notebook_path": "big.ipynb", "cell_id": "c7"}, "new_source")
    yield Figure("An edit of a 30 MB notebook", shown(run), "under 150 MiB", is_silent(run) and run.peak_mb < 157)


def patches(bench: Bench) -> Iterator[Figure]:
    def imported(count: int) -> Run:
        machine = bench.machine(f"tail-patches-{count}")
        subject = {"entityType": "dataset", "entityUrn": "urn:li:dataset:(urn:li:dataPlatform:hive,a.b,PROD)"}
        change = {**subject, "changeType": "PATCH", "aspectName": "upstreamLineage"}
        names = (f"urn:li:dataset:(urn:li:dataPlatform:hive,a.t{n},PROD)" for n in range(count))
        adds = ([{"op": "add", "path": f"/upstreams/{it}", "value": {"dataset": it}}] for it in names)
        (machine.root / "c.json").write_text(json.dumps([{**change, "aspect": {"json": it}} for it in adds]))
        return measure([bench.binary, "catalog", "import", str(machine.root / "c.json")], machine)

    count = bench.sized(500)
    few, many = imported(count), imported(10 * count)
    measured = f"{few.seconds * 1000:,.0f} ms; {many.seconds * 1000:,.0f} ms"
    yield Figure(f"{count} patches to one aspect; ten times that", measured, "linear", many.seconds < 15 * few.seconds)


def run(bench: Bench) -> Iterator[Figure]:
    yield from builds(bench)
    yield from trail(bench)
    yield from edits(bench)
    yield from patches(bench)
    if bench.standin is None:
        yield Figure("A distant or absent server", "not measured: give --standin")
        return
    yield from distant(bench, bench.standin)
    yield from outage(bench, bench.standin)
