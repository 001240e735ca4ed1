"""The product's scheduling function against the paper's rounds, in simulated time.

    python -m benchmarks.schedule [--json] [--sweep] [SHAPE...]

Both get 16 Workers and a free gate. Every agent, a Refiner too, takes a log-normal time, and its cost is
that time. As in the product, a Worker is suspended while an issue is open on a parent of its node, and is
stopped if the repair voids its work.
"""

import heapq
import json
import math
import random
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import options, show
from marathon.control import scheduling
from marathon.control.scheduling import Goal, Load, Report

WORKERS = 16
MEAN_MINUTES, SIGMA = 20, 0.8
ISSUE_RATE = 0.3
TURN_MINUTES = 0.5  # a Worker that is stopped or suspended is paid to the end of its turn
SEEDS = 20
MAX_GROWTH = 5  # a blueprint that repairs have made this many times larger is taken never to be finished


@dataclass(frozen=True)
class Repairs:
    """What a repair does besides adding a parent lemma."""

    restates: float = 0.5
    changes_definition: float = 0.0


class Result(NamedTuple):
    minutes: float
    cost: float


@dataclass
class World:
    """A blueprint, and the dice. Each node has its own, so both policies meet the same luck."""

    seed: int
    repairs: Repairs
    order: list[str]
    parents: dict[str, list[str]]
    definitions: set[str]
    targets: set[str]
    unproved: set[str]
    tries: dict[tuple[str, str], int] = field(default_factory=dict)

    @classmethod
    def of(cls, shape: list[dict[str, object]], seed: int, repairs: Repairs) -> "World":
        parents = {str(node["i"]): [str(parent) for parent in node["parents"]] for node in shape}  # type: ignore[attr-defined]
        definitions = {str(node["i"]) for node in shape if node["kind"] == "definition"}
        used = {parent for each in parents.values() for parent in each}
        return cls(
            seed,
            repairs,
            [*parents],
            parents,
            definitions,
            parents.keys() - used,
            parents.keys() - definitions,
        )

    def dice(self, purpose: str, name: str) -> random.Random:
        self.tries[purpose, name] = self.tries.get((purpose, name), 0) + 1
        return random.Random(f"{self.seed} {purpose} {name} {self.tries[purpose, name]}")

    def minutes(self, name: str) -> float:
        return self.dice("time", name).lognormvariate(math.log(MEAN_MINUTES) - SIGMA**2 / 2, SIGMA)

    def finish_worker(self, name: str) -> bool:
        """Whether it files an issue."""
        if self.dice("issue", name).random() < ISSUE_RATE:
            return True
        self.unproved.remove(name)
        return False

    def users(self, names: Iterable[str]) -> set[str]:
        wanted = set(names)
        return {user for user, parents in self.parents.items() if not wanted.isdisjoint(parents)}

    def definition_under(self, name: str) -> int:
        """The shapes do not say which, so each statement rests on one at random."""
        return zlib.crc32(f"{self.seed} {name}".encode()) % len(self.definitions)

    def repair(self, name: str) -> set[str]:
        """The nodes whose proofs, finished or not, are void."""
        dice = self.dice("repair", name)
        lemma = f"{name}.{self.tries['repair', name]}"
        self.order.insert(self.order.index(name), lemma)
        self.parents[lemma] = []
        self.parents[name].append(lemma)
        restated = {name} if dice.random() < self.repairs.restates else set()
        if dice.random() < self.repairs.changes_definition and self.definitions:
            changed = self.definition_under(name)
            restated |= {
                other for other in self.order if other != lemma and self.definition_under(other) == changed
            }
        void = (restated | self.users(restated)) - self.definitions
        self.unproved |= void | {lemma}
        return void

    def diverges(self, size: int) -> bool:
        return len(self.order) > MAX_GROWTH * size


def in_rounds(world: World) -> Result | None:
    """The paper: Workers on the dynamic leaves, wait for them all, then one Refiner."""
    clock = cost = 0.0
    size = len(world.order)
    while world.unproved and not world.diverges(size):
        leaves = [
            n for n in world.order if n in world.unproved and world.unproved.isdisjoint(world.parents[n])
        ]
        lanes = [0.0] * WORKERS
        for name in leaves:
            heapq.heapreplace(lanes, lanes[0] + world.minutes(name))
        issues = [name for name in leaves if world.finish_worker(name)]
        refining = world.minutes("refiner") if issues else 0
        for name in issues:
            world.repair(name)
        clock, cost = clock + max(lanes) + refining, cost + sum(lanes) + refining
    return None if world.unproved else Result(clock, cost)


