"""`setup` on many clients' folders, and `replay --transcripts` on a gigabyte."""

import json
from collections.abc import Iterator
from pathlib import Path

from .harness import Bench, BenchmarkError, Figure
from .process import measure

CLIENTS = 20
LINE = "export const sum = (rows) => rows.map(total);\n"
SOURCE = ("const { host } = useContext(ProjectContext); // https://docs.example\n" + LINE * 15) * 3


def write_client(folder: Path, files: int) -> None:
    """A tenth of the files are its own code, and the rest are in node_modules."""
    for number in range(files):
        parent = folder / ("app/node_modules" if number % 10 else "app/src") / f"part{number // 100}"
        parent.mkdir(parents=True, exist_ok=True)
        (parent / f"file{number}.js").write_text("" if number % 10 else SOURCE)
    (folder / "app/.env").write_text(f"DATABASE_URL=postgres://db.{folder.name}.example/app\n")


def write_session(path: Path, cwd: Path, calls: int) -> None:
    """Each call is followed by a result of 20 kB. The last one is on another client's server."""
    result = {"message": {"content": [{"type": "tool_result", "content": "a row\n" * 2850}]}}
    commands = ["git status", "psql -h db.firm0.example app -c 'select 1 from orders'"]
    commands = [commands[it % 2] for it in range(calls - 1)]
    with path.open("w") as file:
        for command in [*commands, "psql -h db.firm1.example app -c 'delete from orders'"]:
            call = {"type": "tool_use", "name": "Bash", "input": {"command": command}}
            print(json.dumps({"cwd": str(cwd), "message": {"content": [call]}}), file=file)
            print(json.dumps(result), file=file)


def run(bench: Bench) -> Iterator[Figure]:
    machine, files = bench.machine("laptop"), bench.sized(10_000)
    clients = machine.root / "home/clients"
    for number in range(CLIENTS):
        write_client(clients / f"firm{number}", files)
    done = measure([bench.binary, "setup", str(clients), "--yes", "--json"], machine)
    if [len(it["connections"]) for it in json.loads(done.stdout)["clients"]] != [1] * CLIENTS:
        raise BenchmarkError(f"setup did not find each client's server: {done.stdout[:2000]}")
    work = f"`setup` of {CLIENTS} clients with {CLIENTS * files:,} files"
    yield Figure(work, f"{done.seconds:.2f} s, {done.peak_mb:.0f} MB", "Under 5 s", done.seconds < 5)

    transcript, calls = machine.root / "home/.claude/projects/a/a.jsonl", bench.sized(50_000)
    transcript.parent.mkdir(parents=True)
    write_session(transcript, clients / "firm0", calls)
    done = measure([bench.binary, "replay", "--transcripts", "--json"], machine)
    report = json.loads(done.stdout)
    if (report["calls"], report["asked"], report["denied"]) != (calls, 0, 1):
        raise BenchmarkError(f"replay did not stop just the last call: {done.stdout[:2000]}")
    work = f"`replay --transcripts` of {transcript.stat().st_size / 1e6:,.0f} MB, with {calls:,} calls"
    yield Figure(work, f"{done.seconds:.1f} s, {done.peak_mb:.0f} MB", "Under 100 MB", done.peak_mb < 100)
