"""The page of real models, with its figures checked against those of the other commands."""

import re
import shutil
from collections import Counter

import pytest
from support import paths
from support.page import box, embedded, facts, figures, names, shown, shown_share, table

pytestmark = pytest.mark.slow


def total(rows, field="typical"):
    return sum(row[field] for row in rows)


def assert_selected(page, rows):
    text = page.inner_text("#selected")
    assert (total(rows), total(rows, "typical_share")) == (shown(text), shown_share(text))


def assert_rows(page, rows):
    listed = sorted(table(page), key=lambda row: row["Name"])
    rows = sorted(rows, key=lambda row: row["name"])
    assert [(row["name"], row["typical"], row["typical_share"], row["calls"]) for row in rows] == [
        (row["Name"], shown(row["Typical"]), shown_share(row["Share"]), float(row["Calls"])) for row in listed
    ]
    for row, cells in zip(rows, listed, strict=True):
        for field, column in {"typical_gflops_per_second": "GFLOP/s", "gbytes_per_second": "GB/s"}.items():
            assert row[field] == (
                pytest.approx(float(cells[column]), rel=0.006, abs=0.006) if cells.get(column) else None
            )


def test_every_grouping_has_the_reports_rows(etscope, exported, demo):
    with exported(*demo) as page:
        assert etscope.execution(*demo)["typical"] == shown(figures(page)["Typical"])
        for by in ("op", "source", "module", "backend"):
            page.select_option("#grouping", by)
            assert_rows(page, etscope.execution(*demo, "--by", by)["rows"])


@pytest.mark.parametrize(
    ("searches", "model"),
    [
        # Line 38 calls both `project` and `gate`, and all the 1x1 convolutions are one row by operator.
        ({"project": "*.project", "encoder.1.": "encoder.1", "context gate": "context.gate"}, "demo"),
        ({"head": "head"}, "demo"),  # It is not in "overhead".
        ({"features.1.": "features.1", "features.17.": "features.17"}, "mobilenet_v2"),
    ],
)
def test_a_search_counts_only_what_it_matches(etscope, exported, request, searches, model):
    files = (
        request.getfixturevalue("demo")
        if model == "demo"
        else paths.file_set(paths.reference_folder("corpus"), model)
    )
    with exported(*files) as page:
        for search, module in searches.items():
            page.fill("#search", search)
            rows = etscope.execution(*files, "--module", module)["rows"]
            assert_selected(page, rows)
            assert_rows(page, rows)


def test_every_part_follows_a_zoom(etscope, exported, demo):
    def report(*filters):
        return etscope.execution(*demo, *filters)["rows"]

    with exported(*demo) as page:
        box(page, "encoder.1").click()
        assert_selected(page, report("--module", "encoder.1"))
        assert_rows(page, report("--module", "encoder.1"))
        line = page.locator("#code a.line", has_text="self.depthwise(y)")
        assert total(report("--module", "encoder.1", "--line", "model.py:37")) == shown(line.inner_text())
        spans = total(report("--module", "encoder.1"), "calls")
        assert f"{spans} spans in the selection" in page.inner_text("#timeline-detail")
        assert all(row["Module"].startswith("encoder.1.") for row in table(page, "#weight-rows"))

        # Folding keeps the zoom, and a folded box stands for all its layers.
        page.check("#fold")
        assert_selected(page, report("--module", "encoder.1"))
        box(page, "encoder.1").press("Escape")
        box(page, "depthwise").click()
        assert_selected(page, report("--module", "encoder.*.depthwise"))
        page.uncheck("#fold")
        assert page.locator("#flame").get_by_role("button", name="depthwise").count() == 2
        assert_selected(page, report("--module", "encoder.*.depthwise"))

        link = page.url
        page.goto("about:blank")
        page.goto(link)
        assert_selected(page, report("--module", "encoder.*.depthwise"))


def test_a_modules_own_time_is_drawn_as_its_lines(etscope, exported, demo):
    own = etscope.execution(*demo, "--module", "normalise", "--own", "--by", "source")["rows"]
    with exported(*demo) as page:
        box(page, "normalise").click()
        whole = box(page, "normalise").bounding_box()["width"]
        line = box(page, "model.py:49")
        assert line.bounding_box()["width"] / whole == pytest.approx(
            own[0]["typical"] / total(own), abs=0.002
        )
        line.press("Enter")
        assert_selected(page, own[:1])
        page.keyboard.press("ArrowDown")
        assert page.inner_text("#flame-detail strong") == "aten::cumsum.out"


