"""What scheduling and a merge cost as a blueprint grows, on a real Postgres in a home of its own.

    python -m benchmarks.scale [--json] [--nodes 300 3000 30000]

Lean takes no part: the graph is random, each node using up to four earlier ones, and every node is open.
"""

import random
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.harness import options, show, throwaway_home
from ci.blueprint import Blueprint
from ci.facts import Checked, Facts, Meaning, Outline
from ci.item import Item
from marathon.control import scheduling
from marathon.control.scheduling import Load

REPEATS = 15
_ROWS = """SELECT sum(seq_tup_read + idx_tup_fetch), sum(n_tup_ins + n_tup_upd + n_tup_del)
           FROM pg_stat_xact_user_tables"""

Entry = tuple[Item, Facts]


def entry(name: str, uses: tuple[str, ...], *, is_open: bool = True, kind: str = "lemma") -> Entry:
    item = Item(
        f'@[blueprint "lem:{name}"]\n{kind} {name} : True := by\n  {"sorry" if is_open else "trivial"}'
    )
    meaning = Meaning(shape=name, proof_uses=uses)
    return item, Facts(f"{name}{is_open}", "", Outline(placeholder=is_open), meaning)


def graph(size: int) -> list[Entry]:
    """Each node uses the one before it, so all lead to the target."""
    dice = random.Random(size)
    entries = [entry("n0", ())]
    for number in range(1, size):
        uses = {number - 1, *(dice.randrange(number) for _ in range(dice.randrange(4)))}
        kind = "theorem" if number == size - 1 else "lemma"
        entries.append(entry(f"n{number}", tuple(f"n{used}" for used in sorted(uses)), kind=kind))
    return entries


def merge(run_id: int, entries: list[Entry], *, may_restate: bool = False) -> dict[str, float]:
    """The part that holds the run's lock."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from marathon.record import advancing, revisions
    from marathon.record.events import locked

    items, facts = zip(*entries, strict=True)
    head = Checked(Blueprint("import Architect", items), facts)
    step = advancing.plan(revisions.current(run_id), head, may_restate=may_restate)
    with locked(run_id, hasten=False) as run, connection.cursor() as cursor:
        before = cursor.execute(_ROWS).fetchone()
        started = time.perf_counter()
        with CaptureQueriesContext(connection) as queries:
            advancing.advance(run, step, None, "A proof")
        seconds = time.perf_counter() - started
        read, written = (int(b - a) for a, b in zip(before, cursor.execute(_ROWS).fetchone(), strict=True))
    return {"ms": 1000 * seconds, "queries": len(queries), "rows_read": read, "rows_written": written}


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def measure(size: int) -> dict[str, Any]:
    from agents.records import RoleSettings, Target
    from marathon import starting
    from marathon.control import goals, tick
    from marathon.models import Run
    from marathon.record import approvals
    from marathon.record.events import locked

    request = starting.Request((Target("", "True."),), roles={"worker": RoleSettings("", staff="outside")})
    run_id, entries = starting.start(request, "benchmark").pk, graph(size)
    merge(run_id, entries, may_restate=True)
    Run.objects.filter(pk=run_id).update(drafted=True)
    with locked(run_id) as run:
        approvals.consent(run, run.nodes.get(awaits_approval=True), "benchmark", "", waived=True)
    first_tick = milliseconds(lambda: tick.tick(run_id))

    merges, ticks = [], []
    for index in sorted(random.Random(0).sample(range(1, size - 1), REPEATS), reverse=True):
        name, uses = f"n{index}", entries[index][1].meaning.proof_uses
        helper = f"{name}_helper"
        entries[index : index + 1] = (
            entry(helper, (), is_open=False),
            entry(name, (*uses, helper), is_open=False),
        )
        merges.append(merge(run_id, entries))
        ticks.append(milliseconds(lambda: tick.tick(run_id)))

    with locked(run_id) as run:
        nodes = goals.load(run)
    idle, room = Load(0, 0, 0), Load(4, 16, scheduling.MAX_REFINERS)
    decisions = [
        milliseconds(lambda: scheduling.decide(nodes, [], idle, room, leaves_only=False))
        for _ in range(REPEATS)
    ]
    return {
        "nodes": size,
        "decision_ms": round(statistics.median(decisions), 1),
        "tick_ms": round(statistics.median(ticks), 1),
        "first_tick_ms": round(first_tick),
        **{f"merge_{key}": round(statistics.median(each[key] for each in merges), 1) for key in merges[0]},
    }


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[300, 3000, 30000])
    args = parser.parse_args()
    with throwaway_home():
        from marathon.services.session import running

        with running(workers=False):
            for size in args.nodes:
                show(measure(size), args.json)


if __name__ == "__main__":
    main()
