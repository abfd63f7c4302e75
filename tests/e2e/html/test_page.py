"""`export --to html` on traces with chosen times, used in Chromium as a reader would."""

import ctypes
import html
import re

import pytest
from support.browser import opened
from support.etdump import delegate_call, delegated, execution, write
from support.page import embedded, figures, names, table
from support.scripted import Journal

KERNELS = {"mm.out": 600_000, "relu.out": 100_000, "add.out": 300_000}


@pytest.fixture
def two_methods(tmp_path):
    journal = Journal()
    journal.run(KERNELS, warmup=True)
    for factor in (2, 1, 5, 3, 4):
        journal.run({name: ticks * factor for name, ticks in KERNELS.items()})
    journal.run({"softmax.out": 7000}, method="decode")
    return journal.save(tmp_path / "trace.ets")


def picture(page):
    return page.evaluate("document.getElementById('timeline').toDataURL()")


def test_figures_and_table(exported, two_methods):
    with exported(two_methods) as page:
        assert figures(page) == {
            "Typical": "3.00 ms without stalls",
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
        assert page.inner_text("#selected") == "300 µs, 10.0% of a run"

        page.fill("#search", "")
        page.select_option("#group", label="decode")
        assert (figures(page)["Total"], names(page)[0]) == ("7.00 µs", "softmax.out")


def test_timeline_by_keyboard_and_pointer(exported, two_methods):
    with exported(two_methods, color_scheme="dark") as page:
        assert page.inner_text("#run option:checked") == "Run 4: 3.00 ms, median"
        page.locator("#latency circle").nth(3).click()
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


def test_the_controls_name_what_is_shown_after_back_and_reload(exported, two_methods):
    def shown():
        chosen = [page.inner_text(f"#{control} option:checked") for control in ("group", "run")]
        return *chosen, page.input_value("#search"), names(page), page.inner_text("#timeline-detail strong")

    with exported(two_methods) as page:
        states = [shown()]
        for step in (
            lambda: page.select_option("#run", "3"),
            lambda: page.locator("#search").press_sequentially("relu"),
            lambda: page.select_option("#group", label="decode"),
        ):
            step()
            states.append(shown())
        assert states[2] == ("forward", "Run 3: 5.00 ms, slowest", "relu", ["relu.out"], "Run 3")
        assert len(set(map(str, states))) == 4
        page.goto("about:blank")
        for state in reversed(states):
            page.go_back()
            assert shown() == state
        page.go_forward()
        page.reload()
        assert shown() == states[1]


def test_a_link_that_names_nothing_gives_an_empty_selection(exported, two_methods):
    with exported(two_methods) as page:
        keys = "group run by sort measure module line caller advice instruction file at changes"
        page.goto(page.url + "#" + "&".join(f"{key}=constructor" for key in keys.split()))
        page.reload()
        assert page.inner_text("#selected").startswith("Nothing")
        page.get_by_role("link", name="Clear").click()
        assert names(page)[0] == "mm.out"


def test_the_page_works_in_a_notebooks_frame(etscope, browser, two_methods, tmp_path):
    inner = html.escape(etscope("export", two_methods, "--to", "html", "-o", "-").stdout)
    notebook = tmp_path / "notebook.html"
    notebook.write_text(
        f'<iframe sandbox="allow-scripts" width="1000" height="700" srcdoc="{inner}"></iframe>'
    )
    with opened(browser, notebook) as page:
        frame = page.frame_locator("iframe")
        frame.locator("#slowest").get_by_role("link", name="add.out").click()
        assert frame.locator("#selected").inner_text() == "900 µs, 30.0% of a run"


def test_a_bare_trace_says_what_would_add_the_rest(exported, two_methods):
    with exported(two_methods) as page:
        assert re.search(r"\.pte for shapes.*ETRecord for modules and source", page.inner_text("#missing"))


def test_the_option_that_the_page_advises_is_taken(etscope, exported, tmp_path):
    journal = Journal()
    for ticks in (9000, 1000, 1000, 1000):
        journal.run({"mm.out": ticks})
    journal.run({"mm.out": 5}, method="other")
    trace = journal.save(tmp_path / "trace.ets")
    with exported(trace) as page:
        assert "took 9.00 µs, 9.0 times the median of the others; --skip 1" in page.inner_text("#findings")
    with exported(trace, "--skip", 1, "--method", "forward") as page:
        assert (figures(page)["Runs"], figures(page)["Mean"]) == ("3 + 1 skipped", "1.00 µs ± 0 ns")
        assert page.locator("#group option").all_inner_texts() == ["forward"]
    with exported(trace, "--run", "1-2") as page:
        assert figures(page)["Runs"] == "2"
    refusal = etscope("export", trace, "--to", "chrome", "-o", "-", "--skip", 1, status=2).stderr
    assert "--skip goes with --to html" in refusal


def test_every_point_of_latency_opens_its_slowest_run(exported, tmp_path):
    journal = Journal()
    spikes = {301: 2400, 302: 2300, 611: 2200}
    for index in range(1200):
        journal.run({"mm.out": spikes.get(index, 1000 + index % 3), "add.out": 10})
    with exported(journal.save(tmp_path / "trace.ets")) as page:
        points = page.locator("#latency g")
        assert points.count() == 400
        points.first.scroll_into_view_if_needed()
        for point, run in {100: 301, 203: 611, 7: 23, 399: 1199}.items():
            edges = points.nth(point).bounding_box()
            page.mouse.click(edges["x"] + edges["width"] / 2, edges["y"] + 1)
            assert page.inner_text("#timeline-detail strong") == f"Run {run}"


def test_show_more_hands_the_focus_to_the_first_new_row(exported, tmp_path):
    journal = Journal()
    journal.run({f"op{index}.out": 1000 - index for index in range(40)})
    with exported(journal.save(tmp_path / "trace.ets")) as page:
        first_hidden = len(names(page))
        page.press("#more", "Enter")
        assert page.inner_text(":focus") == f"op{first_hidden}.out"
        assert len(table(page)) == 42  # With the framework's two.


def test_a_column_that_goes_gives_up_the_sort(exported, two_methods):
    with exported(two_methods) as page:
        page.select_option("#grouping", "instruction")
        page.get_by_role("button", name="#").click()
        assert names(page)[:3] == ["mm.out", "relu.out", "add.out"]
        page.select_option("#grouping", "op")
        assert (page.inner_text("th[aria-sort]"), names(page)[:3]) == (
            "Typical",
            ["mm.out", "add.out", "relu.out"],
        )


def test_two_traces_are_compared_as_diff_compares_them(etscope, exported, tmp_path):
    def trace(name, kernels):
        journal = Journal()
        for _ in range(6):
            journal.run(kernels)
        return journal.save(tmp_path / name)

    old = trace("old.ets", KERNELS)
    new = trace("new.ets", {"mm.out": 900_000, "relu.out": 100_000, "add.out": 150_000})
    with exported(new, "--against", old) as page:
        assert page.inner_text("#change-total").startswith("Slower: from 1.00 ms to 1.15 ms, +15.0%")
        rows = [(row["Name"], row["Change"], row["Verdict"]) for row in table(page, "#change-rows")]
        assert rows[:2] == [("mm.out", "+300 µs", "slower"), ("add.out", "-150 µs", "faster")]
        (expected,) = etscope.json("diff", old, new)["groups"]
        assert [(name, verdict) for name, _, verdict in rows] == [
            (row["name"], row["verdict"]) for row in expected["rows"]
        ]

        boxes = {each.get_attribute("aria-label"): each for each in page.locator("#flame button").all()}
        assert "--grew" in boxes["mm.out +50.0%"].get_attribute("style")
        assert "--shrank" in boxes["add.out -50.0%"].get_attribute("style")
        page.select_option("#widths", "baseline")
        whole, largest = (page.locator("#flame button").nth(i).bounding_box()["width"] for i in (0, 1))
        assert largest / whole == pytest.approx(0.6, abs=0.001)
        page.locator("#change-rows").get_by_role("link", name="add.out").click()
        assert page.inner_text("#selected") == "150 µs, 13.0% of a run; 300 µs in the baseline (-50.0%)"
    assert (
        "is an input" in etscope("export", new, "--against", old, "--to", "html", "-o", old, status=2).stderr
    )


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
    journal.kernel(0, "mm.out", 1000)
    journal.kernel(1, "relu.out", 500)
    journal.log("index 9 is out of range")
    journal.fail(0x12, 1)
    with exported(journal.save(tmp_path / "trace.ets")) as page:
        alert = page.locator("main [role=alert]").inner_text()
        assert "InvalidArgument (0x12) in instruction 1" in alert
        assert "index 9 is out of range" in page.inner_text("[role=alert] .cause")
        page.select_option("#run", "0")
        page.get_by_role("link", name="Show run 1").click()
        assert page.inner_text("#run option:checked") == "Run 1: 1.50 µs, failed"
        assert page.inner_text("#timeline-detail") == "relu.out 500 ns instruction 1"
        assert "index 9 is out of range" in page.inner_text("#logs")


def test_the_first_nan_is_shown(exported, corpus):
    files = [corpus / f"poisoned.{kind}" for kind in ("values.etdp", "pte", "etrecord")]
    with exported(*files, "--debug-buffer", corpus / "poisoned.debug.bin") as page:
        assert re.search(r"First NaN: instruction 11 .* stages\.2", page.inner_text("[role=alert]"))
        page.get_by_role("link", name="Show run").click()
        assert re.match(r"aten::log.out .* instruction 11 stages\.2", page.inner_text("#timeline-detail"))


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
    assert (tmp_path / "page.html").stat().st_size < 300_000
