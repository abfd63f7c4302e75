"""Reading the HTML page as a person does, to compare it with what the commands print."""

import json
import re

import pytest

SCALES = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "cycles": 1, "kcycles": 1e3, "Mcycles": 1e6}
SCALES |= {"B": 1, "KiB": 2**10, "MiB": 2**20}


def shown(text):
    """The first amount in the text, which equals any number that it may have been rounded from."""
    number, decimals, unit = re.search(rf"([-+]?\d+(?:\.(\d+))?) ({'|'.join(SCALES)})\b", text).groups("")
    return pytest.approx(float(number) * SCALES[unit], abs=0.501 * SCALES[unit] / 10 ** len(decimals))


def shown_share(text):
    return pytest.approx(float(re.search(r"([-+]?[\d.]+)%", text)[1]) / 100, abs=0.000501)


def figures(page):
    titles, values = (page.locator(f"#figures {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(titles, values, strict=True))


def table(page, within="#rows"):
    """Every row, as a dict by the columns' titles."""
    more = page.locator("#more:visible" if within == "#rows" else f"{within} button[aria-expanded=false]")
    while more.count():
        more.first.click()
    titles, *rows = page.eval_on_selector_all(
        f"{within} tr:not(.expanded)", "rows => rows.map(row => [...row.cells].map(cell => cell.innerText))"
    )
    return [dict(zip(titles, row, strict=True)) for row in rows]


def names(page):
    return page.locator("#rows td.name button").all_inner_texts()


def facts(scope):
    titles, values = (scope.locator(f".facts {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(titles, values, strict=True))


def box(page, title):
    """The widest of the flame graph's boxes whose name begins so."""
    boxes = page.locator("#flame").get_by_role("button", name=re.compile(f"^{re.escape(title)} "))
    return max(boxes.all(), key=lambda each: each.bounding_box()["width"])


def embedded(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.DOTALL)[1])
