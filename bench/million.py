"""`scan` of the largest catalog that it is meant for."""

import shutil
from collections.abc import Iterator

from .bulk import MOST_MB, hedgerow
from .catalogs import catalog_file
from .harness import Bench, Figure


def run(bench: Bench) -> Iterator[Figure]:
    size = bench.sized(1_000_000)
    machine, file = bench.machine("million"), catalog_file(bench, size)
    hedgerow(bench, machine, size, "catalog", "import", str(file))
    file.unlink()
    scan = hedgerow(bench, machine, size, "scan")
    measured = f"{scan.seconds:.0f} s, {scan.peak_mb:,.0f} MB"
    yield Figure(f"`scan --json` of {size:,} datasets", measured, f"under {MOST_MB} MB", scan.peak_mb < MOST_MB)
    shutil.rmtree(machine.root)
