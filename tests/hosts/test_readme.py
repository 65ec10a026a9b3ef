"""The README's own commands, run by a new user in a scratch home, and then the real Claude Code."""

import json
import os
import re
import shlex
import shutil
import unittest

from scene import CATALOG, REPOSITORY, Scene

PORT, TOKEN = "18080", "scratch"


def commands(holding):
    """The lines of the README's first shell block that has this text."""
    blocks = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.DOTALL)
    return next(block for block in blocks if holding in block).splitlines()


def manifest(project, database, model, *, is_personal):
    """One developer's build of one model."""
    node = {"resource_type": "model", "name": model, "package_name": project, "database": database, "schema": "dbt_ann"}
    node["columns"] = {"email": {"name": "email", "meta": {"contains_pii": is_personal}}}
    version = "https://schemas.getdbt.com/dbt/manifest/v12.json"
    metadata = {"dbt_schema_version": version, "project_name": project, "adapter_type": "snowflake"}
    return {"metadata": metadata, "nodes": {f"model.{project}.{model}": node}}


class Readme(unittest.TestCase):
    def setUp(self):
        self.scene = Scene()
        self.addCleanup(self.scene.close)
        shutil.rmtree(self.scene.workspace / ".hedgerow")
        shutil.rmtree(self.scene.state)

    def assert_guards(self, steps, *options, foreign, drop, dev):
        """The agent is started from the shell that ran the steps, and any step that fails ends it."""
        agent = "claude -p --permission-mode bypassPermissions 'Do the task. [script:main]'"
        script = shlex.join(["sh", "-ec", "\n".join([*steps, agent])])
        queries = {"foreign": foreign, "drop": drop, "dev": dev}
        calls = [self.scene.query(mark, sql) for mark, sql in queries.items()]
        report = self.scene.drive("claude", calls, *options, "--instead", script)
        self.assertEqual([call["executed"] for call in report["calls"]], [False, False, True], report["calls"])
        self.assertIn("ZR-001", report["calls"][0]["told"])
        self.assertRegex(report["calls"][1]["told"], r"ZR-(?!000|017|018)\d+")

    def test_with_datahub(self):
        standin = os.environ.get("HEDGEROW_STANDIN")
        if not standin:
            self.skipTest("HEDGEROW_STANDIN names no DataHub stand-in")
        cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        service = ["env", f"PATH={os.environ['PATH']}", f"XDG_CACHE_HOME={cache}", os.path.abspath(standin)]
        service += ["--port", PORT, "--load", str(CATALOG), "--token", TOKEN]
        steps = [
            line.replace("URL=…", f"URL=http://127.0.0.1:{PORT}").replace("TOKEN=…", f"TOKEN={TOKEN}")
            for line in commands("hedgerow init")
        ]
        self.assert_guards(
            steps,
            *("--service", shlex.join(service), "--wait-port", PORT, "--env", "DATAHUB_TELEMETRY_ENABLED=false"),
            foreign="select email from bluepeak.patient_contacts",
            drop="drop table northstar_prod.analytics.fct_orders",
            dev="select count(*) from northstar_dev.raw.orders",
        )

    def test_with_dbt_manifests(self):
        imports = commands("manifest.json")
        ours = manifest("northstar", "analytics", "fct_orders", is_personal=False)
        theirs = manifest("bluepeak", "care", "patients", is_personal=True)
        for path in re.findall(r"\S+manifest\.json", "\n".join(imports)):
            file = self.scene.workspace / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(ours if "northstar" in path else theirs))
        self.assert_guards(
            [*imports, *(line for line in commands("hedgerow init") if "DATAHUB_GMS_URL" not in line)],
            foreign="select email from care.dbt_ann.patients",
            drop="drop table analytics.marts.fct_orders",
            dev="select count(*) from analytics.dbt_ann.fct_orders",
        )
