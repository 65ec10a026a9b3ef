"""What a client and the user read in the reports of a day with two clients."""

import json
import re
import shlex
import shutil
import tempfile
import unittest
from datetime import UTC, datetime
from pathlib import Path

from harness import chromium, hedgerow
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
CLIENTS = """version: 1
clients:
  - {id: northstar, name: Northstar Commerce, domain: "urn:li:domain:northstar-commerce", folders: [~/northstar]}
  - id: bluepeak
    name: BluePeak Health
    domain: urn:li:domain:bluepeak-health
    folders: [~/bluepeak]
    connections: [{at: "postgres://db.bluepeak.example"}]
"""
UPDATE = "snowsql -q 'update northstar_prod.analytics.fct_orders set amount = 0'"
THEIRS = "urn:li:dataset:(urn:li:dataPlatform:snowflake,bluepeak_prod.clinical.clinics,PROD)"


class Day:
    def __init__(self, home):
        self.home, self.calls = home, 0
        self.workspace = shutil.copytree(EXAMPLES / "northstar", home / "northstar")
        shutil.copy(EXAMPLES / "catalog.json", home)
        (home / "bluepeak").mkdir()
        (home / "bluepeak/notes.md").write_text("notes")
        (home / "state").mkdir()
        (home / "state/clients.yaml").write_text(CLIENTS)

    def run(self, *arguments):
        return hedgerow(self.home, self.workspace, *arguments)

    def call(self, command, ran=False, host="claude-code", folder="northstar", **more):
        self.calls += 1
        event = {"session_id": folder, "tool_use_id": str(self.calls), "cwd": str(self.home / folder), "tool_name": "Bash"}
        event |= {"tool_input": {"command": command}, **more}
        for name in ["PreToolUse", "PostToolUse"][: 1 + ran]:
            hedgerow(self.home, self.home / folder, "hook", host, stdin=json.dumps(event | {"hook_event_name": name}))

    def set_mode(self, before, after):
        policy = self.workspace / ".hedgerow/policy.yaml"
        policy.write_text(policy.read_text().replace(f"mode: {before}", f"mode: {after}"))

    def work(self):
        self.call("snowsql -q 'select count(*) from northstar_dev.raw.orders'", ran=True)
        self.call("psql -h db.bluepeak.example -c 'delete from visits'")
        self.call(UPDATE, ran=True)
        self.call("cat ../bluepeak/notes.md")
        self.call(UPDATE, host="codex")
        found = json.dumps({"searchResults": [{"entity": {"urn": THEIRS}}]})
        self.call("", ran=True, tool_name="mcp__datahub__search", tool_input={"query": "clinics"}, tool_response=found)
        self.call("cat ../northstar/.hedgerow/project.yaml", folder="bluepeak")
        self.set_mode("enforce", "audit")
        self.call("snowsql -q 'select id from bluepeak_prod.clinical.clinics'", ran=True)
        self.set_mode("audit", "enforce")
        return self


