"""The two engines. Each runs the same SQL on Parquet files, and calls a function on each of many items."""

import glob
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pyarrow

from etscope._library import EtscopeError

Item = TypeVar("Item")
Result = TypeVar("Result")
Row = dict[str, Any]


def gist(error: Exception) -> str:
    """The line that says most, of a message that may hold the stacks of Java and of an executor's Python."""
    causes = re.findall(r"^[: ]*[\w.]+(?:Error|Exception): (.+)", str(error), flags=re.MULTILINE)
    in_python = re.findall(r"^[\w.]*[A-Z]\w+Error: .+", str(error), flags=re.MULTILINE)
    return str((in_python or causes or [str(error).partition("\n")[0]])[0])


class Engine(Protocol):
    workers: int
    errors: tuple[type[Exception], ...]
    """What it raises when a file is damaged, a task fails, or the like."""

    def add_files(self, name: str, files: Sequence[Path]) -> None:
        """Makes the Parquet files one table."""

    def add_table(self, name: str, table: pyarrow.Table) -> None: ...

    def query(self, sql: str, values: Mapping[str, str] | None = None) -> list[Row]:
        """`$name` stands for one of the `values`. A user's or a file's text reaches a query only that way."""

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]: ...

    def close(self) -> None: ...


class DuckDb:
    """Traces are read on threads, since the library and pyarrow both let go of Python's lock."""

    def __init__(self) -> None:
        import duckdb

        self.errors: tuple[type[Exception], ...] = (duckdb.Error,)
        self.workers = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._threads = ThreadPoolExecutor(self.workers)
        self._connection = duckdb.connect(config={"threads": self.workers})
        self._connection.execute("SET enable_progress_bar = false")
        # The queries call this function by Spark's name for it.
        self._connection.execute("CREATE MACRO percentile(x, part) AS quantile_cont(x, part)")

    def add_files(self, name: str, files: Sequence[Path]) -> None:
        patterns = [glob.escape(str(file)) for file in files]
        self._connection.read_parquet(patterns, hive_partitioning=False).create_view(name)

    def add_table(self, name: str, table: pyarrow.Table) -> None:
        self._connection.register(name, table)

    def query(self, sql: str, values: Mapping[str, str] | None = None) -> list[Row]:
        answer = self._connection.execute(sql, values or None)
        names = [column[0] for column in answer.description]
        return [dict(zip(names, row, strict=True)) for row in answer.fetchall()]

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(self._threads.map(function, items))

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._connection.close()


class Spark:
    """Each item is a task, so the executors read the traces, and must see the same paths as the driver."""

    def __init__(self, master: str) -> None:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession

        self.errors: tuple[type[Exception], ...] = (Py4JError, PySparkException)
        self._is_borrowed = SparkSession.getActiveSession() is not None
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)  # It is the one that has this package.
        builder = SparkSession.builder.master(master).appName("etscope.fleet")
        try:
            self._session = builder.config("spark.ui.showConsoleProgress", sys.stderr.isatty()).getOrCreate()
        except self.errors as error:
            raise EtscopeError(f"Spark could not start on {master}: {gist(error)}") from error
        self.workers = self._session.sparkContext.defaultParallelism

    def add_files(self, name: str, files: Sequence[Path]) -> None:
        patterns = ["file:" + re.sub(r"[][{}*?\\]", r"\\\g<0>", str(file)) for file in files]
        self._session.read.parquet(*patterns).createOrReplaceTempView(name)

    def add_table(self, name: str, table: pyarrow.Table) -> None:
        self._session.createDataFrame(table).createOrReplaceTempView(name)

    def query(self, sql: str, values: Mapping[str, str] | None = None) -> list[Row]:
        answer = self._session.sql(re.sub(r"\$(?=\w)", ":", sql), dict(values or {}))
        return [row.asDict() for row in answer.collect()]

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        return list(self._session.sparkContext.parallelize(items, max(len(items), 1)).map(function).collect())

    def close(self) -> None:
        if not self._is_borrowed:
            self._session.stop()
