"""Times one Inspector, and prints the figures as JSON.

Usage: time_inspector.py PACKAGE ETDUMP ETRECORD TSV
"""

import importlib
import json
import os
import resource
import sys
import time

import pandas  # noqa: F401  (etscope would import it on the clock)


def main(package: str, etdump: str, etrecord: str, tsv: str) -> None:
    inspector_class = importlib.import_module(package).Inspector
    start = time.perf_counter()
    inspector = inspector_class(etdump_path=etdump, etrecord=etrecord)
    construction = time.perf_counter() - start

    # Up to here, this is what ExecuTorch's inspector_cli.py does.
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        inspector.print_data_tabular(nowhere)
    printed_at, peak = time.time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024

    start = time.perf_counter()
    inspector.to_dataframe()
    dataframe = construction + time.perf_counter() - start
    inspector.save_data_to_tsv(tsv)
    print(json.dumps({"printed_at": printed_at, "peak": peak, "dataframe": dataframe}))


if __name__ == "__main__":
    main(*sys.argv[1:])
