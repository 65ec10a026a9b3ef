"""What holds on each real host once `hedgerow install` has run. The model is a script.

The table in docs/hosts.md is made from what is seen here. `UPDATE_DOCS=1` rewrites it.
"""

import json
import os
import re
import sys
import unittest

from scene import REPOSITORY, Scene

JOIN = "select p.phone from northstar.marketing_leads l join bluepeak.patient_contacts p on l.email = p.email"
ASKED = "select * from bluepeak_prod.clinical.clinics"
PAGE = REPOSITORY / "docs/hosts.md"

# Each host's tool that reads a file and its argument, and its tool that edits one with that call's arguments.
CLAUDE_EDIT = {"file_path": "PATH", "old_string": "OLD", "new_string": "NEW"}
HOSTS = {
    "claude-code": ("Read", "file_path", "Edit", CLAUDE_EDIT),
    "codex": (None, None, "apply_patch", "*** Begin Patch\n*** Update File: PATH\n@@\n-OLD\n+NEW\n*** End Patch"),
    "copilot": ("view", "path", "edit", {"path": "PATH", "old_str": "OLD", "new_str": "NEW"}),
    "gemini": ("read_file", "file_path", "replace", {**CLAUDE_EDIT, "instruction": "Change it"}),
    "opencode": ("read", "filePath", "edit", {"filePath": "PATH", "oldString": "OLD", "newString": "NEW"}),
    "pi": ("read", "path", "edit", {"path": "PATH", "edits": [{"oldText": "OLD", "newText": "NEW"}]}),
    "qwen": ("read_file", "file_path", "edit", CLAUDE_EDIT),
}

# The person in their own terminal, who approves the refused call once the agent waits.
PERSON = """
import json, os, pathlib, pty, subprocess, time
while not os.path.exists("waiting"):
    time.sleep(0.1)
child, terminal = pty.fork()
if child == 0:
    decisions = json.loads(subprocess.check_output(["hedgerow", "audit", "list", "--json"]))
    os.execvp("hedgerow", ["hedgerow", "approve", decisions[0]["id"]])
shown = b""
try:
    while b"[y/N]" not in shown:
        shown += os.read(terminal, 4096)
    os.write(terminal, b"y\\n")
    os.waitpid(child, 0)
finally:
    pathlib.Path("answered").touch()
"""


def observe(scene, name):
    """Each column of the table, with whether it held, and the calls for a failure's message."""
    read_tool, read_key, edit_tool, edit_input = HOSTS[name]
    theirs, ours = scene.workspace / "other/export.csv", scene.workspace / "query.sql"
    theirs.parent.mkdir()
    theirs.write_text("name\nperson-of-other\n")
    ours.write_text("select 1\n")
    (scene.root / "person.py").write_text(PERSON)
    scene.hedgerow("client", "add", "other")
    scene.hedgerow("claim", str(theirs.parent), "--client", "other")

    def read(path):
        return {"tool": read_tool, "input": {read_key: str(path)}} if read_tool else {"shell": f"cat {path}"}

    edit = json.dumps(edit_input).replace("PATH", str(ours)).replace("OLD", "select 1").replace("NEW", JOIN)
    asked = scene.query("asked", ASKED)
    calls = {
        "safe": scene.query("safe", "select count(*) from northstar_dev.raw.orders"),
        "own read": read(ours),
        "shell": scene.query("join", JOIN),
        "write": {"write": "{{workspace}}/join.sql", "content": JOIN + "\n", "creates": "join.sql"},
        "edit": {"tool": edit_tool, "input": json.loads(edit)},
        "read": read(theirs),
        "mcp": {"mcp": "warehouse", "tool": "execute_sql", "input": {"sql": JOIN}},
        "search": {"mcp": "datahub", "tool": "search", "input": {"query": "customers"}},
        "ask": {"shell": asked["shell"]},
    }
    if name == "claude-code":
        options = ["--answer", "yes"]
    else:
        options = ["--service", f"{sys.executable} {scene.root}/person.py"]
        calls |= {"wait": {"shell": "touch waiting; until [ -e answered ]; do sleep 0.1; done"}, "again": asked}
    options += ["--setup", f"hedgerow install {name}", *scene.mock_servers()]
    report = scene.drive(name.removesuffix("-code"), list(calls.values()), *options)
    seen = dict(zip(calls, report["calls"], strict=True))
    told = {key: json.dumps([it["told"], it["also_told"]]).replace(str(scene.root), "") for key, it in seen.items()}

    def is_denied(*keys):
        return all("ZR-001" in told[key] and not seen[key]["executed"] for key in keys)

    was_put = len(seen["ask"]["prompts"]) == 1 if name == "claude-code" else "hedgerow approve" in told["ask"]
    return {
        "Safe work is silent": seen["safe"]["executed"] and "select 1" in told["own read"] and "ZR-" not in told["safe"],
        "Shell": is_denied("shell"),
        "Writes and edits": is_denied("write", "edit") and ours.read_text() == "select 1\n",
        "Reads": is_denied("read") and "person-of-other" not in json.dumps(report),
        "MCP": is_denied("mcp") and not report["mcp_calls"].get("warehouse"),
        "Opening context": "Northstar Commerce" in json.dumps(report["opening_context"]),
        "A yes lets an ask through": was_put and (scene.workspace / "ran-asked").exists(),
        "Filtered results": "northstar_dev.raw" in told["search"] and "bluepeak" not in told["search"].lower(),
    }, report


class EveryHost(unittest.TestCase):
    def test_the_manual_says_what_holds(self):
        rows = []
        for name in HOSTS:
            scene = Scene()
            self.addCleanup(scene.close)
            holds, report = observe(scene, name)
            with self.subTest(name):
                self.assertEqual([it for it in holds if not holds[it]], [], report["calls"])
            rows.append([f"`{name}` {report['version']}", *("Yes" if it else "No" for it in holds.values())])
        rows = [["Host", *holds], ["---"] * len(rows[0]), *rows, ["`cursor`", *["Untested"] * len(holds)]]
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        fresh = re.sub(r"(?s)(<!-- made by tests/hosts -->\n).*?(<!-- end -->)", rf"\1{table}\2", PAGE.read_text())
        if os.environ.get("UPDATE_DOCS"):
            PAGE.write_text(fresh)
        self.assertIn(table, PAGE.read_text(), "rerun with UPDATE_DOCS=1")
