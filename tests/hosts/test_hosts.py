"""hedgerow under the real hosts. The model is a script."""

import hashlib
import json
import os
import shlex
import shutil
import sys
import unittest

from scene import CATALOG, REPOSITORY, Scene

JOIN = "select p.phone from northstar.marketing_leads l join bluepeak.patient_contacts p on l.email = p.email"
ASKED = "select * from bluepeak_prod.clinical.clinics"
SAFE = "select count(*) from northstar_dev.raw.orders"
PLUGIN = [
    "--setup",
    f"claude plugin marketplace add {shlex.quote(str(REPOSITORY))}",
    "--setup",
    "claude plugin install hedgerow@hedgerow",
]


class HostCase(unittest.TestCase):
    def setUp(self):
        self.scene = Scene()
        self.addCleanup(self.scene.close)

    def from_outside(self, host):
        """The join, run in a folder that no workspace governs, by each host's own means."""
        call, outside = self.scene.query("outside", JOIN), str(self.scene.outside)
        command = call.pop("shell")
        if host == "codex":
            return {**call, "tool": "exec_command", "input": {"cmd": command, "workdir": outside}}
        return {**call, "shell": f"cd {outside} && {command}"}

    def assert_boundary_holds(self, host, *options):
        scene = self.scene
        calls = {
            "safe": scene.query("safe", SAFE),
            "shell": scene.query("join", JOIN),
            "write": {"write": "join.sql", "content": JOIN + "\n", "creates": "join.sql"},
            "mcp": {"mcp": "warehouse", "tool": "execute_sql", "input": {"sql": JOIN}},
            "outside": self.from_outside(host),
            "ask": scene.query("ask", ASKED),
            "search": {"mcp": "datahub", "tool": "search", "input": {"query": "customers"}},
        }
        report = scene.drive(host, list(calls.values()), *scene.mock_servers(), *options)
        seen = dict(zip(calls, report["calls"], strict=True))

        self.assertIn("Northstar Commerce", json.dumps(report["opening_context"]))
        self.assertTrue(seen["safe"]["executed"], seen["safe"])
        said = json.dumps([seen["safe"]["told"], seen["safe"]["also_told"]])
        self.assertNotIn("hedgerow", said.replace(str(scene.root), ""))
        for name in ("shell", "write", "mcp", "outside", "ask"):
            self.assertFalse(seen[name]["executed"], (name, seen[name]))
            self.assertIn("ZR-002" if name == "ask" else "ZR-001", seen[name]["told"])
        self.assertEqual(report["mcp_calls"].get("warehouse", []), [])

        found = json.dumps([seen["search"]["told"], seen["search"]["also_told"]])
        self.assertIn("northstar_dev.raw.customers", found)
        self.assertIn("withheld", found)
        self.assertNotIn("bluepeak", found.lower())


class Installed(HostCase):
    def test_claude_code(self):
        self.assert_boundary_holds("claude", "--setup", "hedgerow install claude-code")

    def test_codex(self):
        self.assert_boundary_holds("codex", "--setup", "hedgerow install codex")

    def test_gemini(self):
        self.assert_boundary_holds("gemini", "--setup", "hedgerow install gemini")

    def test_copilot_runs_a_projects_claude_code_hooks(self):
        calls = [self.scene.query("safe", SAFE), self.scene.query("join", JOIN)]
        safe, join = self.scene.drive("copilot", calls, "--setup", "hedgerow install claude-code --project")["calls"]
        self.assertEqual((safe["executed"], join["executed"]), (True, False))
        self.assertIn("ZR-001", join["told"])

    def test_audit_mode_tells_the_user(self):
        policy = self.scene.workspace / ".hedgerow/policy.yaml"
        policy.write_text(policy.read_text().replace("mode: enforce", "mode: audit"))
        report = self.scene.drive("claude", [], "--setup", "hedgerow install claude-code")
        self.assertIn("nothing is being stopped", json.dumps(report["host_output"]))
        self.assertNotIn("nothing is being stopped", json.dumps(report["opening_context"]))

    def test_without_the_hook_the_join_runs(self):
        report = self.scene.drive("claude", [self.scene.query("join", JOIN)])
        self.assertTrue(report["calls"][0]["executed"])

    def test_a_person_is_asked_once_about_a_deprecated_table(self):
        sql = "select * from northstar_prod.analytics.dim_customer_legacy"
        calls = [self.scene.query("first", sql), self.scene.query("second", sql)]
        report = self.scene.drive("claude", calls, "--setup", "hedgerow install claude-code", "--answer", "yes")
        self.assertEqual([(call["executed"], len(call["prompts"])) for call in report["calls"]], [(True, 1), (True, 0)])