class _Agent(NamedTuple):
    ends: float
    began: float
    node: str = ""
    issues: tuple[int, ...] = ()


def as_scheduled(world: World) -> Result | None:
    """Ours: ask `scheduling.decide` whenever an agent ends, as a tick does."""
    clock = cost = 0.0
    size = len(world.order)
    agents: list[_Agent] = []
    issues: dict[int, str] = {}
    filed = 0
    suspended: dict[str, float] = {}  # the minutes that each still needs
    most = Load(automation=0, workers=WORKERS, refiners=scheduling.MAX_REFINERS)

    def interrupt(names: set[str]) -> float:
        stopped = [agent for agent in agents if agent.node in names]
        for agent in stopped:
            agents.remove(agent)
            suspended[agent.node] = max(0, agent.ends - clock - TURN_MINUTES)
        return sum(min(agent.ends, clock + TURN_MINUTES) - agent.began for agent in stopped)

    while world.unproved and not world.diverges(size):
        blocked = set(issues.values()) | world.users(issues.values())
        cost += interrupt(blocked)
        taken = {number for agent in agents for number in agent.issues}
        working = {agent.node for agent in agents if agent.node}
        held = working | blocked
        goals = [
            Goal(name, world.parents[name], name in world.unproved, name not in held, name in world.targets)
            for name in world.order
        ]
        reports = [Report(number, (name,), number in taken) for number, name in issues.items()]
        busy = Load(automation=0, workers=len(working), refiners=len(agents) - len(working))
        decision = scheduling.decide(goals, reports, busy, most, leaves_only=False)
        for name in decision.workers:
            minutes = suspended.pop(name) if name in suspended else world.minutes(name)
            agents.append(_Agent(clock + minutes, clock, name))
        if decision.repair:
            agents.append(_Agent(clock + world.minutes("refiner"), clock, issues=tuple(decision.repair)))

        done = min(agents)
        agents.remove(done)
        clock, cost = done.ends, cost + done.ends - done.began
        if done.node and world.finish_worker(done.node):
            issues[filed := filed + 1] = done.node
        void = {name for number in done.issues for name in world.repair(issues.pop(number))}
        cost += interrupt(void)
        for name in void:
            suspended.pop(name, None)
    return None if world.unproved else Result(clock, cost)


def compare(shape: list[dict[str, object]], repairs: Repairs, seeds: range) -> dict[str, float | None]:
    """Ratios of the totals, over the seeds on which both runs end. The others are counted."""
    ours, paper = (
        {seed: policy(World.of(shape, seed, repairs)) for seed in seeds}
        for policy in (as_scheduled, in_rounds)
    )
    ended = [(mine, theirs) for seed in seeds if (mine := ours[seed]) and (theirs := paper[seed])]
    figures: dict[str, float | None] = {"speedup": None, "cost_ratio": None}
    if ended:
        figures["speedup"] = round(sum(b.minutes for _, b in ended) / sum(a.minutes for a, _ in ended), 2)
        figures["cost_ratio"] = round(sum(a.cost for a, _ in ended) / sum(b.cost for _, b in ended), 3)
    if len(ended) < len(seeds):
        figures["endless"] = list(ours.values()).count(None)
        figures["endless_in_rounds"] = list(paper.values()).count(None)
    return figures


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("shapes", nargs="*", type=Path, metavar="SHAPE", help="a proof graph, as JSON")
    parser.add_argument("--sweep", action="store_true", help="also try harsher repairs")
    parser.add_argument("--seeds", type=int, default=SEEDS, help="how many")
    parser.add_argument("--first-seed", type=int, default=0, help="the scheduler was tuned on those below 20")
    args = parser.parse_args()
    cases = [Repairs()]
    if args.sweep:
        cases += [Repairs(restates=share) for share in (0, 0.75, 1)]
        cases += [Repairs(changes_definition=share) for share in (0.01, 0.02, 0.05)]
    for path in args.shapes or sorted((Path(__file__).parent / "shapes").glob("*.json")):
        shape = json.loads(path.read_text("utf-8"))["nodes"]
        for repairs in cases:
            figures = compare(shape, repairs, range(args.first_seed, args.first_seed + args.seeds))
            show({"shape": path.stem, **figures, **(vars(repairs) if args.sweep else {})}, args.json)


if __name__ == "__main__":
    main()
