"""Seconds to put one target to all the probes, in a warm checker, and how often they are wrong.

    python -m benchmarks.probes [--json] [--count 100] [--seed 0] [--verbose]

tests     the statements that the probes' tests use, most of them faulty
library   a sample of the theorems in the toolchain's `Init/Data`, on which no probe was tuned. They are
          true, so `false` must never be raised. One whose conclusion is absurd may rightly be `vacuous`.
"""

import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterable

from agents import probes
from benchmarks.automation import MeteredPool, sampled, stated
from benchmarks.harness import options, show
from ci import gate
from ci.changes import Upload
from ci.facts import Checked
from ci.scope import Scope
from tests.probes import statements


def measure(
    pool: MeteredPool, targets: Iterable[tuple[str, Checked, str]], verbose: bool
) -> dict[str, object]:
    waits, work = [], []
    raised: Counter[str] = Counter()
    for description, checked, name in targets:
        if not waits:
            probes.probe(pool, checked, name)  # starts the checker
        pool.seconds, started = 0, time.perf_counter()
        flags = {flag.id for flag in probes.probe(pool, checked, name) if not flag.folded}
        waits.append(time.perf_counter() - started)
        work.append(pool.seconds)
        raised.update(flags)
        if verbose:
            print(f"{waits[-1]:5.2f} s {work[-1]:5.2f} s {description} {sorted(flags)}", file=sys.stderr)
    return {
        "targets": len(waits),
        "median_s": round(statistics.median(waits), 2),
        "slowest_s": round(max(waits), 2),
        "slowest_processor_s": round(max(work), 2),
        "raised": dict(sorted(raised.items())),
    }


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each target")
    args = parser.parse_args()
    with sampled(args.count, args.seed) as (pool, theorems):
        tested = gate.submit(pool, Checked(), Upload(statements.everything()), Scope("person")).head
        parts = {
            "tests": ((each, tested, statements.name_of(each)) for each in statements.STATEMENTS),
            "library": ((name, stated(pool, name, universes), "goal") for name, universes in theorems),
        }
        for part, targets in parts.items():
            show({"part": part, **measure(pool, targets, args.verbose)}, args.json)


if __name__ == "__main__":
    main()
