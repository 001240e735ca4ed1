"""Seconds for each feature through each interface that has it, on a small input and on a large one.

    python -m benchmarks.interfaces [--json] [--nodes SMALL LARGE] [--seed N] [PART...]

A usual run has 150 nodes, and a long paper 450 KB. By default the inputs are a tenth of that and ten
times that, drawn from a seed that is new each time. Everything goes through a real `marathon up`.
Each call is made once, so no cache has seen its input. A page is timed as served, and not drawn.
"""

import json
import random
from contextlib import ExitStack, chdir
from pathlib import Path

from benchmarks.harness import options, throwaway_home
from benchmarks.interfaces.callers import Server, command, up
from benchmarks.interfaces.limits import refuse_all
from benchmarks.interfaces.trial import TARGET, Trial, seconds, timed

PARTS = ("intake", "files", "proving", "exports", "history", "limits")


def measure(parts: list[str], sizes: list[int], seed: int) -> None:
    from marathon.services.session import running

    Path("targets.txt").write_text(TARGET)
    with timed("start-up: marathon --help", "CLI"):
        command("--help")
    with ExitStack() as stack:
        with timed("start-up: marathon up, in an empty home", "CLI"):
            link = stack.enter_context(up())
        stack.enter_context(running(workers=False))
        server = Server(link)
        for size in sizes:
            trial = Trial(server, size, seed)
            for part in (each for each in parts if each != "limits"):
                getattr(trial, part)()
                trial.cancel_all()
        if "limits" in parts:
            refuse_all(Trial(server, min(sizes), seed))
        trial.start()
        with timed("start-up: marathon status, services running", "CLI"):
            command("status", 1)
    with timed("start-up: marathon status, services stopped", "CLI"):
        command("status", 1)
    with ExitStack() as stack, timed("start-up: marathon up, after all these runs", "CLI"):
        stack.enter_context(up())


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--nodes", nargs="+", type=int, default=[15, 1500], metavar="N")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    args = parser.parse_args()
    if not set(args.parts) <= set(PARTS) or min(args.nodes) < 15:
        parser.error(f"The parts are {', '.join(PARTS)}, and a size is at least 15.")
    with throwaway_home(MARATHON_AUTOMATION_SECONDS="0") as folder, chdir(folder):
        measure(args.parts or list(PARTS), args.nodes, args.seed)
    rows = sorted(seconds.items())
    if args.json:
        found = [{"feature": what, "interface": how, "seconds": times} for (what, how), times in rows]
        print(json.dumps({"seed": args.seed, "timings": found}))
        return
    print(f"Seed {args.seed}".ljust(54), *(f"{size:>6} nodes" for size in args.nodes))
    for (feature, interface), times in rows:
        print(f"{feature:48}{interface:6}", *(f"{taken:10.2f} s" for taken in times.values()))


if __name__ == "__main__":
    main()
