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

    def test_without_datahub(self):
        shutil.copytree(REPOSITORY / "examples/clients", self.scene.workspace, dirs_exist_ok=True)
        shutil.copy(self.scene.programs / "snowsql", self.scene.programs / "psql")
        setup = commands("hedgerow setup")[-1].replace("~/clients", ". --yes >&2")
        agent = "claude -p --permission-mode bypassPermissions 'Do the task. [script:main]'"
        queries = {
            "foreign": "db.bluepeak.example intake -c 'select email from patients'",
            "drop": "db.northstar.example storefront -c 'drop table orders'",
            "dev": "dev.db.northstar.example storefront -c 'select count(*) from orders'",
        }
        calls = [{"shell": f"MARK={mark} psql -h {rest}", "creates": f"ran-{mark}"} for mark, rest in queries.items()]
        script = shlex.join(["sh", "-ec", f"{setup}\ncd northstar\n{agent}"])
        calls = self.scene.drive("claude", calls, "--instead", script)["calls"]
        self.assertEqual([call["executed"] for call in calls], [False, False, True], calls)
        self.assertIn("ZR-002", calls[0]["told"])
        self.assertIn("ZR-005", calls[1]["told"])

    def test_setup_and_then_the_transcripts(self):
        """The workspace is the folder of clients, and the agent starts in one of them."""
        shutil.copytree(REPOSITORY / "examples/clients", self.scene.workspace, dirs_exist_ok=True)
        setup = commands("hedgerow setup")[-1].replace("~/clients", ". --yes >&2")
        replay = commands("--transcripts")[-1].replace("--transcripts", "--transcripts --json >../replay.json")
        agents = {
            "claude": "claude -p --permission-mode bypassPermissions",
            "codex": "codex exec --skip-git-repo-check --dangerously-bypass-approvals-and-sandbox",
        }
        calls = [{"shell": "cp ../bluepeak/exports/patients.csv .", "creates": "northstar/patients.csv"}]
        calls.append({"shell": "touch own", "creates": "northstar/own"})
        for host, agent in agents.items():
            with self.subTest(host):
                steps = [setup, "cd northstar", f"{agent} 'Do the task. [script:main]' </dev/null", replay]
                report = self.scene.drive(host, calls, "--instead", shlex.join(["sh", "-ec", "\n".join(steps)]))
                # Codex runs a new hook only once its user has trusted it.
                if host == "claude":
                    self.assertEqual([call["executed"] for call in report["calls"]], [False, True], report["calls"])
                past = json.loads((self.scene.workspace / "replay.json").read_text())
                self.assertEqual((past["calls"], past["denied"]), (2, 1), past)
                self.assertEqual([(it["client"], it["rule_id"]) for it in past["causes"]], [("northstar", "ZR-001")])
                for made in ("replay.json", "northstar/own"):
                    (self.scene.workspace / made).unlink()