def test_the_slowest_lines_and_the_advice_lead_to_their_places(etscope, exported, demo):
    report = etscope.execution(*demo, "--by", "source")
    slowest = next(row for row in report["rows"] if row["source"])
    with exported(*demo) as page:
        assert page.locator("#slowest a").all_inner_texts() == [row["name"] for row in report["rows"][:7]]
        page.locator("#slowest").get_by_role("link", name=slowest["name"], exact=True).click()
        assert_selected(page, etscope.execution(*demo, "--line", slowest["name"])["rows"])
        line = page.locator("#code [aria-expanded=true]")
        assert slowest["detail"] in line.inner_text()
        assert 0 < line.bounding_box()["y"] < page.viewport_size["height"]


def test_advice_selects_the_time_that_it_is_about(etscope, exported, corpus):
    files = paths.file_set(corpus, "gpt_xnnpack")
    pieces = etscope.execution(*files)["advice"]
    with exported(*files) as page:
        for piece, link in zip(pieces, page.locator("#advice summary a").all(), strict=True):
            link.click()
            assert piece["time"] == shown(page.inner_text("#selected"))
        assert pieces


def test_a_half_delegated_line_opens_to_all_its_operators(etscope, exported, corpus):
    files = paths.file_set(corpus, "llama")
    rows = etscope.execution(*files, "--line", "modeling_llama.py:258")["rows"]
    share = total(row for row in rows if row["kind"] == "kernel") / total(rows)
    with exported(*files) as page:
        page.select_option("#grouping", "source")
        page.locator("#rows").get_by_role("button", name="modeling_llama.py:258").click()
        known = facts(page.locator("#rows"))
        assert known["Operators"].splitlines()[1::2] == [row["name"] for row in rows]
        assert len(rows) > 6
        assert set(known["Runs in"].split(", ")) == {
            f"Kernels {share:.1%}",
            f"XnnpackBackend {1 - share:.1%}",
        }


def test_a_line_opens_to_its_shapes_and_callers(etscope, exported, demo):
    def time_in(module):
        return total(etscope.execution(*demo, "--module", module)["rows"])

    with exported(*demo) as page:
        page.locator("#code a.line", has_text="self.depthwise(y)").click()
        known = facts(page.locator("#code"))
        assert "[1, 96, 20, 50]" in known["Shapes"] or "[1, 20, 50, 96]" in known["Shapes"]
        lines = known["Callers"].splitlines()
        assert {caller: shown(time) for time, caller in zip(lines[::2], lines[1::2], strict=True)} == {
            "model.py:63 in forward": time_in("encoder.*.depthwise"),
            "model.py:64 in forward": time_in("context.depthwise"),
        }


