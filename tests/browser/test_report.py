"""The report of a real run, opened in Chromium."""

import json
import re
import shutil
import tempfile
import unittest
from datetime import date, timedelta
from pathlib import Path

from harness import chromium, hedgerow
from playwright.sync_api import expect

EXAMPLES = Path(__file__).parents[2] / "examples"
TABLE = "</script><img src=x onerror=ran=1><!--"
COLUMN = "<script>ran=1</script><svg onload=ran=1>"
DATA = re.compile(r'(?<=<script type="application/json" id="data">).*?(?=</script>)', re.DOTALL)
QUERIES = [
    f'select * from bluepeak."{TABLE}"',
    "select count(*) from northstar_dev.raw.orders",
    "update northstar_prod.analytics.fct_orders set amount = 0",
    "select * from northstar_prod.analytics.dim_customer_legacy",
]


def real_report(home):
    """One deny, one allow and two asks go through the hook, and the catalog is scanned."""
    workspace = shutil.copytree(EXAMPLES / "northstar", home / "northstar")
    catalog = (EXAMPLES / "catalog.json").read_text()
    (home / "catalog.json").write_text(catalog.replace("patient_contacts", TABLE).replace("postcode", COLUMN))
    for number, query in enumerate(QUERIES):
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "browser",
            "tool_use_id": f"call-{number}",
            "cwd": str(workspace),
            "tool_name": "Bash",
            "tool_input": {"command": f"snowsql -q '{query}'"},
        }
        hedgerow(home, workspace, "hook", "claude-code", stdin=json.dumps(event))
    hedgerow(home, workspace, "scan")
    hedgerow(home, workspace, "report", "--out", str(home / "report.html"))
    return home / "report.html"


def enlarge(data):
    days = [str(date(2025, 1, 1) + timedelta(number)) for number in range(400)]
    data["days"] = [{"day": day, "allow": 500, "ask": 150, "deny": 100} for day in days]
    data["stops"] = [
        data["stops"][number % 3] | {"id": f"stop-{number:06}", "time": f"{days[number // 250]}T12:00:00Z"}
        for number in range(100_000)
    ]


class Report(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.home = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.report = real_report(cls.home)
        cls.browser = cls.enterClassContext(chromium())

    def open(self, change=None, **options):
        """Whatever a test does with the page, it must log nothing, fetch nothing and run no catalog text."""
        path = self.report
        if change:
            text = path.read_text()
            data = json.loads(DATA.search(text)[0])
            change(data)
            path = self.home / "changed.html"
            path.write_text(DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), text))
        page = self.browser.new_page(**options)
        self.addCleanup(page.close)
        seen = []
        page.on("console", lambda message: seen.append(message.text))
        page.on("pageerror", lambda error: seen.append(str(error)))
        page.on("request", lambda request: seen.append(request.url))
        page.goto(path.as_uri())
        self.addCleanup(lambda: self.assertEqual((page.evaluate("typeof ran"), seen), ("undefined", [path.as_uri()])))
        return page

    def test_hostile_names_stay_text_with_or_without_the_content_policy(self):
        for bypass_csp in (False, True):
            page = self.open(bypass_csp=bypass_csp)
            stop = page.locator(".stop.deny")
            stop.locator("summary").click()
            expect(stop.locator("summary")).to_contain_text(TABLE)
            expect(stop).to_contain_text(COLUMN)
            expect(page.locator("img, [onload], [onerror]")).to_have_count(0)
            expect(page.locator("script")).to_have_count(2)

    def test_filters_work_by_keyboard(self):
        page = self.open()
        count, keys = page.locator("#count"), page.keyboard
        expect(page.locator("#totals dd")).to_have_text(["4", "1", "2", "1"])
        page.get_by_role("link", name="Stops").press("Enter")
        keys.press("Tab")
        keys.type("FCT_ORDERS update")
        expect(count).to_have_text("1 of 3 stops")
        keys.press("Escape")
        expect(count).to_have_text("3 stops")
        keys.press("Tab")
        keys.press("ArrowDown")
        expect(count).to_have_text("2 of 3 stops")
        keys.press("Tab")
        keys.type("ZR-001")
        expect(page.locator("#stops")).to_have_text("No stop matches these filters.")
        page.get_by_role("button", name="Clear").press("Enter")
        expect(page.locator(".stop")).to_have_count(3)
        keys.press("Tab")
        keys.press("Enter")
        expect(page.locator(".stop[open]")).to_contain_text("dim_customer_legacy")

    def test_lineage_turns_vertical_on_a_phone_and_nothing_scrolls_sideways(self):
        for width, along, across in ((1280, "x", "y"), (360, "y", "x")):
            page = self.open(viewport={"width": width, "height": 800})
            for summary in page.locator("summary").all():
                summary.click()
            expect(page.locator(".lineage")).to_have_count(1)
            nodes = page.locator(".lineage .node")
            expect(nodes.last).to_contain_text(re.compile("revenue", re.IGNORECASE))
            first, second = nodes.nth(0).bounding_box(), nodes.nth(1).bounding_box()
            self.assertLess(first[along], second[along])
            self.assertAlmostEqual(first[across], second[across], delta=2)
            self.assertLessEqual(page.evaluate("document.documentElement.scrollWidth"), width)

    def test_print_opens_the_stops_and_admits_to_a_filter(self):
        page = self.open()
        page.get_by_label("Verdict", exact=True).select_option("ask")
        page.evaluate("addEventListener('beforeprint', () => { opened = document.querySelectorAll('.stop[open]').length })")
        page.pdf()
        self.assertEqual(page.evaluate("opened"), 2)
        expect(page.locator(".stop[open]")).to_have_count(0)
        page.emulate_media(media="print")
        expect(page.locator("#filters")).to_be_hidden()
        expect(page.get_by_text("Only some stops are printed: 2 of 3 stops. Verdict: ask")).to_be_visible()

    def test_audit_mode_is_never_shown_as_blocked(self):
        page = self.open(lambda data: data["stops"][0].update(enforced=False, fate="unenforced"))
        expect(page.locator(".stop.deny .outcome")).to_contain_text("Not enforced")
        expect(page.locator("#happened")).to_contain_text("Yes: 1 flagged call went ahead without approval")

    def test_an_empty_report_says_what_is_not_known(self):
        hedgerow(self.home / "new", self.home / "northstar", "report", "--out", str(self.home / "empty.html"))
        self.report = self.home / "empty.html"
        page = self.open()
        for message in ("Run `hedgerow doctor`", "No recorded call was flagged.", "not known. Run `hedgerow scan`"):
            expect(page.get_by_text(message)).to_be_visible()

    def test_a_hundred_thousand_stops_are_paged_and_filtered(self):
        page = self.open(enlarge)
        count = page.locator("#count")
        page.get_by_role("button", name="Older").press("Enter")
        expect(count).to_contain_text("100,000 stops, showing 26 to 50")
        expect(page.locator(".stop")).to_have_count(25)
        page.get_by_label("From", exact=True).fill("2025-01-02")
        page.get_by_label("To", exact=True).fill("2025-01-03")
        expect(count).to_contain_text("500 of 100,000 stops, showing 1 to 25")
        page.get_by_label("Search", exact=True).fill("stop-000300")
        expect(count).to_have_text("1 of 100,000 stops")
