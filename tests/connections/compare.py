"""Checks that hedgerow says where the real programs connect."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import effects
import servers
from case import Case, Dice, Place
from dbt_cases import dbt
from mysql_cases import mysql
from postgres_cases import pg_dump, psql
from python_cases import psycopg, sqlalchemy
from relay import Relay
from scratch import Scratch

COUNTS = {psql: 150, pg_dump: 50, mysql: 100, psycopg: 40, sqlalchemy: 30, dbt: 5}
UNKNOWN_ALLOWED = 0.02


def cases(seed: int, postgres: list[int], mariadb: list[int]) -> Iterator[Case]:
    for make, count in COUNTS.items():
        for number in range(count):
            dice = Dice(f"{seed} {make.__name__} {number}")
            dice.ports = mariadb if make is mysql else postgres
            yield make(dice)


def outcome(real: Place, said: set[Place]) -> str:
    if said == {real}:
        return "agree"
    for port, database in said:
        if port not in (None, real.port) or database not in (None, real.database):
            return "disagree"
    return "unknown"


def compare(stack: ExitStack, seed: int) -> Counter[tuple[str, str]]:
    """Prints each case that does not agree, and counts by program and outcome."""
    root = Path(stack.enter_context(TemporaryDirectory()))
    root.chmod(0o755)
    ports = [servers.postgres(stack, root / f"postgres{it}") for it in range(3)]
    relay = Relay(servers.mariadb(stack, root / "mariadb"), count=3)
    counts: Counter[tuple[str, str]] = Counter()
    for case in cases(seed, ports, relay.ports):
        scratch = Scratch(root / "case", case)
        said, real = scratch.predicted(), scratch.observed()
        if real.port == relay.server_port:
            real = real._replace(port=relay.last_used)
        result = outcome(real, said)
        counts[case.program, result] += 1
        if result != "agree":
            print(f"=== {result}: {case.program} reached {real}, hedgerow said {said}")
            print(case, end="\n\n", flush=True)
    logs = {port: root / f"postgres{it}" / "log" for it, port in enumerate(ports)}
    counts.update(effects.compare(root, logs, seed))
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    with ExitStack() as stack:
        counts = compare(stack, seed)
    totals: Counter[str] = Counter()
    for (program, result), count in sorted(counts.items()):
        print(f"{program:12}{result:10}{count:4}")
        totals[result] += count
    allowed = int(UNKNOWN_ALLOWED * totals.total())
    print(
        f"{totals.total()} cases: {totals['disagree']} disagree, "
        f"{totals['unknown']} unknown ({allowed} allowed)"
    )
    return int(totals["disagree"] > 0 or totals["unknown"] > allowed)


if __name__ == "__main__":
    sys.exit(main())