def test_whole_files_are_used_only_while_they_match(etscope, exported, demo, tmp_path, monkeypatch):
    source = (paths.DEMO / "model.py").read_text()
    files = [*demo[:2], shutil.copy(demo[2], tmp_path)]
    folder = tmp_path / "elsewhere"
    folder.mkdir()
    (folder / "model.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    with exported(*files, "--source", folder) as page:
        while page.locator("#code button.gap").count():
            page.locator("#code button.gap").first.click()
        lines = page.eval_on_selector_all("#code code", "all => all.map(code => code.firstChild?.data ?? '')")
        assert lines == source.splitlines()

    def held(*options):
        result = etscope("export", *files, *options, "--to", "html", "-o", "out.html")
        return embedded(tmp_path / "out.html")["source_files"], result.stderr

    assert held() == held("--source", folder, "--no-source-files") == ([], "")
    assert (
        "is not a folder"
        in etscope("export", *files, "--source", "absent", "--to", "html", "-o", "-", status=2).stderr
    )
    (folder / "model.py").write_text("# A new first line.\n" + source)
    with exported(*files, "--source", folder) as page:
        assert "model.py is not as it was" in page.inner_text("#alerts")
        assert re.search(r"49\s+total = torch.cumsum", page.inner_text("#code"))
        assert "A new first line" not in page.content()


def test_a_language_model_has_its_stages_and_its_cache(etscope, exported, llm):
    stages = [group for group in etscope.json("report", *llm)["groups"] if group["stage"]]
    with exported(*llm) as page:
        assert page.inner_text("#group option:checked") == "forward, decode"
        listed = table(page, "#stages")
        assert [(stage["title"], stage["typical"], stage["tokens_per_second"]) for stage in stages] == [
            (row["Stage"], shown(row["Typical"]), pytest.approx(float(row["Tokens/s"]), abs=0.51))
            for row in listed
        ]
        assert stages[0]["time_to_first_token"] == shown(listed[0]["First token"])
        assert page.get_attribute("#positions .median", "d").count("L") == 24 - 1
        assert "position 8" in page.text_content("#positions svg")
        assert re.search(
            r"state\s+layers\.\*\.attention\.kv_cache\.k_cache, .*v_cache", page.inner_text("#arenas")
        )
        page.get_by_role("link", name="forward, prefill").click()
        assert stages[0]["typical"] == shown(figures(page)["Typical"])


def test_names_are_readable(exported, corpus):
    with exported(*paths.file_set(corpus, "mobilenet_v2")) as page:
        labels = [each.get_attribute("aria-label") for each in page.locator("#flame button").all()]
        assert any(label.startswith("conv.*.0 Conv2d ×33 ") for label in labels)  # noqa: RUF001
        assert not [label for label in labels if not re.match(r"[^ ]*[a-z]|\d+ smaller", label)]
        page.uncheck("#fold")
        assert box(page, "features.5").inner_text() == "5"


def test_a_global_function_is_named_within_its_caller(exported, llm):
    with exported(*llm) as page:
        page.select_option("#grouping", "module")
        assert any(row["Name"].endswith("attention.rope.apply_rotary_emb") for row in table(page))
        assert "G['" not in page.content()


def test_a_point_of_the_roofline_has_the_reports_rates(etscope, exported, demo):
    peaks = ["--peak-gflops", 1000, "--peak-gbytes", 50]
    (row,) = etscope.execution(*demo, *peaks, "--module", "stem", "--op", "Convolution")["rows"]
    with exported(*demo, *peaks) as page:
        assert re.search(r"1000\.?0? GFLOP/s and 50.0 GB/s", page.inner_text("#roofline-detail"))
        page.fill("#search", "stem")
        page.locator("#roof circle").focus()
        text = page.inner_text("#roofline-detail")
        rate, intensity = (
            float(re.search(rf"([\d.]+) {unit}", text)[1]) for unit in ("GFLOP/s", "FLOPs a byte")
        )
        assert (rate, intensity) == pytest.approx(
            (row["typical_gflops_per_second"], row["flops"] / row["bytes"]), rel=0.006
        )
        assert text.endswith(f"bound by {row['bound']}")


def test_weights_and_memory(etscope, exported, demo):
    sizes = Counter()
    for weight in etscope.json("check", *demo[1:])["weights"]:
        sizes[(weight["modules"] or [""])[0] or weight["name"]] += weight["bytes"]
    (plan,) = etscope.json("memory", *demo)["methods"]
    (arena,) = plan["arenas"]
    with exported(*demo) as page:
        assert dict(sizes) == {row["Module"]: shown(row["Size"]) for row in table(page, "#weight-rows")}
        assert arena["size"] == shown(page.inner_text("#arenas h3"))
        assert re.search(
            r"leave out the program and its weights .* delegates", page.inner_text("#memory-note")
        )
        page.locator("#arenas svg").press("ArrowDown")
        assert re.search(r"KiB intermediate float32\[.* at offset", page.inner_text("#arenas [aria-live]"))


def test_every_tensor_at_the_peak_can_be_seen(etscope, exported, corpus):
    files = paths.file_set(corpus, "llama")
    (arena,) = etscope.json("memory", *files, "--top", 0)["methods"][0]["arenas"]
    with exported(*files) as page:
        assert page.locator("#arenas tbody tr").count() < len(arena["tensors"])
        counts = [re.match(r"(\d+) x|", row["Tensor"])[1] or 1 for row in table(page, "#arenas")]
        assert sum(map(int, counts)) == len(arena["tensors"])


def test_an_accelerators_cycles_are_what_is_measured(etscope, exported):
    files = [paths.DATA / "qnn" / f"cnn.{kind}" for kind in ("ets", "etrecord")]
    rows = [row for row in etscope.execution(*files, "--by", "source")["rows"] if row["share_in_unit"]]
    with exported(*files) as page:
        assert page.inner_text("#measure option:checked") == "QnnBackend cycles"
        listed = page.locator("#slowest li").all_inner_texts()
        assert [(row["typical"], row["share_in_unit"]) for row in rows[:3]] == [
            (shown(text), shown_share(text)) for text in listed[:3]
        ]
        page.select_option("#measure", "time")
        assert page.inner_text("#slowest li >> nth=0").startswith("100.0%")


def test_a_phone_shows_share_module_and_source(exported, demo):
    with exported(*demo) as page:
        page.set_viewport_size({"width": 380, "height": 800})
        page.wait_for_selector("#rows .beneath")
        row = page.locator("#rows tr", has_text="aten::cumsum.out")
        for part in (row.locator(".bar"), row.get_by_text("normalise"), row.get_by_text("model.py:49")):
            edges = part.bounding_box()
            assert edges["x"] + edges["width"] <= 380
        assert page.evaluate("document.documentElement.scrollWidth") == 380
        assert "aten::cumsum.out" in names(page)
