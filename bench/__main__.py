"""Builds a release, runs each suite, and prints the figures as Markdown tables."""

import argparse
import os
import platform
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from . import bulk, dbt, growth, hook, laptop, million, server, tail
from .harness import Bench, BenchmarkError, Figure
from .process import build_release

SUITES: dict[str, Callable[[Bench], Iterable[Figure]]] = {
    "hook": hook.run,
    "tail": tail.run,
    "bulk": bulk.run,
    "growth": growth.run,
    "server": server.run,
    "dbt": dbt.run,
    "laptop": laptop.run,
    "million": million.run,
}


def peer(text: str) -> tuple[str, list[str]]:
    words = shlex.split(text)
    program = shutil.which(words[0]) if words else None
    if program is None:
        raise argparse.ArgumentTypeError(f"no program was found for {text!r}")
    return Path(program).name, [os.path.abspath(program), *words[1:]]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=SUITES, help="run this suite alone; repeatable")
    add("--peer", action="append", default=[], type=peer, metavar="COMMAND",
        help="another guard's Claude Code hook, to time in the same run; repeatable")
    add("--standin", type=Path, default=os.environ.get("HEDGEROW_STANDIN"), metavar="PROGRAM",
        help="a stand-in for DataHub, for the figures that need a server")
    add("--binary", type=Path, help="time this hedgerow, and build none")
    add("--seed", type=int, default=1, help="of the generated catalogs and projects")
    add("--scale", type=float, default=1.0, help="multiplies every size; 0.01 is a quick trial")
    add("--runs", type=int, default=2000, help="how often each hook call is timed")
    return parser.parse_args()


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{memory:.0f} GiB, {platform.system()}, Python {platform.python_version()}"
    )


def show(suite: str, figures: Iterable[Figure]) -> None:
    print(f"\n### {suite}\n\n| Work | Measured | Goal | Met |\n|---|---|---|---|", flush=True)
    for figure in figures:
        met = {True: "yes", False: "**no**", None: ""}[figure.met]
        print(f"| {figure.work} | {figure.measured} | {figure.goal} | {met} |", flush=True)


def main() -> int:
    chosen = options()
    binary = (chosen.binary or build_release()).resolve()
    print(f"{hardware()}. Seed {chosen.seed}, scale {chosen.scale:g}.")
    with tempfile.TemporaryDirectory(prefix="hedgerow-bench-") as scratch:
        # Every run then starts from a file that the kernel has cached in the same way.
        installed = shutil.copy2(binary, scratch)
        bench = Bench(
            binary=str(installed),
            scratch=Path(scratch).resolve(),
            seed=chosen.seed,
            scale=chosen.scale,
            runs=chosen.runs,
            peers=dict(chosen.peer),
            standin=chosen.standin.resolve() if chosen.standin else None,
        )
        try:
            for suite in chosen.only or SUITES:
                show(suite, SUITES[suite](bench))
        except BenchmarkError as error:
            print(f"bench: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