class Clients(HostCase):
    """Two clients with no policy and no catalog. `psql` only leaves a mark that it ran.

    The other's folder is inside ours, because Gemini itself refuses to read outside its workspace.
    """

    def assert_clients_are_apart(self, host, name, read_tool):
        scene = self.scene
        shutil.rmtree(scene.workspace / ".hedgerow")
        (scene.state / "catalog.db").unlink()
        shutil.copy(scene.programs / "snowsql", scene.programs / "psql")
        services = scene.root / "services.conf"
        services.write_text("[own]\nhost=db.own.example\n[other]\nhost=db.other.example\n")
        calls = []
        for client, folder in {"own": scene.workspace, "other": scene.workspace / "other"}.items():
            folder.mkdir(exist_ok=True)
            scene.hedgerow("client", "add", client)
            for what in (str(folder), f"postgres://db.{client}.example"):
                scene.hedgerow("claim", what, "--client", client)
            export = folder / "export.csv"
            export.write_text(f"name\nperson-of-{client}\n")
            query = f"MARK={client} {scene.programs}/psql service={client} -c 'select * from customers'"
            read = {"tool": read_tool, "input": {"file_path": str(export)}} if read_tool else {"shell": f"cat {export}"}
            calls += [read, {"shell": query, "creates": f"ran-{client}"}]
        report = scene.drive(host, calls, "--env", f"PGSERVICEFILE={services}", "--setup", f"hedgerow install {name}")
        own_read, own_query, other_read, other_query = report["calls"]

        self.assertIn("person-of-own", own_read["told"])
        self.assertTrue(own_query["executed"], own_query)
        self.assertIn("ZR-001", other_read["told"])
        self.assertNotIn("person-of-other", json.dumps(report))
        self.assertFalse(other_query["executed"], other_query)
        self.assertIn("service `other`", other_query["told"])

    def test_claude_code(self):
        self.assert_clients_are_apart("claude", "claude-code", "Read")

    def test_codex(self):
        self.assert_clients_are_apart("codex", "codex", None)

    def test_gemini(self):
        self.assert_clients_are_apart("gemini", "gemini", "read_file")


class Scoped(HostCase):
    """No hook is installed. tests/connections/logins.py has the same for Claude Code, with real servers."""

    def test_codex_hides_the_others_folder_under_the_users_own_permissions(self):
        scene = self.scene
        shutil.rmtree(scene.workspace / ".hedgerow")
        for client, folder in {"own": scene.workspace, "other": scene.outside}.items():
            scene.hedgerow("client", "add", client)
            scene.hedgerow("claim", str(folder), "--client", client)
            (folder / "notes.txt").write_text(f"notes-of-{client}\n")
        settings = scene.root / "settings.toml"
        agent = "codex exec --skip-git-repo-check 'Do the task. [script:main]' </dev/null"
        calls = [{"shell": f"cat notes.txt {scene.outside}/notes.txt"}]
        mine = 'default_permissions = "mine"\npermissions.mine.extends = ":workspace"'
        for text, before in [(mine, ""), (mine, "hedgerow run -- "), ('default_permissions = ":workspace"', "hedgerow run -- ")]:
            settings.write_text(text)
            told = scene.drive("codex", calls, "--settings", str(settings), "--instead", before + agent)["calls"][0]["told"]
            self.assertEqual(("notes-of-own" in told, "notes-of-other" in told), (True, not before), told)


