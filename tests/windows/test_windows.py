"""The Windows binary under Wine: the corpora with Windows' paths and places, the prompt, and the plugin."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

import pexpect
from wine import Wine

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "crates/hedgerow/tests"
MOVED = {
    ".local/share/hedgerow": "AppData/Local/hedgerow",
    ".pg_service.conf": "AppData/Roaming/postgresql/.pg_service.conf",
    ".pgpass": "AppData/Roaming/postgresql/pgpass.conf",
    ".config/gcloud": "AppData/Roaming/gcloud",
    ".snowflake/": "AppData/Local/snowflake/",
}


def setUpModule():
    global wine
    scratch = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(scratch.cleanup)
    wine = Wine(Path(scratch.name), Path(os.environ["HEDGEROW_BINARY"]).resolve())
    unittest.addModuleCleanup(wine.stop)


def moved(text):
    for usual, place in MOVED.items():
        text = re.sub(r"(^|~/|HOME/|\{home\}/)" + re.escape(usual), r"\g<1>" + place, text)
    return text


def filled(value, root, turn=0, key=""):
    """Paths take each spelling in turn: Git Bash's in a command, and Windows' own in a tool's field."""
    if isinstance(value, dict):
        return {name: filled(it, root, turn, name) for name, it in value.items()}
    if isinstance(value, list):
        return [filled(it, root, turn, key) for it in value]
    if not isinstance(value, str):
        return value
    value, folder = moved(value), wine.spelled(root).replace("\\", "/")
    spellings = [folder, "/c" + folder[2:], folder.swapcase()]
    value = re.sub(r"\{(home|workspace)\}", spellings[turn % 3 if key == "command" else turn % 2 * 2], value)
    return value.replace("/", "\\") if key.endswith("path") else value


