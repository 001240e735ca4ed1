"""Every benchmark that needs no input, one after another, each in a process and a home of its own.

    python -m benchmarks [--json] [NAME...]

It goes on after one that fails, and then exits 1.
"""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.harness import options, throwaway_home

FOLDER = Path(__file__).parent
NAMES = ["agents", "automation", "dashboard", "faults", "gate", "interfaces", "probes", "scale", "schedule"]


def succeeds(name: str, arguments: list[str]) -> bool:
    with throwaway_home():
        return not subprocess.call(
            [sys.executable, "-m", f"benchmarks.{name}", *arguments], cwd=FOLDER.parent
        )


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    args = parser.parse_args()
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(sorted(unknown))}. Choose from {', '.join(NAMES)}")
    failed = []
    for name in args.names or NAMES:
        print(f"== {name}", file=sys.stderr)
        started = time.monotonic()
        if not succeeds(name, ["--json"] * args.json):
            failed.append(name)
        print(f"== {name} took {time.monotonic() - started:.0f} s\n", file=sys.stderr)
    if failed:
        print("Failed:", ", ".join(failed), file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
