"""`export --to html`, used in Chromium as a reader would."""

import ctypes
import json
import re
from contextlib import contextmanager

import pytest
from support import paths
from support.browser import chromium, opened
from support.etdump import delegate_call, delegated, execution, write
from support.scripted import Journal

KERNELS = {"mm.out": 600_000, "relu.out": 100_000, "add.out": 300_000}


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def exported(etscope, browser, tmp_path):
    @contextmanager
    def export(*files, **options):
        etscope("export", *files, "--to", "html", "-o", tmp_path / "page.html")
        with opened(browser, tmp_path / "page.html", **options) as page:
            assert not re.search(r"undefined|NaN[^:]|null|\[object", page.inner_text("body"))
            yield page

    return export


@pytest.fixture
def two_methods(tmp_path):
    journal = Journal()
    journal.run(KERNELS, warmup=True)
    for factor in (2, 1, 5, 3, 4):
        journal.run({name: ticks * factor for name, ticks in KERNELS.items()})
    journal.run({"softmax.out": 7000}, method="decode")
    return journal.save(tmp_path / "trace.ets")


def figures(page):
    return dict(
        zip(*(page.locator(f"#figures {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True)
    )


def names(page):
    return page.locator("#rows td.name").all_inner_texts()


def picture(page):
    return page.evaluate("document.getElementById('timeline').toDataURL()")


def embedded(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text(), re.DOTALL)[1])


def test_figures_and_table(exported, two_methods):
    with exported(two_methods) as page:
        assert figures(page) == {
            "Median": "3.00 ms",
            "p90": "4.60 ms",
            "Fastest": "1.00 ms",
            "Mean": "3.00 ms ± 1.58 ms",
            "Runs": "5 + 1 warm-up",
        }
        assert names(page)[:3] == ["mm.out", "add.out", "relu.out"]
        assert page.locator("#rows tbody td").all_inner_texts()[1:3] == ["1.80 ms", "60.0%"]

        page.keyboard.press("/")
        page.keyboard.type(".OUT")
        page.get_by_role("button", name="Name").press("Enter")
        assert names(page) == ["add.out", "mm.out", "relu.out"]
        page.keyboard.press("Enter")
        assert names(page) == ["relu.out", "mm.out", "add.out"]
        page.fill("#search", "out re")
        assert page.inner_text("#row-count") == "1 row, 10.0% of a run."

        page.fill("#search", "")
        page.select_option("#group", label="decode")
        assert (figures(page)["Total"], names(page)[0]) == ("7.00 µs", "softmax.out")


def test_timeline_by_keyboard_and_pointer(exported, two_methods):
    with exported(two_methods, color_scheme="dark") as page:
        assert page.inner_text("#run option:checked") == "Run 4: 3.00 ms, median"
        page.locator("#latency g").nth(3).click()
        assert page.inner_text("#run option:checked") == "Run 3: 5.00 ms, slowest"

        page.focus("#timeline")
        for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"):
            page.keyboard.press(key)
        assert page.inner_text("#timeline-detail") == "relu.out 500 µs instruction 1"
        whole, box = picture(page), page.locator("#timeline").bounding_box()

        def hovered():
            for step in (0, 1):
                page.mouse.move(box["x"] + box["width"] * 0.9 + step, box["y"] + box["height"] - 10)
            return page.inner_text("#timeline-detail strong")

        assert hovered() == "add.out"
        page.keyboard.press("Enter")
        assert hovered() == "relu.out"
        page.keyboard.press("Escape")
        assert picture(page) == whole

        def background():
            return page.evaluate("getComputedStyle(document.body).backgroundColor")

        assert background() == "rgb(15, 18, 24)"
        page.click("#theme")
        assert background() == "rgb(245, 246, 248)"
        assert picture(page) != whole


def test_modules_source_and_memory(etscope, exported, corpus):
    files = paths.file_set(corpus, "gpt_portable")
    rows = etscope.execution(*files, "--by", "module")["rows"]
    share = sum(row["typical_share"] for row in rows if row["name"].startswith("layers."))
    with exported(*files) as page:
        boxes = page.locator("#flame button")
        boxes.first.focus()
        page.keyboard.press("ArrowDown")
        assert page.inner_text("#flame-detail strong") == "layers"
        assert page.locator(":focus").bounding_box()["width"] == pytest.approx(
            share * boxes.first.bounding_box()["width"], abs=1
        )
        page.keyboard.press("Enter")
        assert boxes.first.inner_text() == f"layers {share:.1%}"
        page.keyboard.press("Escape")
        assert boxes.first.inner_text().endswith("100.0%")
        page.check("#fold")
        assert boxes.nth(0).inner_text().endswith("100.0%")
        assert page.locator("#flame button", has_text=f"layers.* {share:.1%}").count() == 1

        page.select_option("#grouping", "instruction")
        page.fill("#search", "layers.1.qkv addmm")
        page.click("#rows td.name button")
        assert re.search(r"models\.py:\d+ .*self\.qkv", page.inner_text(".expanded"))

        (plan,) = etscope.json("memory", files[1])["methods"]
        (arena,) = plan["arenas"]
        assert page.inner_text("#arenas h3") == f"forward, arena 1: {arena['size'] / 1024:.3g} KiB"
        assert page.locator("#arenas rect").count() > 20

        page.set_viewport_size({"width": 400, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 400


def test_pools_say_what_they_hold_for(exported, tmp_path):
    journal = Journal()
    journal.begin_run()
    journal.call(
        "ets_record_allocation", journal.call("ets_record_allocator", journal.name("method_pool")), 2048
    )
    journal.call("ets_run_end")
    with exported(journal.save(tmp_path / "pools.ets")) as page:
        assert page.locator("#arenas td").all_inner_texts()[:3] == ["2.00 KiB", "2048", "method_pool"]
        assert "ABI that ran" in page.inner_text("#arenas")


def test_a_failure_comes_first(exported, tmp_path):
    journal = Journal()
    journal.run(KERNELS)
    journal.begin_run()
    journal.kernel(0, "embedding.out", 500)
    journal.log("index 9 is out of range")
    journal.fail(0x12, 0)
    with exported(journal.save(tmp_path / "trace.ets")) as page:
        alert = page.locator("main [role=alert]").inner_text()
        assert "InvalidArgument (0x12) in instruction 0" in alert
        assert "index 9 is out of range" in alert
        page.select_option("#run", "0")
        page.get_by_role("button", name="Show run 1").click()
        assert page.inner_text("#run option:checked") == "Run 1: 500 ns, failed"
        assert "index 9 is out of range" in page.inner_text("#logs")


def test_the_first_nan_is_shown(exported, corpus):
    files = [corpus / f"poisoned.{kind}" for kind in ("values.etdp", "pte", "etrecord")]
    with exported(*files, "--debug-buffer", corpus / "poisoned.debug.bin") as page:
        assert re.search(r"First NaN: instruction 11 .* stages\.2", page.inner_text("[role=alert]"))


def test_other_units_keep_their_names(exported, tmp_path):
    npu = delegate_call(0, 100, 500, delegated(0, 7000, 7250, b"\x03"), delegated(1, 7250, 7250, b"\x00"))
    counters = delegate_call(1, 500, 900, delegated("Spill (bytes)", 0, 4096))
    with exported(write(tmp_path / "trace.etdp", [execution(0, 1000, *npu, *counters)])) as page:
        page.focus("#timeline")
        seen = []
        for key in ["ArrowDown"] * 4 + ["ArrowRight"]:
            page.keyboard.press(key)
            seen.append(page.inner_text("#timeline-detail"))
        assert seen[2].startswith("Neutron kernel 3 250 cycles")
        assert seen[4].startswith("Spill (bytes) 4.00 KiB")


def test_a_trace_with_no_runs_still_opens(exported, tmp_path):
    with exported(write(tmp_path / "trace.etdp", [])) as page:
        assert "no runs" in page.inner_text("#alerts")


def repeat_spans(journal, count, ticks):
    name = journal.name("layer")
    for index in range(count):
        span = journal.call("ets_span_begin", name, 0, ctypes.c_int32(index % 50))
        journal.now += ticks
        journal.end(span)


def test_one_long_run_is_merged_without_losing_time(exported, tmp_path):
    journal = Journal()
    run = journal.begin_run()
    repeat_spans(journal, 30_000, 10)
    journal.kernel(50, "mm.out", 100_000)
    journal.end_run(run)
    with exported(journal.save(tmp_path / "trace.ets")) as page:
        assert "30,000 short events merged" in page.inner_text("#timeline-detail")
    (timeline,) = embedded(tmp_path / "page.html")["timelines"]
    merged = [span for span in timeline["spans"] if span[0] < 0]
    assert len(timeline["spans"]) - len(merged) == 3
    assert len(merged) <= 500
    assert (sum(span[4] for span in merged), sum(span[5] for span in merged)) == (300_000, 30_000)


def test_many_runs_are_thinned_but_keep_the_slowest(etscope, tmp_path):
    journal = Journal()
    for index in range(10_000):
        run = journal.begin_run()
        repeat_spans(journal, 1, 9000 if index == 6789 else 100 + index % 7)
        journal.end_run(run)
    etscope("export", journal.save(tmp_path / "trace.ets"), "--to", "html", "-o", tmp_path / "page.html")
    data = embedded(tmp_path / "page.html")
    points = data["groups"][0]["latency"]
    assert (sum(point["count"] for point in points), max(point["max"] for point in points)) == (10_000, 9000)
    assert {each.get("rank"): each["run"] for each in data["timelines"]}["slowest"] == 6789
    assert (tmp_path / "page.html").stat().st_size < 200_000
