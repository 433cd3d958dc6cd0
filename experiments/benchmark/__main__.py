"""Time pllf and its baselines in turn, on the same cores, and print the ratios.

    python experiments/benchmark BENCH CASES [--only PART...] [--bin build/bin]

BENCH is the folder of the scorer and the baselines, and CASES that of the cases. Run this in the
baselines' environment, on an idle machine.
"""

import argparse
import tempfile
from pathlib import Path

import growth
import interfaces
import searches
from timing import Setup

PARTS = {
    "paper": searches.paper,
    "spo+": searches.spo_plus,
    "default": searches.default,
    "plugins": interfaces.plugins,
    "threads": interfaces.threads,
    "start": interfaces.start_up,
    "python": interfaces.python,
    "rows": growth.rows,
    "items": growth.items,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bench", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--env", type=Path, default=Path(".env"), help="pllf's own environment")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folders = (args.bench, args.cases, args.bin, args.env, Path(scratch))
        setup = Setup(*(folder.resolve() for folder in folders))
        for name in args.only:
            print(f"\n## {name}\n")
            PARTS[name](setup)


main()
