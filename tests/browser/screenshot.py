"""Saves a picture of the demo's report, with one stop opened, at the path given."""

import sys
import tempfile
from pathlib import Path

from harness import chromium, hedgerow

with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
    home = Path(scratch)
    hedgerow(home, home, "demo", "report", "--out", "report.html")
    page = browser.new_page(viewport={"width": 1100, "height": 800})
    page.goto((home / "report.html").as_uri())
    page.get_by_label("Search", exact=True).fill("revenue")
    stop = page.locator(".stop:has(.lineage)").first
    stop.locator("summary").click()
    page.mouse.move(0, 0)
    bottom = stop.locator(".match").first.evaluate("match => match.getBoundingClientRect().bottom + scrollY")
    page.screenshot(path=sys.argv[1], full_page=True, clip={"x": 0, "y": 0, "width": 1100, "height": bottom + 1})
