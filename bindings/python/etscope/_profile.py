"""A set of opened files, and the questions that can be asked of it. The C library answers them all."""

import ctypes
import functools
import html
import os
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Literal

from numpy.typing import NDArray

from etscope import _structs as c
from etscope._answer import Answer, Question, Rows, document, written
from etscope._event_columns import event_columns
from etscope._files import File, Source, contents
from etscope._library import EtscopeError, call, library, warn
from etscope._refusal_table import describe_refusals
from etscope._table import Table
from etscope._text import text

Grouping = Literal["op", "instruction", "module", "class", "source", "backend", "run", "file"]
TableName = Literal["tracks", "labels", "runs", "sites", "histograms", "failures", "spans"]
PathLike = str | os.PathLike[str]

Refusals = dict[tuple[str, int], str]
"""For a method and an instruction, why the partitioner did not take its operator."""


def _as_input(file: File) -> c.Input:
    if isinstance(file, bytes | bytearray | memoryview):
        data = bytes(file)
        return c.Input(b"<bytes>", data, len(data))
    os.stat(file)  # Raises the OSError that a caller expects.
    return c.Input(os.fsencode(file))


def _count(name: str, value: int) -> int:
    """Checks the range of a uint32_t, since ctypes would silently wrap a value outside it."""
    if not 0 <= value < 2**32:
        raise ValueError(f"{name} must be from 0 to {2**32 - 1}, not {value}")
    return value


def _choice(name: str, value: str, choices: tuple[str, ...]) -> int:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def _encoded(value: PathLike | None) -> bytes | None:
    return None if value is None else os.fsencode(value)


def _pointer(make: Any, value: object) -> Any:
    return None if value is None else ctypes.pointer(make(value))


def _filters(module: str | None, op: str | None, line: str | None, own: bool) -> dict[str, Any]:
    return {"module": _encoded(module), "op": _encoded(op), "line": _encoded(line), "own": own}


