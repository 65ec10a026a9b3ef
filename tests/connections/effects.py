"""Checks that hedgerow says where a program that shows no SQL connects, and what it does there."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import psycopg
from case import DATABASES, USER, Dice, Place
from psycopg import sql
from scratch import Scratch
from tool_cases import COUNTS, ToolCase

EFFECTS = {"read": "reads", "write": "changes", "mutate": "changes", "destructive": "destroys"}
ORDER = ["reads", "changes", "destroys"]

Effects = dict[Place, str]
Rows = dict[tuple[Place, str], int]


def connect(port: int, database: str) -> psycopg.Connection:
    return psycopg.connect(host="127.0.0.1", port=port, user=USER, dbname=database, autocommit=True)


def rows(ports: list[int]) -> Rows:
    """How many rows each table has. A database that was dropped is made again, empty."""
    counts: Rows = {}
    for port in ports:
        with connect(port, "postgres") as server:
            present = [name for (name,) in server.execute("select datname from pg_database")]
            for name in set(DATABASES) - set(present):
                server.execute(sql.SQL("create database {}").format(sql.Identifier(name)))
        for name in DATABASES:
            with connect(port, name) as database:
                tables = "select table_name from information_schema.tables where table_schema = 'public'"
                for (table,) in database.execute(tables).fetchall():
                    count = sql.SQL("select count(*) from {}").format(sql.Identifier(table))
                    counts[Place(port, name), table] = database.execute(count).fetchall()[0][0]
    return counts


def empty(places: set[Place]) -> None:
    for port, name in places:
        with connect(port or 0, name or "") as database:
            database.execute("drop schema public cascade; create schema public")


def predicted(scratch: Scratch) -> Effects:
    call = ["--tool", "Bash", "--command", scratch.case.command]
    steps = json.loads(scratch.hedgerow("evaluate", "--json", "--explain", *call).stdout)["steps"]
    said: Effects = {}
    for touch in (it["touch"] for it in steps["touches"]):
        address = (touch.get("connection", {}).get("route") or [{}])[0]
        place = Place(address.get("port"), address.get("path", [None])[0])
        said[place] = max(said.get(place, "reads"), EFFECTS[touch["intent"]], key=ORDER.index)
    return said


def observed(scratch: Scratch, case: ToolCase, logs: dict[int, Path]) -> Effects:
    """Where it logged in, by the servers' logs, and what became of the tables."""
    done = scratch.run("bash", "-c", case.preparation)
    if done.returncode:
        raise RuntimeError(f"Not prepared:\n{case}\n{done.stdout}{done.stderr}")
    for name, text in case.later.items():
        (scratch.work / name).write_text(text)
    before, starts = rows(list(logs)), {port: len(log.read_text()) for port, log in logs.items()}
    scratch.run("bash", "-c", case.command)
    real: Effects = {}
    for port, log in logs.items():
        names = re.findall(r"authorized: .*database=(\w+)", log.read_text()[starts[port] :])
        real |= {Place(port, name): "reads" for name in names if name in DATABASES}
    after = rows(list(logs))
    real |= {place: "changes" for (place, _), _ in after.items() - before.items()}
    for (place, table), count in before.items():
        if table == "things" and after.get((place, table), -1) < count:
            real[place] = "destroys"
    empty({place for place, _ in after})
    return real


def compare(root: Path, logs: dict[int, Path], seed: int) -> Iterator[tuple[str, str]]:
    """Each case's program and outcome. It empties every database."""
    empty({Place(port, name) for port in logs for name in DATABASES})
    for make, count in COUNTS.items():
        for turn in range(count):
            dice = Dice(f"{seed} {make.__name__} {turn}")
            dice.ports = list(logs)
            case = make(dice, turn)
            scratch = Scratch(root / "case", case)
            (scratch.work / "node_modules").symlink_to(os.environ["NODE_MODULES"])
            said, real = predicted(scratch), observed(scratch, case, logs)
            if said != real or not real:
                print(f"=== disagree: {case.program} did {real}, hedgerow said {said}")
                print(case, end="\n\n", flush=True)
            yield case.program, "agree" if real and said == real else "disagree"
