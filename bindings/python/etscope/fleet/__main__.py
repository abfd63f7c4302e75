"""Ingests traces from many devices into Parquet, and says what got slower or failed, and where."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from etscope import EtscopeError
from etscope._text import for_terminal

if TYPE_CHECKING:
    from etscope.fleet._engines import Engine

_COMMANDS = {
    "ingest": "add the traces that the store does not have yet",
    "latency": "how long a run takes, for each device and version",
    "slower": "which lines got slower from one version to another, and on which devices",
    "failures": "where runs failed, never finished or gave their first NaN",
}


def _label(argument: str) -> tuple[str, str]:
    key, equals, value = argument.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{argument} is not KEY=VALUE")
    return key, value


def _count(argument: str) -> int:
    if not argument.isdecimal():
        raise argparse.ArgumentTypeError(f"{argument} is not a whole number from 0")
    return int(argument)


def _share(argument: str) -> float:
    try:
        if 0 <= (percent := float(argument.removesuffix("%"))) < float("inf"):
            return percent / 100
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{argument} is not a percentage")


def parse_arguments(words: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m etscope.fleet", description=__doc__)
    subparsers = parser.add_subparsers(dest="command", required=True)
    commands = {
        name: subparsers.add_parser(name, help=job, description=job) for name, job in _COMMANDS.items()
    }
    for name, command in commands.items():
        add = command.add_argument
        add("store", type=Path, help="the folder of Parquet files")
        add(
            "--spark",
            metavar="MASTER",
            help="run on Spark, as in local[4] or spark://HOST:7077, and not DuckDB",
        )
        add("--format", choices=("text", "json", *["csv"] * (name != "ingest")), default="text")
        if name != "ingest":
            add(
                "--per",
                nargs="*",
                metavar="KEY",
                help="the labels to group by; by default model, device and app_version",
            )
            add(
                "--where",
                type=_label,
                action="append",
                metavar="KEY=VALUE",
                help="keep traces with this label",
            )
            add("--top", type=_count, metavar="N", help="the most rows to show; 0 is all")
    add = commands["ingest"].add_argument
    add("traces", type=Path, nargs="+", help="traces, or folders of them")
    add(
        "--models",
        type=Path,
        nargs="+",
        default=[],
        metavar="PATH",
        help="each .pte and its ETRecord, or folders",
    )
    add = commands["slower"].add_argument
    add("old", help="the version to compare with")
    add("new", help="the version that may be slower")
    add("--key", default="app_version", help="the label that holds the version; by default app_version")
    add("--by", choices=("source", "module", "op"), default="source", help="what a row stands for")
    add(
        "--min-share",
        type=_share,
        default=0.01,
        metavar="PERCENT",
        help="of a run, to be shown; by default 1",
    )
    return parser.parse_args(words)


def _answer(engine: "Engine", arguments: argparse.Namespace) -> None:
    from etscope.fleet import _failures, _ingest, _latency, _output, _selection, _slower

    if arguments.command == "ingest":
        tally = _ingest.ingest(engine, arguments.store, arguments.traces, arguments.models)
        _output.print_tally(tally, arguments.format)
        return
    selection = _selection.Selection(engine, arguments.store, arguments.where or [])
    selection.group_by(arguments.per, ("model", "device", "app_version"), getattr(arguments, "key", None))
    if arguments.command == "slower":
        if arguments.old == arguments.new:
            raise EtscopeError(f"both versions are {arguments.old}")
        selection.require(arguments.key, arguments.old, arguments.new)
        answer = _slower.slower(selection, arguments.by, arguments.old, arguments.new, arguments.min_share)
    else:
        answer = (_latency.latency if arguments.command == "latency" else _failures.failures)(selection)
    _output.print_answer(arguments.command, answer, arguments.format, arguments.top)


def main(words: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(words)
    try:
        # These come with the package's extras, which help and a usage error do not need.
        from etscope.fleet._engines import DuckDb, Spark, gist

        with closing(Spark(arguments.spark) if arguments.spark else DuckDb()) as engine:
            try:
                _answer(engine, arguments)
            except engine.errors as error:
                raise EtscopeError(f"{arguments.store}: {gist(error)}") from error
            sys.stdout.flush()
    except ModuleNotFoundError as error:
        package = "pyspark" if arguments.spark else "duckdb"
        print(f"this needs {error.name}; install it with: pip install {package} pyarrow", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (EtscopeError, OSError) as error:
        print(for_terminal(str(error)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return 0


if __name__ == "__main__":
    sys.exit(main())
