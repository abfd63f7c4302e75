"""Makes a faster, checked ExecuTorch program from what torch.export.save wrote."""

import argparse
import sys
from pathlib import Path

from etscope import EtscopeError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m etscope.tune", description=__doc__)
    add = parser.add_argument
    add(
        "model",
        type=Path,
        help="a .pt2 file with example inputs; loading it can run code, so trust its source",
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="for model.pte and model.etrecord; by default MODEL.tuned",
    )
    add("--threads", type=int, metavar="N", help="the size of ExecuTorch's thread pool")
    add("--cure", action="append", metavar="RULE", help="try only this cure; may be repeated")
    add("--min-snr", type=float, metavar="DB", help="also try cures that change results, down to this SNR")
    add("--time-limit", type=float, metavar="SECONDS", help="for a gain that is hard to tell from noise")
    arguments = parser.parse_args()
    if not arguments.model.is_file():
        parser.error(f"{arguments.model}: there is no such file")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    # These take seconds to import, which help and a usage error should not wait for.
    import torch

    from etscope.tune._search import tune

    try:
        exported = torch.export.load(arguments.model)
    except Exception as error:  # A zip, JSON or pickle reader may be what fails.
        print(f"{arguments.model}: torch.export.load cannot read it: {error}", file=sys.stderr)
        return 2
    settings = {name: getattr(arguments, name) for name in ("threads", "min_snr", "time_limit")}
    settings = {name: value for name, value in settings.items() if value is not None}
    try:
        tuned = tune(exported, cures=arguments.cure, **settings)
        print(tuned)
        paths = tuned.save(arguments.output or arguments.model.with_suffix(".tuned"))
    except (EtscopeError, OSError, TypeError, ValueError) as error:
        print(f"{arguments.model}: {error}", file=sys.stderr)
        return 2
    print(f"\nWrote {' and '.join(map(str, paths))}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
