"""Runs of 60 nodes on the real stack, in a home of their own, while its processes are killed and frozen.

    python -m benchmarks.faults [--json] [--faults 200] [--seed 0]

Only the model is scripted. It exits 1 if a run is not certified, or if its record is not as it must be.
"""

import logging
import random
import signal
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import msgspec
import psutil

from benchmarks.harness import options, show, throwaway_home
from tests.scripted import ScriptedModel, call

NODES = 60
LEASE_SECONDS = 4
FAULTS_PER_BURST = 3
MAX_FAULTS_PER_RUN = 100
SECONDS_WITHOUT_PROGRESS = 180
# How far a run has got. Each proof is a stage too.
LAST_STAGE = NODES + 2
STAGES = {"drafting": 0, "reviewing": 1, "approval": 1, "certifying": LAST_STAGE}


def parents(number: int) -> list[str]:
    return [f"step{parent}" for parent in (2 * number + 1, 2 * number + 2) if parent < NODES]


def script(model: ScriptedModel) -> None:
    def submit(request: Any) -> object:
        uses = "".join(f"have := {parent} a\n" for parent in parents(int(request.node.removeprefix("step"))))
        return call("submit_proof", summary="By arithmetic", tactics=f"{uses}omega")

    verdict = [{"node": "step0", "faithful": True, "comment": "It is the claim."}]
    model.script("reviewer", call("submit_review", assessments=verdict, missing_claims=[]))
    model.script("worker", call("run_lean", code="#check Nat.lt_add_one"), submit)


class Saboteur:
    """It reaches only processes that descend from this one."""

    def __init__(self, dice: random.Random) -> None:
        self.dice = dice
        self.run_id = 0
        self.frozen: list[tuple[float, psutil.Process]] = []
        self.faults: dict[str, Callable[[], bool]] = {
            "kill agents worker": lambda: self.signal("--queues=agents", signal.SIGKILL),
            "kill gate worker": lambda: self.signal("--queues=gate", signal.SIGKILL),
            "kill lean worker": lambda: self.signal("--queues=lean", signal.SIGKILL),
            "kill Lean": self.kill_lean,
            "kill web server": lambda: self.signal("uvicorn", signal.SIGKILL),
            "flush Redis": self.flush,
            "restart Redis": lambda: self.signal("redis-server", signal.SIGKILL),
            "restart Postgres": lambda: self.signal("bin/postgres -D", signal.SIGQUIT),
            "deliver twice": self.deliver_twice,
            "freeze a worker": self.freeze,
        }

    def pick(self, matches: Callable[[psutil.Process], bool]) -> psutil.Process | None:
        found = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                found += [process] if matches(process) else []
        return self.dice.choice(found) if found else None

    def named(self, words: str) -> psutil.Process | None:
        return self.pick(lambda process: words in " ".join(process.cmdline()))

    def signal(self, words: str, number: signal.Signals) -> bool:
        return _send(self.named(words), number)

    def kill_lean(self) -> bool:
        def is_sandboxed(process: psutil.Process) -> bool:
            parent = process.parent()
            return process.name() != "bwrap" and parent is not None and parent.name() == "bwrap"

        return _send(self.pick(is_sandboxed), signal.SIGKILL)

    def freeze(self) -> bool:
        process = self.named(self.dice.choice(["--queues=agents", "--queues=agents", "--queues=gate"]))
        if process:
            self.frozen.append((time.monotonic() + LEASE_SECONDS + 2, process))
        return _send(process, signal.SIGSTOP)

    def thaw(self, until: float) -> None:
        for due, process in self.frozen:
            if due <= until:
                _send(process, signal.SIGCONT)
        self.frozen = [each for each in self.frozen if each[0] > until]

    def flush(self) -> bool:
        from marathon.transport import delivery

        with suppress(*delivery.REDIS_LOST):
            return bool(delivery.client().flushall())
        return False

    def deliver_twice(self) -> bool:
        """Every kind of task again, the merges of the latest pull requests among them."""
        from marathon.database import briefly
        from marathon.models import PullRequest
        from marathon.transport import delivery
        from marathon.transport.requests import Merge

        rows = PullRequest.objects.filter(run=self.run_id).select_related("attempt", "run__environment")
        for pull in briefly(lambda: list(rows.order_by("-number")[:4]))():
            assert pull.attempt
            merge = msgspec.json.encode(
                Merge(self.run_id, pull.attempt.pk, pull.attempt.fence, pull.pk)
            ).decode()
            delivery.send("answer", pull.run.environment.queue(delivery.GATE), uuid.uuid4().hex, merge)
            delivery.send("tick", delivery.AGENTS, self.run_id)
            delivery.send("work", delivery.AGENTS)
        return True


