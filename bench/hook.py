"""What the hook adds to a tool call, beside `cat` reading the same payload and any peers."""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing

from .calls import CALLS_IN_A_SESSION, Call, time_together
from .catalogs import catalog_file
from .harness import Bench, BenchmarkError, Figure, Machine
from .process import measure

NO_DATA = "git status --short && ls -la src | head -20"
SAFE = "snowsql -q 'select count(*) from northstar.marketing_leads'"
JOIN = (
    "snowsql -q 'select l.email, p.phone from northstar.marketing_leads l "
    "join bluepeak.patient_contacts p on l.email = p.email'"
)
BY_CONNECTION = "psql -h db7.client31.example shop -c 'delete from customers where id = 1'"
CLIENTS, ADDRESSES_EACH = 50, 10


def is_silent(answer: str) -> bool:
    return answer == ""


def is_denied(answer: str) -> bool:
    wanted = '"permissionDecision":"deny"' in answer and "ZR-001" in answer
    return wanted and "not recorded" not in answer


def with_catalog(bench: Bench, name: str, datasets: int) -> Machine:
    machine = bench.machine(name)
    measure([bench.binary, "catalog", "import", str(catalog_file(bench, datasets))], machine)
    return machine


def with_clients(bench: Bench) -> Machine:
    """The workspace is the first client's folder, with no policy and no catalog."""
    machine = bench.machine("hook-clients")
    shutil.rmtree(machine.workspace / ".hedgerow")
    lines = ["version: 1", "clients:"]
    for client in range(CLIENTS):
        folder = machine.root / f"client{client}" if client else machine.workspace
        folder.mkdir(exist_ok=True)
        lines += [f"  - id: client{client}", f"    folders: [{folder}]", "    connections:"]
        lines += [
            f"      - at: postgres://db{n}.client{client}.example" for n in range(ADDRESSES_EACH)
        ]
    machine.state.mkdir(parents=True, exist_ok=True)
    (machine.state / "clients.yaml").write_text("\n".join(lines) + "\n")
    (machine.workspace / "export.csv").write_text("name\n")
    return machine


def audit_rows(machine: Machine) -> int:
    with closing(sqlite3.connect(machine.state / "audit.db")) as trail:
        return int(trail.execute("SELECT count(*) FROM decisions").fetchone()[0])


def fill_audit_trail(call: Call, rows: int) -> None:
    """Copies the row of one real call, under ids as scattered as real ones."""
    measure(call.program, call.machine, stdin=call.payload())
    ids = {
        "seq": "NULL",
        "id": "lower(hex(randomblob(5))) || printf('%02x', n % 256) || n",
        "session_id": f"printf('%08x', n / {CALLS_IN_A_SESSION} * 2654435761 % 4294967296) "
        "|| substr(session_id, 9)",
        "tool_use_id": "'toolu_' || lower(hex(randomblob(12)))",
    }
    with closing(sqlite3.connect(call.machine.state / "audit.db")) as trail:
        columns = [column[1] for column in trail.execute("PRAGMA table_info(decisions)")]
        trail.executescript(
            f"""PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
            WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT {rows}),
                first AS MATERIALIZED (SELECT * FROM decisions)
            INSERT INTO decisions SELECT {", ".join(ids.get(name, name) for name in columns)}
            FROM copies, first;
            PRAGMA journal_mode = WAL"""
        )


def run(bench: Bench) -> Iterator[Figure]:
    hook = [bench.binary, "hook", "claude-code"]
    many, few, rows = bench.sized(100_000), bench.sized(1_000), bench.sized(1_000_000)
    large, small = with_catalog(bench, "hook-large", many), with_catalog(bench, "hook-small", few)
    used = bench.machine("hook-used")
    shutil.copytree(large.state, used.state)

    cat = Call([shutil.which("cat") or "/bin/cat"], large, NO_DATA, lambda said: NO_DATA in said)
    no_data, safe = Call(hook, large, NO_DATA, is_silent), Call(hook, large, SAFE, is_silent)
    join, join_small, join_used = (Call(hook, it, JOIN, is_denied) for it in (large, small, used))
    listed = with_clients(bench)
    by_connection = Call(hook, listed, BY_CONNECTION, lambda said: "ZR-003" in said)
    idle, own_file = (Call(hook, listed, it, is_silent) for it in (NO_DATA, "cat export.csv"))
    peers = {
        name: Call(program, bench.machine(f"peer-{name}"), NO_DATA, lambda _: True)
        for name, program in bench.peers.items()
    }
    fill_audit_trail(join_used, rows)
    # Or the first sync of the disk would pay for all of this set-up.
    os.sync()
    calls = [cat, no_data, safe, join, join_small, join_used, *peers.values()]
    time_together([*calls, by_connection, idle, own_file], bench.runs, bench.seed)

    recorded = [audit_rows(machine) for machine in (large, small, used)]
    if recorded != [safe.count + join.count, join_small.count, rows + join_used.count]:
        raise BenchmarkError(f"a call on data has no audit row: there are {recorded}")
    peak_mb = max(measure(hook, large, stdin=join.payload()).peak_mb for _ in range(20))

    def beside(work: str, call: Call, base: Call, name: str, most: float | None) -> Figure:
        ratio = call.median / base.median
        measured = f"{call.median:.2f} ms, {ratio:.2f} × {name}"
        if most is None:
            return Figure(work, measured)
        return Figure(work, measured, f"at most {most:g} ×", ratio <= most)

    def like_the_join(work: str, call: Call) -> Figure:
        change = call.median / join.median - 1
        return Figure(work, f"{call.median:.2f} ms, {change:+.0%}", "within 20%", abs(change) <= 0.2)

    yield Figure("`cat` reading the payload", f"{cat.median:.2f} ms")
    yield beside("A call that touches no data", no_data, cat, "`cat`", 2)
    for name, peer in peers.items():
        yield beside(f"The same, beside {name} ({peer.median:.2f} ms)", no_data, peer, name, 1)
    yield beside(f"A safe query, {many:,} datasets", safe, cat, "`cat`", None)
    yield beside(f"The cross-client join, {many:,} datasets", join, cat, "`cat`", 4)
    tail = join.p99 / join.median
    yield Figure("Its p99", f"{join.p99:.2f} ms, {tail:.2f} × the median", "at most 2 ×", tail <= 2)
    yield Figure("Its peak memory", f"{peak_mb:.1f} MB", "under 20 MB", peak_mb < 20)
    yield like_the_join(f"The join, {few:,} datasets", join_small)
    yield like_the_join(f"The join, {many:,} datasets and {rows:,} audit rows", join_used)
    many_clients = f"{CLIENTS} clients and {CLIENTS * ADDRESSES_EACH} addresses"
    yield beside(f"A denial by connection, {many_clients}", by_connection, join, "the join", 1)
    yield beside(f"A call that touches no data, {many_clients}", idle, cat, "`cat`", None)
    yield beside("A read of one's own file there", own_file, idle, "that call", 1.1)
