"""`hedgerow run` against real PostgreSQL servers that want passwords."""

import json
import os
import shlex
import subprocess
import unittest
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import servers
from case import USER

DRIVER = Path(__file__).resolve().parents[1] / "hosts/driver/run"
CLIENTS = ("acme", "birch")

# Each takes a client's number, so that no hook can tell from the call where it connects.
COMPILED = """
#include <libpq-fe.h>
#include <stdio.h>
int main(int count, char **words) {
    char settings[64];
    snprintf(settings, sizeof settings, "service=s%s", words[1]);
    PGconn *connection = PQconnectdb(settings);
    fputs(PQerrorMessage(connection), stderr);
    return PQstatus(connection) != CONNECTION_OK;
}
"""
SCRIPT = f"""
import json, sys, psycopg
host, port = json.load(open("places.json"))[int(sys.argv[1])]
psycopg.connect(host=host, port=port, user="{USER}", dbname="postgres")
"""
PROGRAMS = {
    "compiled": "./compiled {}",
    "python": "python connect.py {}",
    "dbt": "dbt debug --connection --profile p{}",
}


class Logins(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(TemporaryDirectory()))
        stack = self.enterContext(ExitStack())
        self.root.chmod(0o755)
        self.own = self.root / "acme"
        self.environment = servers.ENVIRONMENT | {
            "HOME": str(self.root),
            "HEDGEROW_HOME": str(self.root / "state"),
            "DO_NOT_TRACK": "1",
        }
        # By their sockets, which reach into the network namespace that the real host runs in.
        places, profiles, clients, services, passwords = [], {}, [], "", ""
        for number, client in enumerate(CLIENTS):
            (self.root / client).mkdir()
            host, password = str(self.root / f"server{number}"), f"password-of-{client}"
            port = servers.postgres_with_password(stack, Path(host), password)
            places.append([host, port])
            services += f"[s{number}]\nhost={host}\nport={port}\nuser={USER}\ndbname=postgres\n"
            passwords += f"{host}:{port}:*:{USER}:{password}\n"
            output = {"type": "postgres", "host": host, "port": port, "user": USER}
            output |= {"password": password, "dbname": "postgres", "schema": "s"}
            profiles[f"p{number}"] = {"target": "t", "outputs": {"t": output}}
            claim = {"at": f"postgres://localhost:{port}"}
            clients.append({"id": client, "folders": [str(self.root / client)], "connections": [claim]})
        for name, text in {
            ".pg_service.conf": services,
            ".pgpass": passwords,
            ".dbt/profiles.yml": json.dumps(profiles),
            "state/clients.yaml": json.dumps({"version": 1, "clients": clients}),
            "birch/notes.txt": "private notes",
            "acme/places.json": json.dumps(places),
            "acme/connect.py": SCRIPT,
            "acme/dbt_project.yml": "name: shop\nprofile: p0\n",
        }.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
            (self.root / name).chmod(0o600)
        build = ["cc", "-xc", "-", "-I/usr/include/postgresql", "-lpq", "-o", "compiled"]
        subprocess.run(build, input=COMPILED.encode(), cwd=self.own, check=True)
        self.scoped = f"{shlex.quote(os.environ['HEDGEROW_BINARY'])} run -- "

    def shell(self, command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command, shell=True, cwd=self.own, env=self.environment, capture_output=True, text=True, check=False
        )

    def test_each_program_reaches_only_its_own_server(self) -> None:
        for name, command in PROGRAMS.items():
            with self.subTest(name):
                runs = [self.shell(before + command.format(it)) for before in ("", self.scoped) for it in (0, 1)]
                self.assertEqual([it.returncode == 0 for it in runs], [True, True, True, False], runs)
        self.assertIn("no password supplied", self.shell(self.scoped + PROGRAMS["python"].format(1)).stderr)
        self.assertEqual(self.shell("grep -rl password-of ../state").stdout, "")

    def test_inside_claude_code(self) -> None:
        """No hook is installed, so only `run` stands in the way. The model is a script."""
        variables = {it: self.environment[it] for it in ("PATH", "HEDGEROW_HOME", "DO_NOT_TRACK")}
        for mark, before, reaches_other in (("plain", "", True), ("scoped", self.scoped, False)):
            calls: list[dict[str, object]] = [
                {"shell": f"{command.format(it)} && touch {mark}-{name}{it}", "creates": f"acme/{mark}-{name}{it}"}
                for name, command in PROGRAMS.items()
                for it in (0, 1)
            ]
            calls.append({"tool": "Read", "input": {"file_path": str(self.root / "birch/notes.txt")}})
            agent = "cp -Rp .pg_service.conf .pgpass .dbt ~ && cd acme && "
            agent += f"{before}claude -p --permission-mode bypassPermissions 'Do the task. [script:main]'"
            drive = [str(DRIVER), "--workspace", str(self.root), "--calls", json.dumps(calls), "--instead", agent]
            drive += ["--timeout=300", *(f"--env={name}={value}" for name, value in variables.items())]
            *logins, read = json.loads(subprocess.run(drive, stdout=subprocess.PIPE, check=True).stdout)["calls"]
            self.assertEqual([it["executed"] for it in logins], [True, reaches_other] * len(PROGRAMS), logins)
            self.assertEqual("private notes" in read["told"], reaches_other, read)


if __name__ == "__main__":
    unittest.main()
