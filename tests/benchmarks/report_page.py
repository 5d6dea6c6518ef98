"""Open the report's page in Chromium, with a year's ledger: python -m tests.benchmarks.report_page [FOLDER]

The page and a screenshot at each width are kept in FOLDER.
"""

import html
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.measuring import verdict
from tests.reports.ledgers import entry, record
from tests.rig import Repo, loopwright

SCREENS = {"phone": (360, 640), "laptop": (1280, 720)}
TITLES = (
    "Keep the last cent when a bill is split",
    "請求書の合計が合わない問題を修正する",
    "Fix " + "a_very_long_name_with_no_place_to_break_" * 4,
)
# The page allows no script, so it is measured from a frame around it, which also sets its exact width.
FRAME = """<!doctype html><body style="margin: 0">
<iframe src="report.html" style="border: 0; width: WIDTHpx; height: HEIGHTpx"></iframe><pre hidden></pre>
<script>
const frame = document.querySelector("iframe");
frame.onload = () => {
  const page = frame.contentDocument, root = page.documentElement;
  const colour = kind => frame.contentWindow.getComputedStyle(page.querySelector(kind)).backgroundColor;
  const found = {figuresEnd: page.querySelector(".figures").getBoundingClientRect().bottom};
  page.querySelectorAll("details").forEach(each => each.open = true);
  found.overflow = root.scrollWidth - root.clientWidth;
  found.colours = [".added", ".removed", ".same"].map(colour);
  found.merged = page.querySelector(".answer").textContent;
  page.querySelectorAll("details").forEach(each => each.open = false);
  page.querySelector(".task:has(.in-review)").open = true;
  frame.style.height = `${root.scrollHeight}px`;
  document.querySelector("pre").textContent = JSON.stringify(found);
};
</script>"""


def year_of(tasks):
    """More of them are merged as the year goes on."""
    chance = random.Random(0)
    for number in range(tasks):
        age, task = 1 - number / tasks, f"issue-{number}"
        hour, about = 230 - 8760 * age, {"title": TITLES[number % len(TITLES)]}
        if chance.random() < 0.4:
            yield entry(hour, task, "rejected", chance.uniform(0.2, 2), detail="x" * 300, **about)
        yield entry(hour + 1, task, "accepted", chance.uniform(0.2, 2), verdict="proven", **about)
        about["pull"] = f"https://github.example/shop/app/pull/{number}"
        yield entry(hour + 1, task, "published", **about)
        yield entry(hour + 5, task, "merged" if chance.random() < 0.9 - 0.4 * age else "closed", **about)


def in_chromium(folder, name, width, height):
    frame = folder / f"{name}.html"
    frame.write_text(FRAME.replace("WIDTH", str(width)).replace("HEIGHT", str(height)))
    with tempfile.TemporaryDirectory() as profile:
        command = [
            *("chromium", "--headless", "--allow-file-access-from-files", "--hide-scrollbars"),
            # Chromium's own sandbox is not supported for root, as in a container.
            *(["--no-sandbox"] if os.geteuid() == 0 else []),
            *(
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-component-update",
                "--disable-sync",
            ),
            *("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"),
            *(f"--user-data-dir={profile}", f"--window-size={width},4500"),
            *(f"--screenshot={folder / name}.png", "--dump-dom", frame.as_uri()),
        ]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180)
    found = re.search(r"<pre hidden[^>]*>(\{.*?\})</pre>", done.stdout)
    assert found, done.stderr
    return json.loads(html.unescape(found[1]))


def main(kept=None):
    if not shutil.which("chromium"):
        return verdict({"chromium is installed": False})
    with tempfile.TemporaryDirectory() as scratch:
        folder, sample = Path(kept or scratch).resolve(), Path(scratch, "app")
        demo = loopwright("demo", "--dir", sample, cwd=Path(scratch))
        assert demo.code == 0, demo.text
        entries = list(year_of(2000))
        record(Repo(sample), entries)
        written = loopwright("report", "--html", folder / "report.html", cwd=sample)
        assert written.code == 0, written.text
        size, merged = (folder / "report.html").stat().st_size, sum(e.event == "merged" for e in entries)
        print(f"{len(entries):,} records make a page of {size // 1000} kB.")
        targets = {"the page is under 1 MB": size < 1_000_000}
        for name, (width, height) in SCREENS.items():
            found = in_chromium(folder, name, width, height)
            targets |= {
                f"{name}: the four answers are on the first screen": found["figuresEnd"] <= height,
                f"{name}: with everything open, the page does not scroll sideways": found["overflow"] <= 0,
                f"{name}: added, removed and unchanged lines differ": len(set(found["colours"])) == 3,
                f"{name}: it counts {merged:,} merges": found["merged"] == f"{merged:,}",
            }
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