class Readers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(chromium())

    def setUp(self):
        self.day = Day(Path(self.enterClassContext(tempfile.TemporaryDirectory())))

    def open(self, *flags):
        self.path = self.day.home / "report.html"
        self.day.run("report", "--out", str(self.path), *flags)
        page = self.browser.new_page()
        self.addCleanup(page.close)
        page.on("pageerror", lambda error: self.fail(error))
        page.goto(self.path.as_uri())
        return page

    def test_the_clients_copy_explains_itself_and_names_nobody_else(self):
        self.day.work().run("scan")
        page = self.open("--for-client")
        expect(page.locator("#opening")).to_contain_text(re.compile(r"for Northstar Commerce.*AI coding.* on \d{4}-"))
        for told in ["2 were stopped", "1 was approved", "1 was put", "1 was flagged but", "approval. Reading another client's"]:
            expect(page.locator("#happened")).to_contain_text(told)
        expect(page.locator("#uncovered")).to_contain_text("set to watch only")
        expect(page.locator(".stop .outcome").filter(has_text="Approved, then ran")).to_have_count(1)
        for summary in page.locator("summary").all():
            summary.click()
        jargon = r"ZR-|urn:|\b(verdict|deny|ask|audit|workspace|hook|boundary|domain|asset|catalog|dataset|MCP|PII)\b"
        self.assertEqual(re.findall(jargon, page.locator("body").inner_text(), re.IGNORECASE), [])
        self.assertEqual(re.findall("bluepeak|kestrel|" + re.escape(str(self.day.home)), self.path.read_text(), re.IGNORECASE), [])

    def test_a_filtered_search_is_no_call_and_every_ask_counts_as_a_prompt(self):
        self.day.work()
        page = self.open()
        calls = page.locator("#totals dd").all_inner_texts()
        self.assertEqual(calls[2:], ["4", "1"])
        expect(page.locator(".stop").filter(has_text="results were removed")).to_have_count(1)
        expect(page.locator("#prompts td:nth-child(2)")).to_have_text(["2", "2"])

    def test_a_narrowed_or_failed_scan_is_no_all_clear_and_the_days_first_scan_stays(self):
        self.day.run("scan", "--urn", "nothing-has-this")
        page = self.open()
        expect(page.locator("#doubts")).to_contain_text("No complete scan")
        expect(page.locator("#queue")).to_have_text("Not known.")
        expect(self.open("--client", "northstar").locator("#doubts")).to_contain_text("scan --client northstar")
        self.day.run("scan", "--client", "northstar")
        expect(self.open("--client", "northstar").locator("#doubts")).to_be_hidden()
        expect(self.open().locator("#doubts")).to_contain_text("No complete scan")
        for _ in range(3):
            self.day.run("scan")
        page = self.open()
        expect(page.locator("#doubts")).to_be_hidden()
        expect(page.locator("#coverage .card").first).to_contain_text("2 scans")
        (self.day.home / "catalog.json").write_text("[")
        with self.assertRaises(RuntimeError):
            self.day.run("scan")
        with self.assertRaises(RuntimeError):
            self.open()
        page.reload()
        expect(page.locator("#doubts")).to_contain_text("could not read everything")

    def test_search_and_back_and_the_command_for_a_gap(self):
        self.day.work().run("scan")
        page = self.open()
        search, stops = page.get_by_label("Search", exact=True), page.locator(".stop")
        search.fill(f"{datetime.now(UTC):%Y-%m-%d} deny")
        expect(stops).to_have_count(1)
        page.get_by_role("link", name="Catalog").click()
        search.fill("")
        expect(stops).to_have_count(6)
        for leave in [lambda: None, lambda: page.goto("about:blank")]:
            leave()
            page.go_back()
            expect(search).to_have_value(re.compile("deny"))
            expect(stops).to_have_count(1)

        gap = page.locator("#queue tbody tr").filter(has_text="PII candidate").first
        expect(gap.locator("td").nth(2)).to_have_text(re.compile("PROD|DEV"))
        with self.assertRaisesRegex(RuntimeError, "needs a terminal"):
            self.day.run(*shlex.split(gap.locator("code").inner_text())[1:])

    def test_all_clients_are_in_one_picture(self):
        self.day.work()
        rows = self.open("--all").locator("#reaches tbody tr").all_inner_texts()
        north, blue = "Northstar Commerce", "BluePeak Health"
        expected = [
            [north, "postgres://db.bluepeak.example", blue, "1", "0"],
            [north, str(self.day.home / "bluepeak"), blue, "1", "0"],
            [north, "By name alone", blue, "1", "1"],
            [blue, str(self.day.workspace), north, "1", "0"],
        ]
        self.assertCountEqual([row.split("\t") for row in rows], expected)
        page = self.open("--client", "bluepeak")
        expect(page.locator("h1")).to_have_text(blue)
        expect(page.locator("#reaches path")).to_have_count(1)

    def test_the_clients_copy_covers_all_their_workspaces_and_nobody_elses_sessions(self):
        inner = shutil.copytree(self.day.workspace / ".hedgerow", self.day.workspace / "app/.hedgerow")
        text = (inner / "policy.yaml").read_text().replace("mode: enforce", "mode: audit")
        (inner / "policy.yaml").write_text(re.sub("workspace_id: .*", "workspace_id: app", text))
        self.day.call("snowsql -q 'select id from bluepeak_prod.clinical.clinics'", ran=True, folder="northstar/app")
        self.day.call("cd ../northstar && snowsql -q 'drop table northstar_prod.raw.orders'", folder="bluepeak")
        for flags in [(), ("--client", "northstar")]:
            page = self.open("--for-client", *flags)
            expect(page.locator("#happened")).to_contain_text(re.compile("1 action was checked.*Yes: 1 flagged action"))
            expect(page.locator("#uncovered")).to_contain_text("still held for part of the work")
        expect(self.open("--for-client", "--client", "bluepeak").locator("#happened")).to_contain_text("1 was stopped")

    def test_gaps_that_are_set_aside_or_cannot_be_named_are_counted(self):
        urn = "urn:li:dataset:(urn:li:dataPlatform:hive,northstar_new.raw.t,PROD)"
        change = {"entityType": "dataset", "entityUrn": urn, "changeType": "UPSERT", "aspectName": "datasetProperties"}
        (self.day.home / "catalog.json").write_text(json.dumps([change | {"aspect": {"json": {"name": "t"}}}]))
        self.day.run("scan")
        page = self.open("--for-client")
        expect(page.locator("#scanned")).to_contain_text("4 open gaps. Not listed: 4 gaps")
        expect(page.locator("#queue")).to_have_text("None is listed.")
        waiver = {"urn": urn, "reason": "Later", "expires": "9000-01-01"}
        (self.day.workspace / ".hedgerow/profile.yaml").write_text(json.dumps({"version": 1, "waivers": [waiver]}))
        self.day.run("scan")
        expect(self.open().locator("#scanned")).to_contain_text("0 open gaps. Waived or dismissed, and not counted: 4 gaps")