class Profile:
    """What `load` and `profile` give. Its files stay mapped until it is closed or collected.

    `print` shows its report, and a notebook shows its page.
    """

    def __init__(
        self,
        *files: Source,
        debug_buffer: File | None = None,
        tick_rate: float | None = None,
        run: int | tuple[int, int] | None = None,
        delegate_tick_rate: float | None = None,
        kernel_names: File | None = None,
    ) -> None:
        self.program: Any = None
        """The ExecutorchProgramManager that ran, if `profile` was given one or made one."""
        self._refusals: Refusals | None = None
        opened = [_as_input(file) for source in files for file in contents(source)]
        first, last = (0, -1) if run is None else (run, run) if isinstance(run, int) else run
        if run is not None and not 0 <= first <= last < 2**32 - 1:
            raise ValueError(f"run must be a number from 0, or a first and a last one, not {run}")
        # The library does not copy content that it is given, so this keeps it alive.
        self._config = c.sized(
            c.ProfileConfig,
            inputs=(c.Input * len(opened))(*opened),
            input_count=len(opened),
            debug_buffer=_pointer(_as_input, debug_buffer),
            tick_rate=tick_rate or 0,
            first_run=first,
            run_count=last - first + 1,
            delegate_tick_rate=delegate_tick_rate or 0,
            kernel_names=_pointer(_as_input, kernel_names),
        )
        self._handle = ctypes.c_void_p()
        self._lock = threading.RLock()
        call("ets_profile_open", self._handle, self._config)
        self._finalizer = weakref.finalize(self, library().ets_profile_close, self._handle)

    def close(self) -> None:
        with self._lock:
            self._finalizer()

    def __enter__(self) -> "Profile":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _kept_open(self, other: "Profile | None" = None) -> Iterator[None]:
        """Two profiles are always locked in the same order, so that threads cannot wait for each other."""
        with ExitStack() as locks:
            for profile in sorted({self, other or self}, key=id):
                locks.enter_context(profile._lock)
                if not profile._finalizer.alive:
                    raise ValueError("the profile is closed")
            yield

    @contextmanager
    def _holding(self, kind: str, handle: Any, *options: ctypes.Structure) -> Iterator[None]:
        """Opens `handle` with ets_KIND_open for the length of a `with`, and keeps the profile open too."""
        with self._kept_open():
            call(f"ets_{kind}_open", handle, self._handle, *options)
            try:
                yield
            finally:
                getattr(library(), f"ets_{kind}_close")(handle)

    def _question(
        self, function: str, *arguments: Any, unused_results: int = 0, other: "Profile | None" = None
    ) -> Question:
        """Gives a question that calls `function(profile, *arguments, output, error)`.

        Some functions have optional results between `output` and `error`, which get NULL. `other` is a second
        profile that the call reads.
        """

        def ask(output: c.Output) -> None:
            with self._kept_open(other):
                call(function, self._handle, *arguments, output, *[None] * unused_results)

        return ask

    def _report_question(self, **fields: Any) -> Question:
        def ask(output: c.Output) -> None:
            report = ctypes.c_void_p()
            with self._holding("report", report, c.sized(c.ReportOptions, **fields)):
                call("ets_report_write", report, output)

        return ask

    def report(
        self,
        by: Grouping | None = None,
        *,
        method: str | None = None,
        skip: int = 0,
        top: int = 0,
        depth: int = 0,
        fold: bool = False,
        module: str | None = None,
        op: str | None = None,
        line: str | None = None,
        own: bool = False,
        sort: Literal["time", "wasted"] = "time",
        peak_gflops: float | None = None,
        peak_gbytes: float | None = None,
    ) -> Rows:
        """The rows of `etscope report --format json`, each with its group's phase, method and runs.

        They are by operator unless told, or by module if there is `fold` or `depth`.
        """
        question = self._report_question(
            by=_choice("by", by or ("module" if fold or depth else "op"), c.GROUPINGS),
            method=_encoded(method),
            skip=_count("skip", skip),
            top=_count("top", top),
            depth=_count("depth", depth),
            fold=fold,
            **_filters(module, op, line, own),
            sort=_choice("sort", sort, c.ROW_ORDERS),
            peak_gflops=peak_gflops or 0,
            peak_gbytes_per_second=peak_gbytes or 0,
        )
        rows = (
            {"phase": group["phase"], "method": group["method"], "runs": group["runs"], **row}
            for group in document(question)["groups"]
            for row in group["rows"]
        )
        return Rows(rows, question)

    def advice(self, *, method: str | None = None) -> list[dict[str, Any]]:
        """Why each method is slow and what to change, with the largest gain first."""
        groups = document(self._report_question(method=_encoded(method), top=1))["groups"]
        return [{"method": group["method"], **piece} for group in groups for piece in group["advice"] or ()]

    def refusals(self) -> list[dict[str, Any]]:
        """The report's row for each instruction outside the delegates, with the partitioner's `reason`.

        Only a profile for which `etscope.profile` did the lowering has these. A reason is None if the
        partitioner gave none.
        """
        if self._refusals is None:
            raise EtscopeError(
                "the partitioner's reasons are known only if etscope.profile lowered the model"
            )
        return [
            {**row, "reason": self._refusals.get((row["method"], row["instruction"]))}
            for row in self.report("instruction")
            if row["kind"] == "kernel"
        ]

    def diff(
        self,
        against: "Profile",
        by: Grouping = "op",
        *,
        method: str | None = None,
        skip: int = 0,
        top: int = 0,
        fail_over: float | None = None,
        module: str | None = None,
        op: str | None = None,
        line: str | None = None,
        own: bool = False,
    ) -> Answer:
        """What changed from the baseline `against`, and whether it is more than noise."""
        options = c.sized(
            c.DiffOptions,
            by=_choice("by", by, c.GROUPINGS),
            method=_encoded(method),
            skip=_count("skip", skip),
            top=_count("top", top),
            gate=fail_over is not None,
            fail_over=fail_over or 0,
            **_filters(module, op, line, own),
        )
        return Answer(
            self._question("ets_write_diff", against._handle, options, unused_results=1, other=against)
        )

    def tensors(
        self,
        against: "Profile | None" = None,
        *,
        method: str | None = None,
        run: int | None = None,
        min_snr: float | None = None,
        atol: float | None = None,
        save: PathLike | None = None,
    ) -> Answer:
        """The values that were logged, the first NaN, and the first that differs from those of `against`.

        `run` counts from 0. `save` is a folder that gets each tensor as a .npy file.
        """
        options = c.sized(
            c.TensorsOptions,
            baseline=against and against._handle,
            method=_encoded(method),
            save_directory=_encoded(save),
            run=_pointer(ctypes.c_uint32, None if run is None else _count("run", run)),
            min_snr=_pointer(ctypes.c_double, min_snr),
            atol=_pointer(ctypes.c_double, atol),
        )
        return Answer(self._question("ets_write_tensors", options, unused_results=1, other=against))

    def memory(self, *, method: str | None = None, top: int = 0) -> Answer:
        """Where the memory goes, with the `top` largest tensors at each peak, or all of them."""
        options = c.sized(c.MemoryOptions, method=_encoded(method), top=_count("top", top))
        return Answer(self._question("ets_write_memory", options))

    def check(self, against: "Profile | None" = None, *, method: str | None = None, top: int = 0) -> Answer:
        """What is in the program, and what changed from that of `against`. It needs no trace."""
        baseline = against and against._handle
        options = c.sized(c.CheckOptions, method=_encoded(method), baseline=baseline, top=_count("top", top))
        return Answer(self._question("ets_write_check", options, other=against))

    def explain(self) -> Answer:
        """Why a run failed or never finished. Its `status` is "ok" if none did."""
        return Answer(self._question("ets_write_explanation", None, unused_results=1))

    def export(
        self,
        path: PathLike,
        to: str = "html",
        *,
        debug_buffer: PathLike | None = None,
        against: "Profile | None" = None,
        source_files: bool = True,
    ) -> None:
        """Writes the page, a timeline for Perfetto ("chrome"), a "model-explorer" graph, or an "etdump".

        The page and the graph compare with the baseline `against`. With `source_files`, the page holds the
        model's whole files. An ETDump's tensors go to `debug_buffer`.
        """
        _choice("to", to, ("html", "chrome", "etdump", "model-explorer"))
        if debug_buffer is not None and to != "etdump":
            raise ValueError("only an ETDump has a debug buffer")
        if against is not None and to in {"chrome", "etdump"}:
            raise ValueError("only the page and the graph have a baseline")
        messages: list[str] = []
        collect = c.WarnFunction(lambda _context, message: messages.append(text(message)))
        output = c.sized(c.Output, path=_encoded(path), warn=collect)
        with self._kept_open(against):
            if to in {"html", "model-explorer"}:
                baseline = against and against._handle
                options = c.sized(c.ExportOptions, baseline=baseline, no_source_files=not source_files)
                function = "ets_export_page" if to == "html" else "ets_export_model_explorer"
                call(function, self._handle, options, output)
            elif to == "etdump":
                tensors = None if debug_buffer is None else c.sized(c.Output, path=_encoded(debug_buffer))
                call("ets_export_etdump", self._handle, output, tensors)
            else:
                call("ets_export_chrome", self._handle, output)
        warn(messages)

    def events(self) -> dict[str, NDArray[Any]]:
        """Every event as stored, in NumPy columns that pandas.DataFrame and pyarrow.table take as they are.

        Absent text is None, and an absent chain, instruction or delegate id is -1. Times are raw ticks.
        """
        events = ctypes.POINTER(c.Events)()
        with self._holding("events", events):
            warn(map(text, events.contents.warnings[: events.contents.warning_count]))
            return event_columns(events.contents)

    def table(self, name: TableName = "sites") -> Table:
        """One of the tables for other engines, which docs/fleet.md describes."""
        tables, messages = self._tables([name])
        warn(messages)
        return tables[name]

    def _tables(
        self, names: Iterable[str], companions: "Profile | None" = None
    ) -> tuple[dict[str, Table], list[str]]:
        """Gives several tables from one analysis, and their warnings.

        `companions` is not locked, so that threads can share it. The caller must keep it open.
        """
        dataset = ctypes.c_void_p()
        messages: dict[str, None] = {}
        collect = c.WarnFunction(lambda _context, message: messages.setdefault(text(message)))

        def ask(name: str, output: c.Output) -> None:
            output.warn = collect
            call("ets_dataset_write", dataset, _choice("name", name, c.DATASET_TABLES), output)

        with self._holding(
            "dataset", dataset, c.sized(c.DatasetOptions, companions=companions and companions._handle)
        ):
            return {name: Table(functools.partial(ask, name)) for name in names}, list(messages)

    def __str__(self) -> str:
        try:
            shown = self.report(top=20).text()
            return shown + describe_refusals(self.refusals()) if self._refusals else shown
        except (EtscopeError, ValueError) as error:  # It is closed, or has no run to measure.
            return f"{self!r}: {error}"

    def _repr_html_(self) -> str:
        """The page, in a frame that keeps its script and styles apart from the notebook's."""
        page = html.escape(text(written(self._question("ets_export_page", None))))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def load(
    *files: Source,
    debug_buffer: File | None = None,
    tick_rate: float | None = None,
    run: int | tuple[int, int] | None = None,
    delegate_tick_rate: float | None = None,
    kernel_names: File | None = None,
) -> Profile:
    """Opens traces with their .pte and ETRecord, in any order.

    Each is a path, a file's content, or ExecuTorch's ETRecord, program manager or traced runtime program.
    Rates are in ticks per second. `run` keeps one run, or a first and a last, counted from 0.
    """
    return Profile(
        *files,
        debug_buffer=debug_buffer,
        tick_rate=tick_rate,
        run=run,
        delegate_tick_rate=delegate_tick_rate,
        kernel_names=kernel_names,
    )
