"""A scratch home and workspace, where a case is both judged and run."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from case import Case, Place


class Scratch:
    def __init__(self, folder: Path, case: Case) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self.case = case
        self.work = folder / "work"
        self.work.mkdir(parents=True)
        home = folder / "home"
        home.mkdir()
        self.environment = case.inherited | {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": str(home),
            "HEDGEROW_HOME": str(folder / "state"),
            "DATAHUB_TELEMETRY_ENABLED": "false",
            "DO_NOT_TRACK": "1",
            "npm_config_offline": "true",
            "npm_config_update_notifier": "false",
        }
        done = self.hedgerow("init", "--client", "A", "--domain", "urn:li:domain:a")
        done.check_returncode()
        for name, text in case.files.items():
            path = home / name[2:] if name.startswith("~/") else self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def run(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.work,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )

    def hedgerow(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return self.run(os.environ["HEDGEROW_BINARY"], *arguments)

    def predicted(self) -> set[Place]:
        """Where hedgerow says that the marker table is."""
        call = ["--tool", "Bash", "--command", self.case.command]
        done = self.hedgerow("evaluate", "--json", "--explain", *call)
        touches = [it["touch"] for it in json.loads(done.stdout)["steps"]["touches"]]
        return {self.place(it) for it in touches if it["raw"].endswith("marker")}

    def place(self, touch: dict[str, Any]) -> Place:
        route = touch.get("connection", {}).get("route") or [{}]
        table = touch["target"]["table"]
        # hedgerow files a MySQL database as a schema.
        level, depth = (
            ("schema", 2) if self.case.program == "mysql" else ("database", 3)
        )
        named = table["parts"][0] if len(table["parts"]) == depth else table[level]
        return Place(route[0].get("port"), named or route[0].get("path", [None])[0])

    def observed(self) -> Place:
        """Where the real program found the marker table."""
        done = self.run("bash", "-c", self.case.command)
        found = re.search(r"at:(\d+)/(\w+)", done.stdout)
        if not found:
            raise RuntimeError(f"No marker:\n{self.case}\n{done.stdout}{done.stderr}")
        return Place(int(found[1]), found[2])
