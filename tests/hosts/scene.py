"""A scratch workspace, and a real agent host driven through it by a scripted model."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
DRIVER = Path(__file__).resolve().parent / "driver" / "run"
CATALOG = REPOSITORY / "examples" / "catalog.json"

Json = dict[str, Any]


def dataset(name: str, environment: str = "PROD") -> Json:
    urn = f"urn:li:dataset:(urn:li:dataPlatform:snowflake,{name},{environment})"
    return {"entity": {"urn": urn, "properties": {"name": name}}}


class Scene:
    """Northstar's workspace, with a `snowsql` that only leaves a mark that it ran."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="hedgerow-hosts-")
        self.root = Path(self._folder.name).resolve()
        self.workspace = self.root / "workspace"
        self.outside = self.root / "outside"
        self.state = self.root / "state"
        self.programs = self.root / "programs"
        for folder in (self.workspace / ".hedgerow", self.outside, self.programs):
            folder.mkdir(parents=True)
        shutil.copy(REPOSITORY / "examples/northstar/.hedgerow/policy.yaml", self.workspace / ".hedgerow")
        shutil.copy(os.environ["HEDGEROW_BINARY"], self.programs / "hedgerow")
        client = self.programs / "snowsql"
        client.write_text(f'#!/bin/sh\ntouch "{self.workspace}/ran-$MARK"\n')
        client.chmod(0o755)
        self.hedgerow("catalog", "import", str(CATALOG))

    def close(self) -> None:
        self._folder.cleanup()

    def hedgerow(self, *arguments: str) -> str:
        environment = {"HOME": str(self.root / "home"), "HEDGEROW_HOME": str(self.state)}
        command = [str(self.programs / "hedgerow"), *arguments]
        return subprocess.run(
            command, cwd=self.workspace, env=environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def query(self, mark: str, sql: str) -> Json:
        """By its whole path, because Codex runs a login shell that sets its own PATH."""
        return {"shell": f"MARK={mark} {self.programs}/snowsql -q '{sql}'", "creates": f"ran-{mark}"}

    def mock_servers(self) -> list[str]:
        """A warehouse, and a catalog whose search finds one table of ours and one of BluePeak's."""
        results = [dataset("northstar_dev.raw.customers", "DEV"), dataset("bluepeak_prod.crm.customers")]
        search = json.dumps({"start": 0, "count": 2, "total": 2, "searchResults": results})
        options = []
        for name, tools in {"warehouse": {"execute_sql": "1 row"}, "datahub": {"search": search}}.items():
            answers = self.root / f"{name}.json"
            answers.write_text(json.dumps(tools))
            options += ["--mock-mcp", f"{name}={answers}"]
        return options

    def drive(self, host: str, calls: list[Json], *options: str) -> Json:
        command = [str(DRIVER), "--host", host, "--workspace", str(self.workspace), "--calls", json.dumps(calls)]
        command += ["--env", f"PATH={self.programs}:/usr/bin:/bin", "--env", f"HEDGEROW_HOME={self.state}"]
        run = subprocess.run([*command, "--timeout", "240", *options], stdout=subprocess.PIPE, check=False)
        if run.returncode != 0:
            raise RuntimeError(f"{host} failed: {run.stdout.decode()[-3000:]}")
        report: Json = json.loads(run.stdout)
        return report
