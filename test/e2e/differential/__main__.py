"""Runs any number of generated cases: PYTHONPATH=test python3 -m e2e.differential --help"""

import argparse
import collections
import os
import sys
from pathlib import Path

from e2e.differential.case import VENDORS
from e2e.differential.generator import passed_over
from e2e.differential.running import Product, describe, stop_servers
from e2e.differential.search import failures, shrink, tally

#: Of every 100 cases. One on real HIP costs as much as four on a stand-in.
SHARES = {"hip-5.2": 8, "cuda": 31, "cuda-static": 31, "ascend": 30}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m e2e.differential")
    parser.add_argument("--cases", type=int, default=1000, help="how many, in all")
    parser.add_argument("--seed", type=int, default=0, help="of each runtime's first case")
    parser.add_argument("--runtime", choices=VENDORS, help="this one alone")
    parser.add_argument("--shrink", type=int, default=1, help="how many of each kind of harm")
    parser.add_argument("--product", type=Path, help="another build folder, to put on trial")
    options = parser.parse_args()
    product = Product()
    if options.product:
        source = options.product.resolve() / "src"
        product = Product((source / "shim/libvisshim.so",), source / "cli/visshim")

    failed = 0
    for runtime, share in ({options.runtime: 100} if options.runtime else SHARES).items():
        seeds = range(options.seed, options.seed - (-options.cases * share // 100))
        kinds: collections.Counter[str] = collections.Counter()
        began = sum(os.times()[:4])
        for seed, case, harm in failures(runtime, seeds, product):
            kinds[harm.kind] += 1
            if kinds[harm.kind] <= options.shrink:
                print(f"\n# --runtime {runtime} --seed {seed} --cases 1")
                print(describe(*shrink(case, harm, product), product), flush=True)
        stop_servers()
        seconds = sum(os.times()[:4]) - began
        print(f"{runtime}: {len(seeds)} cases, {kinds.total()} failed, {seconds:.0f} CPU-seconds")
        for kind, count in kinds.most_common():
            print(f"  {count:6} {kind}", flush=True)
        failed += kinds.total()
    for what, count in tally.items():
        print(f"{count:8} {what}")
    for reason, count in passed_over.most_common():
        print(f"{count:8} passed over: {reason}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
