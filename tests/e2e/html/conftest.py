import re
from contextlib import contextmanager

import pytest
from support import paths
from support.browser import chromium, opened


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def exported(etscope, browser, tmp_path):
    """Exports files with the command's options, and opens the page."""

    @contextmanager
    def export(*arguments, **options):
        etscope("export", *arguments, "--to", "html", "-o", tmp_path / "page.html")
        with opened(browser, tmp_path / "page.html", **options) as page:
            page.set_default_timeout(20_000)
            yield page
            words = page.inner_text("body").replace(page.inner_text("#code"), "")
            assert not re.search(r"undefined|NaN[^:]|null|Infinity|\[object|\d us\b", words)

    return export


@pytest.fixture(scope="session")
def demo(etscope, tmp_path_factory):
    files = [
        tmp_path_factory.mktemp("demo") / "demo.ets",
        paths.DEMO / "model.pte",
        paths.DEMO / "model.etrecord",
    ]
    etscope("run", files[1], "--runs", 12, "--threads", 1, "-o", files[0])
    return files


@pytest.fixture(scope="session")
def llm(etscope, tmp_path_factory):
    """A small model from export_llm, with a KV cache."""
    companions = [paths.DATA / "labels" / f"llm.{kind}" for kind in ("pte", "etrecord")]
    trace = tmp_path_factory.mktemp("llm") / "llm.ets"
    etscope("run", *companions, "--prompt", 8, "--generate", 24, "--threads", 1, "-o", trace)
    return [trace, *companions]
