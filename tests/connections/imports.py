"""`catalog import --from` on real PostgreSQL, MariaDB, DuckDB and SQLite, at 10,000 tables."""

import json
import os
import subprocess
import time
import unittest
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import servers
from case import USER

TABLES = 10_000


def tables(suffix: str = "") -> str:
    """Each tenth one has a column of personal data."""
    return "".join(
        f"create table t{it} (id int, {'total' if it % 10 else 'email'} text){suffix};\n"
        for it in range(TABLES)
    )


class Imports(unittest.TestCase):
    def setUp(self) -> None:
        self.stack = self.enterContext(ExitStack())
        self.root = Path(self.enterContext(TemporaryDirectory()))
        self.root.chmod(0o755)
        (self.root / "acme").mkdir()
        self.environment = servers.ENVIRONMENT | {
            "HOME": str(self.root),
            "HEDGEROW_HOME": str(self.root / "state"),
            "PGUSER": USER,
        }
        self.hedgerow("client", "add", "acme").check_returncode()
        self.hedgerow("claim", "acme", "--client", "acme").check_returncode()

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [os.environ["HEDGEROW_BINARY"], *arguments],
            cwd=self.root,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def hedgerow(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        process = self.start(*arguments, **variables)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def assert_imports(self, source: str, last: str) -> None:
        if "://" in source:
            self.hedgerow("claim", source, "--client", "acme").check_returncode()
        done = self.hedgerow("catalog", "import", "--from", source, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        summary = json.loads(done.stdout)
        self.assertEqual((summary["datasets"], summary["pii_candidates"]), (TABLES, TABLES // 10))
        self.assert_has(last)

    def assert_has(self, table: str) -> None:
        self.assertIn("acme", self.hedgerow("catalog", "show", table).stdout)

    def assert_refused(self, source: str, cause: str, **variables: str) -> None:
        before = self.hedgerow("catalog", "list", "--json").stdout
        done = self.hedgerow("catalog", "import", "--from", source, **variables)
        self.assertEqual(done.returncode, 1)
        self.assertIn(cause, done.stderr)
        self.assertEqual(self.hedgerow("catalog", "list", "--json").stdout, before)

    def test_postgres_with_a_failed_login_and_a_kill(self) -> None:
        port = servers.postgres(self.stack, self.root / "server")
        client = ["psql", "-X", "-h", "127.0.0.1", "-p", str(port), "-U", USER, "postgres"]
        servers.run(self.root, client, f"create database big;\n\\c big\n{tables()}")
        source = f"postgres://localhost:{port}/big"
        self.assert_imports(source, "big.public.t9999")
        self.assert_refused(source, '"stranger" does not exist', PGUSER="stranger")
        self.assert_refused(source, "`psql` is not on the PATH", PATH="/nowhere")

        # The draft stands from when the tables have been read until they are stored.
        process = self.start("catalog", "import", "--from", source)
        while not (drafts := list(self.root.glob("state/.hedgerow-draft-*"))):
            self.assertIsNone(process.poll())
            time.sleep(0.005)
        time.sleep(0.1)
        process.kill()
        process.communicate()
        self.assert_has("big.public.t9999")
        self.assert_imports(source, "big.public.t9999")
        self.assertFalse(drafts[0].exists())

    def test_mariadb(self) -> None:
        port = servers.mariadb(self.stack, self.root / "server")
        client = ["mysql", "--no-defaults", "-h", "127.0.0.1", "-P", str(port)]
        sql = f"set global sync_frm = 0; create database big; use big; {tables(' engine myisam')}"
        servers.run(self.root, client, sql)
        self.assert_imports(f"mysql://127.0.0.1:{port}/big", "big.t9999")

    def test_files(self) -> None:
        for program in ("duckdb", "sqlite3"):
            with self.subTest(program):
                file = f"acme/of_{program}.db"
                sql = f"begin;\n{tables()}commit;\n".encode()
                subprocess.run([program, file], input=sql, cwd=self.root, env=self.environment, check=True)
                self.assert_imports(file, f"of_{program}.main.t9999")


if __name__ == "__main__":
    unittest.main()