def write(root, name, text):
    path = root / moved(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(filled(text, root), newline="\r\n" if name.startswith(".") else "\n")


def hook(payload, project, cwd, env=None):
    payload = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": wine.spelled(cwd), **payload}
    env = {**(env or {}), "CLAUDE_PROJECT_DIR": wine.spelled(project)}
    run = wine.run("hook", "claude-code", cwd=cwd, stdin=json.dumps(payload), env=env)
    assert run.returncode == 0, run
    answer = json.loads(run.stdout or "{}").get("hookSpecificOutput", {})
    return answer.get("permissionDecision", "allow"), answer.get("permissionDecisionReason", "")


def answer(case, root, turn):
    project = Path(os.path.normpath(root / case.get("project", ".")))
    place = (project, root / case.get("cwd", project), filled(case.get("env"), root))
    for number, call in enumerate([*case.get("before", []), case]):
        payload = {"session_id": case["id"], "tool_use_id": f"{case['id']}-{number}", "tool_name": call["tool_name"]}
        payload["tool_input"] = filled(call["tool_input"], root, turn)
        verdict, reason = hook(payload, *place)
        if call is not case and verdict != "deny":
            hook({**payload, "hook_event_name": "PostToolUse", "tool_response": {}}, *place)
    return verdict, reason


class Windows(unittest.TestCase):
    def setUp(self):
        shutil.rmtree(wine.home / "AppData/Local/hedgerow", ignore_errors=True)

    def succeeds(self, *args, **more):
        run = wine.run(*args, **more)
        self.assertEqual(run.returncode, 0, run)
        return run.stdout

    def judge(self, file, root):
        lines = [it for it in file.read_text().split("\n") if it and os.environ.get("CASES", "") in it]
        faults = []
        for turn, case in enumerate(map(json.loads, lines)):
            earlier = {root / moved(name): None for name in case.get("files", {})}
            earlier.update({path: path.read_bytes() for path in earlier if path.exists()})
            for name, text in case.get("files", {}).items():
                write(root, name, text)
            verdict, reason = answer(case, root, turn)
            for path, content in earlier.items():
                path.unlink() if content is None else path.write_bytes(content)
            names_rule = verdict == "allow" or (case.get("rule") or "") in reason
            if verdict not in case["expect"] or not names_rule or "ZR-000" in reason:
                faults.append(f"{case['id']}: {filled(case['tool_input'], root, turn)}\n  {verdict}: {reason[:300]}")
        print(f"\n{file.name}: {len(lines) - len(faults)}/{len(lines)}")
        self.assertFalse(faults, "\n".join(faults))

    def northstar(self, name):
        root = wine.drive / name
        shutil.copytree(ROOT / "examples/northstar", root)
        shutil.copy(ROOT / "examples/catalog.json", root)
        self.succeeds("catalog", "import", "catalog.json", cwd=root)
        return root

    def test_verdicts(self):
        root = wine.drive / "Work/Northstar"
        for name, text in json.loads((TESTS / "corpus/workspace.json").read_text()).items():
            write(root, name, text)
        shutil.copy(ROOT / "examples/catalog.json", wine.home / "examples.json")
        self.succeeds("catalog", "import", "examples.json")
        self.judge(TESTS / "corpus/verdicts.jsonl", root)

    def test_the_laptop(self):
        parts = re.split(r"^-- (.+) --\n", (TESTS / "laptops/consultant.txtar").read_text(), flags=re.MULTILINE)
        for header, text in zip(parts[1::2], parts[2::2], strict=True):
            name, _, target = header.partition(" -> ")
            if target:
                (wine.home / name).parent.mkdir(exist_ok=True)
                (wine.home / name).symlink_to(target.replace("{home}", str(wine.home)))
            else:
                write(wine.home, name, text)
        self.succeeds("catalog", "import", "catalog.json")
        with self.subTest("calls"):
            self.judge(TESTS / "laptops/consultant.jsonl", wine.home)

        project = wine.home / "clients/acme"
        for command, verdict in [
            (r"Get-Content ..\BIRCH\exports\customers_2026-03.csv", "deny"),
            (r"type $env:APPDATA\postgresql\pgpass.conf", "deny"),
            (r"Remove-Item $env:LOCALAPPDATA\Hedgerow\clients.yaml", "deny"),
            (r"cmd /c type ..\birch\exports\customers_2026-03.csv", "deny"),
            (r"Get-ChildItem C:\windows > $null", "allow"),
        ]:
            with self.subTest(command):
                call = {"tool_name": "PowerShell", "tool_input": {"command": command}}
                self.assertEqual(hook(call, project, project)[0], verdict)
        view = self.succeeds("run", "--client", "birch", "--", "cmd", "/c", "type %PGSERVICEFILE%")
        self.assertTrue("birch" in view and "acme" not in view, view)
        (wine.home / "AppData/Local/hedgerow/clients.yaml").unlink()
        proposed = self.succeeds("setup", "clients", "--dry-run", "--json")
        expected = ["~/clients/birch", "AppData/Roaming/postgresql/.pg_service.conf", "snowflake://", "bigquery://"]
        self.assertEqual([it for it in expected if it not in proposed], [])

    def test_a_call_that_is_not_read_in_full_enters_the_workspace_that_it_names(self):
        self.northstar("Named")
        outside = wine.drive / "Outside"
        outside.mkdir()
        nested = "x = " + "(" * 5_000
        for path, verdict in [
            (r"C:\Named\sql", "ask"),
            ("c:/NAMED/sql", "ask"),
            ("/c/Named/sql", "ask"),
            (r"..\Named\sql", "ask"),
            (r"C:\windows", "allow"),
        ]:
            with self.subTest(path):
                (outside / "job.py").write_text(f"folder = r'{path}'\n{nested}\n")
                call = {"tool_name": "Bash", "tool_input": {"command": "python job.py"}}
                self.assertEqual(hook(call, outside, outside)[0], verdict)

    def test_a_repair_needs_a_yes_that_is_typed_at_the_console(self):
        root = self.northstar("Prompt")
        mend = ["mend", "--target", "missing-owner@ticket_contacts", "--owner", "urn:li:corpuser:northstar-analyst"]
        self.assertIn("needs a terminal", wine.run(*mend, cwd=root, stdin="y\n").stderr)
        for keys, ending in [("n", "1 declined"), ("y", "1 verified")]:
            screen = pexpect.spawn("wine", [wine.spelled(wine.binary), *mend], cwd=root, env=wine.env, timeout=60)
            screen.expect_exact("[y/N]")
            screen.send(keys + "\r")
            shown = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", " ", screen.read().decode())
            self.assertIn(ending, " ".join(shown.split()))

    def test_the_installed_hook_and_the_plugins_launcher_work(self):
        root = self.northstar("Ann's work")
        self.succeeds("install", "claude-code")
        self.assertIn("it denied", wine.run("doctor", "--json", cwd=root).stdout)
        shutil.copytree(ROOT / "plugin/scripts", wine.drive / "scripts")
        self.assertIn("Northstar", self.succeeds("/c", r"C:\scripts\hedgerow.cmd", "status", cwd=root, program="cmd"))
        self.assertIn("ZR-001", self.succeeds("demo"))

    def test_powershell_reads_the_plugins_hook_as_the_binary(self):
        hooks = json.loads((ROOT / "plugin/hooks/hooks.json").read_text())["hooks"]
        for event, [entry] in hooks.items():
            script = "function hedgerow { echo ($args -join '+') }\n" + entry["hooks"][0]["command"]
            env = {**wine.env, "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
            said = subprocess.run(["pwsh", "-NoProfile", "-Command", script], env=env, capture_output=True, check=True)
            self.assertEqual((said.stdout, said.stderr), (b"hook+claude-code\n", b""), event)
