"""The graph and its overlays in the real Model Explorer."""

import re

import pytest
from support import paths
from support.browser import chromium
from support.model_explorer import model_explorer

DEMO = [paths.DEMO / "model.pte", paths.DEMO / "model.etrecord"]
CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"


def test_the_viewer_nests_the_nodes_and_shows_their_figures(etscope, tmp_path):
    traces = {"old": tmp_path / "old.ets", "new": tmp_path / "new.ets"}
    for trace in traces.values():
        etscope("run", DEMO[0], "--runs", 3, "--threads", 1, "--tensors", "all", "-o", trace)
    files = [traces["new"], *DEMO]
    etscope(
        "export", *files, "--against", traces["old"], "--to", "model-explorer", "-o", tmp_path / "graph.json"
    )
    overlays = ",".join(str(tmp_path / f"graph.{name}.json") for name in ("error", "backend", "time"))

    def time_of(*filters):
        return sum(row["typical"] for row in etscope.execution(*files, *filters)["rows"])

    placed = sum(
        row["typical"] for row in etscope.execution(*files, "--by", "module")["rows"] if row["modules"]
    )
    with (
        chromium() as browser,
        model_explorer(browser, tmp_path / "graph.json", "--node_data_paths", overlays) as page,
    ):
        panel = page.locator("node-data-provider-summary-panel")
        cumsum = panel.locator("tr", has_text="aten.cumsum.default")
        for text in ("equal", "kernel"):
            cumsum.get_by_text(text).wait_for()
        panel.get_by_text("time (us)").first.wait_for()
        _, _, error, backend, time = cumsum.evaluate_all(CELLS)[0]
        assert (error, backend, 1000 * float(time)) == (
            "equal",
            "kernel",
            pytest.approx(time_of("--op", "cumsum"), abs=1),
        )

        # The viewer adds these up itself, from how it has nested the nodes.
        shares = {row[1]: row[-1] for row in panel.locator("tr").evaluate_all(CELLS)}
        for module in ("encoder", "normalise", "context"):
            assert float(shares[module]) == pytest.approx(
                100 * time_of("--module", module) / placed, abs=0.06
            )

        # That link glides the node to the middle of the canvas, where a click then selects it.
        cumsum.get_by_text("aten.cumsum.default").click()
        for _ in range(30):
            page.wait_for_timeout(1000)
            page.locator("webgl-renderer").click()
            if "model.py:49" in page.inner_text("info-panel"):
                break
        facts = page.inner_text("info-panel")
        assert re.search(r"namespace\s+normalise", facts)
        assert "total = torch.cumsum(x, dim=-1)" in facts
        assert "float32[1, 24, 20, 50]" in facts
        assert "aten.mul.Tensor" in facts  # What reads it.