def _send(process: psutil.Process | None, number: signal.Signals) -> bool:
    with suppress(psutil.NoSuchProcess):
        if process:
            process.send_signal(number)
            return True
    return False


def survive(saboteur: Saboteur, count: int, revive: Callable[[], None]) -> Counter[str]:
    """One run, with the faults in bursts spread over its length. Returns those that found a victim."""
    from agents.records import Target
    from marathon import following, starting
    from tests.marathon.scenario import blueprint, node

    nodes = [
        node(f"{'lemma' if i else 'theorem'} step{i} (a : Nat) : a < a + {i + 1}", *parents(i))
        for i in reversed(range(NODES))
    ]
    targets, text = (Target("", "a < a + 1"),), blueprint(*nodes)
    request = starting.Request(targets, blueprint=text, workers=4, waive_approval=True, budget=Decimal(1000))
    run = starting.start(request, "saboteur")
    saboteur.run_id = run.pk
    kinds = list(saboteur.faults)
    plan = [kind for _ in range(0, count, len(kinds)) for kind in saboteur.dice.sample(kinds, len(kinds))][
        :count
    ]
    bursts = [plan[start : start + FAULTS_PER_BURST] for start in range(0, count, FAULTS_PER_BURST)]
    # The first comes while the blueprint is imported, and the last while it is certified.
    due_at = [LAST_STAGE * number // max(1, len(bursts) - 1) for number in range(len(bursts))]
    done: Counter[str] = Counter()
    due: list[str] = []
    proved, progressed, struck_at = 0, time.monotonic(), -1
    while not run.has_ended and time.monotonic() < progressed + SECONDS_WITHOUT_PROGRESS:
        time.sleep(saboteur.dice.uniform(0.05, 0.25))
        revive()
        saboteur.thaw(time.monotonic())
        run = following.find(run.pk)
        assert run.proved >= proved, "a merged proof was lost"
        if run.proved > proved:
            proved, progressed = run.proved, time.monotonic()
        stage = STAGES.get(run.state, 2 + proved)
        if bursts and stage > struck_at and stage >= due_at[-len(bursts)]:
            struck_at, due = stage, due + bursts.pop(0)
        struck = [] if run.has_ended else [kind for kind in due if saboteur.faults[kind]()]
        done.update(struck)
        due = [kind for kind in due if kind not in struck]  # those wait for a victim
    saboteur.thaw(float("inf"))
    return done


def audit(run_id: int, model: ScriptedModel) -> list[str]:
    """What is wrong with the record."""
    from agents.prices import DEFAULT_MODEL, DEFAULT_PRICES, Usage
    from marathon.record import events

    with events.locked(run_id) as run:
        merged = Counter(
            run.pull_requests.filter(state="merged", role="worker").values_list("node", flat=True)
        )
        calls, attempts = list(run.calls.all()), list(run.attempts.all())
        fields = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        served = Counter(Usage(*(each.usage[name] for name in fields)) for each in model.calls if each.usage)
        booked = Counter(
            Usage(each.input_tokens, each.output_tokens, each.cache_read_tokens, each.cache_write_tokens)
            for each in calls
            if each.reported and each.cost
        )
        owed = sum(map(DEFAULT_PRICES[DEFAULT_MODEL].cost, served.elements()))
        transcripts = [[turn.record.role for turn in attempt.turns.all()] for attempt in attempts]
        must_hold = {
            f"the run is certified ({run.state}: {run.waiting_for})": run.state == "complete",
            "each node merged once": list(merged.values()) == [1] * NODES and run.revision == NODES + 1,
            "each node took one attempt": sum(each.role == "worker" for each in attempts) == NODES,
            "no crash counted as a failure": not any(each.outcome == "failed" for each in attempts),
            "no write came without a lease": not _writes_without_lease(run),
            "each transcript is one conversation": not model.refused
            and all(a != b for roles in transcripts for a, b in pairwise(roles)),
            "each call was reserved and settled": len(calls) >= len(model.calls)
            and all(each.cost is not None for each in calls),
            "the ledger has the server's usage": booked <= served and run.cost >= owed,
            "the totals add up": run.cost == sum(c.cost or 0 for c in calls) == sum(a.cost for a in attempts),
            "the log replays to the final state": events.replay(run) == events.snapshot(run),
        }
    return [claim for claim, holds in must_hold.items() if not holds]


def _writes_without_lease(run: Any) -> list[int]:
    running: dict[str, bool] = {}
    late = []
    for event in run.events.filter(seq__gt=3).order_by("seq"):
        is_write = event.kind in ("pull.opened", "pull.merged", "pull.rejected", "call.reserved")
        if is_write and not running.get(f"attempt:{event.attempt_id}"):
            late.append(event.seq)
        running |= {key: row["state"] == "running" for key, row in event.changes.items() if "fence" in row}
    return late


def measure(total: int, seed: int, model: ScriptedModel) -> dict[str, Any]:
    from marathon.home import log_file
    from marathon.services import web, workers
    from marathon.services.processes import Group
    from marathon.services.session import running

    started = time.monotonic()
    saboteur = Saboteur(random.Random(seed))
    done: Counter[str] = Counter()
    broken: list[str] = []
    runs = 0
    with running(workers=True), web.listen("127.0.0.1", 0) as listener, Group() as group:
        from marathon.database import briefly
        from marathon.models import Attempt

        # A second agents worker takes over from one that is frozen.
        for service in (web.server(listener), workers.worker("agents")):
            group.start(replace(service, log=log_file("extra")))
        try:
            while done.total() < total and not broken:
                model.reset()
                script(model)
                done += survive(saboteur, min(total - done.total(), MAX_FAULTS_PER_RUN), group.revive)
                broken, runs = briefly(audit)(saboteur.run_id, model), runs + 1
        finally:
            saboteur.thaw(float("inf"))
        group.revive()
        if not any(web.answers(listener) for _ in range(30)):
            broken.append("the web server answers")
        resumed = briefly(Attempt.objects.filter(fence__gt=1).count)()
    seconds = round(time.monotonic() - started)
    return {
        "faults": done.total(),
        "runs": runs,
        "resumed": resumed,
        "broken": broken,
        "seconds": seconds,
        "by_kind": done,
    }


def main() -> int:
    parser = options(__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.disable(logging.WARNING)  # each fault would be told many times over
    settings = {"MARATHON_AUTOMATION_SECONDS": "0", "MARATHON_LEASE_SECONDS": str(LEASE_SECONDS)}
    with ScriptedModel() as model, throwaway_home(**model.environ, **settings) as folder:
        figures = measure(args.faults, args.seed, model)
        if figures["broken"]:
            for log in sorted((folder / "home" / "logs").iterdir()):
                print(f"== {log.name}\n{log.read_text(errors='replace')[-6000:]}", file=sys.stderr)
    show(figures, args.json)
    return int(bool(figures["broken"]))


if __name__ == "__main__":
    sys.exit(main())
