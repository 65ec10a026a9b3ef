"""`catalog import`, `catalog sync` and `scan` of a whole catalog, at two sizes."""

import json
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from .catalogs import SHAPES, catalog_file, example_datasets
from .harness import Bench, BenchmarkError, Figure, Machine
from .process import Run, measure
from .standin import control, serving

MOST_MB = 300
# Ten times the work may take this many times as long, for caches and deeper indexes.
LINEAR = 13
LOAD = """
import json, os, sys, time
started = time.perf_counter()
records = json.load(open(sys.argv[1], encoding="utf-8"))
print(time.perf_counter() - started, flush=True)
os._exit(0)
"""

Runs = dict[int, Run]


def run(bench: Bench) -> Iterator[Figure]:
    sizes = [bench.sized(10_000), bench.sized(100_000)]
    imports: Runs = {}
    scans: Runs = {}
    for size in sizes:
        machine = bench.machine(f"bulk-{size}")
        file = catalog_file(bench, size)
        imports[size] = hedgerow(bench, machine, size, "catalog", "import", str(file))
        yield beside_python(f"`catalog import`, {size:,} datasets", imports[size], file, machine)
        # The second scan also reads what the first remembered.
        for _ in range(2):
            scans[size] = hedgerow(bench, machine, size, "scan")
        shutil.rmtree(machine.root)
    yield from growth("`catalog import`", imports)
    yield from growth("`scan --json`", scans)
    yield from other_shapes(bench, sizes[0])
    yield from from_a_server(bench, sizes)


def hedgerow(bench: Bench, machine: Machine, size: int, *words: str, server: str = "") -> Run:
    environment = {"DATAHUB_GMS_URL": server} if server else {}
    done = measure([bench.binary, *words, "--json"], machine, environment=environment)
    result = json.loads(done.stdout)
    if result["datasets"] != size + example_datasets() or result.get("findings") == []:
        raise BenchmarkError(f"{' '.join(words)} missed part of the catalog: {done.stdout[:300]}")
    return done


def beside_python(work: str, ours: Run, file: Path, machine: Machine) -> Figure:
    """Python is timed over `json.load` alone, without its start or its clearing up."""
    theirs = float(measure([sys.executable, "-c", LOAD, str(file)], machine).stdout)
    return Figure(
        f"{work}, {file.stat().st_size / 1e6:,.0f} MB",
        f"{ours.seconds:.2f} s, {ours.seconds / theirs:.2f} times `json.load` ({theirs:.2f} s)",
        "no slower than `json.load`",
        ours.seconds <= theirs,
    )


def growth(work: str, runs: Runs, *, is_cpu: bool = False) -> Iterator[Figure]:
    """CPU time is ours alone, where the time on the clock is mostly a stand-in's."""
    (few, small), (many, large) = sorted(runs.items())
    times = [run.cpu_seconds if is_cpu else run.seconds for run in (small, large)]
    ratio = times[1] / max(times[0], 0.01)
    yield Figure(
        f"{work}, {few:,} and {many:,} datasets",
        f"{times[0]:.2f} s and {times[1]:.2f} s{' of our CPU' if is_cpu else ''}: {ratio:.1f} times",
        f"linear: at most {LINEAR} times",
        ratio <= LINEAR,
    )
    yield Figure(
        f"{work}, peak memory",
        f"{small.peak_mb:.0f} MB and {large.peak_mb:.0f} MB",
        f"under {MOST_MB} MB",
        large.peak_mb < MOST_MB,
    )


def other_shapes(bench: Bench, size: int) -> Iterator[Figure]:
    for shape in SHAPES:
        if shape != "plain":
            machine, file = bench.machine(f"bulk-{shape}"), catalog_file(bench, size, shape)
            ours = hedgerow(bench, machine, size, "catalog", "import", str(file))
            yield beside_python(f"`catalog import`, {size:,} datasets, {shape}", ours, file, machine)
            shutil.rmtree(machine.root)
            file.unlink()


def from_a_server(bench: Bench, sizes: list[int]) -> Iterator[Figure]:
    if bench.standin is None:
        yield Figure("`catalog sync`, and `scan` of a server", "not measured: give --standin")
        return
    commands: dict[str, Runs] = {"catalog sync": {}, "scan": {}}
    for size in sizes:
        machine = bench.machine(f"bulk-server-{size}")
        with serving(bench.standin, catalog_file(bench, size)) as url:
            for command, runs in commands.items():
                control(url, "DELETE", "requests")
                runs[size] = hedgerow(bench, machine, size, *command.split(), server=url)
                requests = len(control(url, "GET", "requests"))
                yield Figure(
                    f"`{command}` from the stand-in, {size:,} datasets",
                    f"{requests:,} requests",
                    f"at most {size // 100:,}",
                    requests <= size // 100,
                )
        shutil.rmtree(machine.root)
    for command, runs in commands.items():
        yield from growth(f"`{command}` from the stand-in", runs, is_cpu=True)
