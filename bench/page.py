"""The HTML page of a large model: its size, and how long a click takes to answer in Chromium."""

import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from analyser import MIB, ROOT, verdict
from analyser_parts import inputs
from playwright.sync_api import Page, sync_playwright

REPEATS = 5
CLICKS = {
    "a module": "#flame button >> nth=1",
    "the slowest line": "#slowest a >> nth=0",
    "a piece of advice": "#advice summary a >> nth=0",
    "unfolding the layers": "#fold",
    "a column's title": "#rows th button >> nth=0",
    "a row": "#rows td.name button >> nth=0",
}
CLICK_AND_PAINT = """target => {
    target.click();
    return new Promise(done => requestAnimationFrame(() => setTimeout(done)));
}"""


def time_click(page: Page, selector: str) -> float:
    """The processor time of the page's thread, in seconds, up to the end of the next frame."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return float(next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration"))

    times = []
    for _ in range(REPEATS):
        target = page.wait_for_selector(selector)
        assert target
        before = spent()
        target.evaluate(CLICK_AND_PAINT)
        times.append(spent() - before)
        page.evaluate("location.hash = Math.random()")
    session.detach()
    return statistics.median(times)


def main() -> int:
    files = inputs.find_or_make(ROOT)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "page.html")
        command: list[str | Path] = [
            ROOT / "build" / "etscope",
            "export",
            files.etdump,
            files.pte,
            files.etrecord,
        ]
        subprocess.run(
            [*command, "--source", sysconfig.get_path("purelib"), "--to", "html", "-o", path], check=True
        )
        size = path.stat().st_size
        print(f"{files.pte.name}; times are the median of {REPEATS}")
        met = [verdict("size", f"{size / MIB:.2f} MiB", "under 4 MB", size < 4e6)]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(path.as_uri())
        for name, selector in CLICKS.items():
            if page.locator(selector).is_visible():
                seconds = time_click(page, selector)
                met.append(verdict(name, f"{1000 * seconds:.0f} ms", "under 100 ms", seconds < 0.1))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
