"""How many theorems of the toolchain's own `Init/Data` automation proves from what precedes them.

python -m benchmarks.automation [--json] [--count 200] [--seed 0] [--verbose]

A checker has all of Lean loaded. So `Preceding.lean` takes the theorem, and every lemma that its author
could not have used, away from `simp`, `grind` and `exact?`. A proof that rests on the theorem is not counted.
"""

import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from agents import automation
from agents.tools.nodes import make_node
from benchmarks.harness import options, show
from ci import explore, gate, toolchain
from ci.blueprint import Blueprint
from ci.changes import Upload, tactic_body
from ci.checker import Checker
from ci.environment import Environment
from ci.facts import Checked
from ci.pool import Pool
from ci.scope import Scope

HEADER = "import Preceding\nimport Architect"
SECONDS = 20  # the default of MARATHON_AUTOMATION_SECONDS


class Trial(Struct, frozen=True):
    name: str
    seconds: float
    tactics: str | None
    circular: bool = False


class MeteredPool(Pool):
    """Counts Lean's processor time, which depends little on how busy the machine is."""

    seconds = 0.0

    @contextmanager
    def checker(self, header: str, free: bool = False) -> Iterator[Checker]:
        with super().checker(header, free) as checker:
            before, started = checker.process.cpu_seconds(), time.perf_counter()
            try:
                yield checker
            finally:
                process = checker.process
                self.seconds += (
                    process.cpu_seconds() - before if process.alive else time.perf_counter() - started
                )


def _ask(pool: Pool, checked: Checked, text: str, before: str | None = None) -> str:
    output = explore.run(pool, checked, text, before, seconds=300)
    assert output.ok, output.messages
    return output.messages[-1].text


def stated(pool: Pool, name: str, universes: int) -> Checked:
    """A blueprint whose one theorem, `goal`, states the library's."""
    levels = f".{{{', '.join(f'u{number}' for number in range(universes))}}}" if universes else ""
    cutoff = make_node(f"noncomputable def cutoff : Lean.Name := preceding% {name}", name, name, "")
    goal = make_node(f"theorem goal{levels} : type_of% @{name}{levels}", name, name, "By automation.")
    text = Blueprint(HEADER, (cutoff, goal)).render()
    verdict = gate.submit(pool, Checked(), Upload(text), Scope("person"))
    assert verdict.report.ok, verdict.report.describe()
    return verdict.head


def _check_the_hiding(pool: Pool) -> None:
    """This also builds the index of `exact?`, which a checker does once."""
    for cutoff, visible in (("List.length_reverse", False), ("List.mergeSort_perm", True)):
        checked = stated(pool, cutoff, 1)
        for tactic in ("simp", "grind", "exact?"):
            text = f"example (l : List Nat) : l.reverse.length = l.length := by {tactic}"
            assert explore.run(pool, checked, text, "goal", seconds=300).ok == visible, (cutoff, tactic)


def _project(folder: Path) -> Environment:
    shutil.copy(Path(__file__).with_name("Preceding.lean"), folder)
    (folder / "lean-toolchain").write_text(toolchain.BUNDLED)
    lakefile = 'name = "preceding"\ndefaultTargets = ["Preceding"]\n[[lean_lib]]\nname = "Preceding"\n'
    (folder / "lakefile.toml").write_text(lakefile)
    return Environment.of_project(folder)


def attempt(pool: MeteredPool, name: str, universes: int) -> Trial:
    checked = stated(pool, name, universes)
    _ask(pool, checked, "#check 0", "goal")  # hiding the lemmas is no part of the time
    pool.seconds = 0
    proof = automation.prove(pool, checked, "goal", SECONDS)
    seconds = pool.seconds
    if proof is None:
        return Trial(name, seconds, None)
    proved = checked.signature("goal") + tactic_body(proof.tactics)
    rests = _ask(pool, checked, f"{proved}\n#eval benchmarkRestsOn ``goal ``{name}", "goal")
    return Trial(name, seconds, proof.tactics, circular=json.loads(rests))


@contextmanager
def sampled(count: int, seed: int) -> Iterator[tuple[MeteredPool, list[tuple[str, int]]]]:
    """Theorems for `stated`, and a pool that has their library."""
    with tempfile.TemporaryDirectory() as folder, MeteredPool(_project(Path(folder)), size=1) as pool:
        empty = Checked(Blueprint(HEADER))
        theorems = sorted(json.loads(_ask(pool, empty, "#eval benchmarkTheorems")))
        print(f"{len(theorems)} theorems to sample from", file=sys.stderr)
        yield pool, random.Random(seed).sample(theorems, count)


def trials(count: int, seed: int) -> Iterator[Trial]:
    with sampled(count, seed) as (pool, theorems):
        _check_the_hiding(pool)
        for name, universes in theorems:
            yield attempt(pool, name, universes)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--verbose", action="store_true", help="print each theorem, with its proof")
    args = parser.parse_args()
    done = []
    for trial in trials(args.count, args.seed):
        done.append(trial)
        if args.verbose:
            print(trial, file=sys.stderr, flush=True)
    proved = [trial.seconds for trial in done if trial.tactics and not trial.circular]
    failed = [trial.seconds for trial in done if not trial.tactics]
    figures = {
        "theorems": len(done),
        "proved": len(proved),
        "share": len(proved) / len(done),
        "not_counted_as_circular": sum(trial.circular for trial in done),
        "median_s_when_proved": statistics.median(proved or [0]),
        "median_s_when_not": statistics.median(failed or [0]),
        "slowest_s": max(trial.seconds for trial in done),
        "total_s": sum(trial.seconds for trial in done),
    }
    show(figures, args.json)


if __name__ == "__main__":
    main()