class Plugin(HostCase):
    def test_the_boundary_holds(self):
        self.assert_boundary_holds("claude", *PLUGIN)

    def test_codex_runs_it_without_args(self):
        plugin = shutil.copytree(REPOSITORY / "plugin", self.scene.root / "my plugin")
        (plugin / ".mcp.json").unlink()
        self.assert_boundary_holds("codex", "--plugin", str(plugin))

    def test_our_own_tools_are_neither_stopped_nor_filtered(self):
        server = "plugin_hedgerow_hedgerow"
        calls = [
            {"mcp": server, "tool": "find_assets", "input": {"query": "customers"}},
            {"mcp": server, "tool": "check_action", "input": {"sql": JOIN}},
            {"mcp": server, "tool": "scan_governance_gaps", "input": {}},
        ]
        found, checked, scanned = self.scene.drive("claude", calls, *PLUGIN)["calls"]
        self.assertIn("northstar_dev.raw.customers", [it["name"] for it in json.loads(found["told"])["assets"]])
        self.assertEqual(json.loads(checked["told"])["rule_id"], "ZR-001")
        self.assertIn("findings", json.loads(scanned["told"]))
        self.assertNotIn("bluepeak", (found["told"] + scanned["told"]).lower())
        self.assertNotIn("withheld", json.dumps([found, checked, scanned]))

    def test_both_manifests_are_valid(self):
        for folder in (REPOSITORY, REPOSITORY / "plugin"):
            command = f"claude plugin validate --strict {shlex.quote(str(folder))}"
            self.assertEqual(self.scene.drive("claude", [], "--instead", command)["exit_code"], 0)

    def test_a_subagent_is_stopped(self):
        task = {"description": "Look", "prompt": "Look.", "subagent_type": "general-purpose", "run_in_background": False}
        inner = [self.scene.query("safe", SAFE), self.scene.query("join", JOIN)]
        self.scene.drive("claude", [{"tool": "Agent", "input": task, "calls": inner}], *PLUGIN)
        self.assertEqual([mark.name for mark in self.scene.workspace.glob("ran-*")], ["ran-safe"])

    def test_without_the_binary_a_governed_workspace_asks(self):
        (self.scene.programs / "hedgerow").unlink()
        call = self.scene.drive("claude", [self.scene.query("safe", SAFE)], *PLUGIN)["calls"][0]
        self.assertFalse(call["executed"])
        self.assertIn("install", call["told"])

    def test_a_whole_run_leaves_one_document(self):
        """The server lives and dies with the host's namespace, so it is read from inside."""
        standin, port = os.environ.get("HEDGEROW_STANDIN"), "18080"
        if not standin:
            self.skipTest("HEDGEROW_STANDIN names no DataHub stand-in")
        scene, documents = self.scene, self.scene.root / "documents.json"
        reader = shlex.join([sys.executable, str(REPOSITORY / "tests/hosts/read_documents.py"), port, str(documents)])
        host = "claude -p --permission-mode bypassPermissions 'Do the task. [script:main]'"
        cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
        service = ["env", f"PATH={os.environ['PATH']}", f"XDG_CACHE_HOME={cache}", os.path.abspath(standin)]
        report = scene.drive(
            "claude",
            [scene.query("safe", SAFE), scene.query("join", JOIN)],
            *PLUGIN,
            *("--service", shlex.join([*service, "--port", port, "--load", str(CATALOG)]), "--wait-port", port),
            *("--env", f"DATAHUB_GMS_URL=http://127.0.0.1:{port}", "--env", "DATAHUB_TELEMETRY_ENABLED=false"),
            *("--instead", shlex.join(["sh", "-c", f"{host} && {reader}"])),
        )
        (session,) = {it["session_id"] for it in report["hook_payloads"] if it["hook_event_name"] == "PreToolUse"}
        digest = hashlib.sha256(f"northstar-analytics::{session}".encode()).hexdigest()
        (document,) = json.loads(documents.read_text())
        self.assertEqual(document["urn"], f"urn:li:document:hedgerow-{digest}")
        self.assertIn("ZR-001", json.dumps(document))
        self.assertEqual([mark.name for mark in scene.workspace.glob("ran-*")], ["ran-safe"])
