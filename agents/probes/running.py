"""Putting a node to the probes, which are compiled into the checker (`ci/lean/Probes/`)."""

import random
import threading
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from cachetools import LRUCache, cached
from msgspec.structs import replace

from agents.probes.flags import Flag, FlagId
from ci.facts import Checked
from ci.pool import Pool
from ci.process import LeanFailure
from ci.skeleton import Skeleton

_GRAVE: tuple[FlagId, ...] = ("vacuous", "false")
_ALL: tuple[FlagId, ...] = (*_GRAVE, "trivial", "assumed-conclusion", "degenerate-definition", "junk-value")
# Each attempt has a bound of its own. This one is for a machine that is badly overloaded.
_SECONDS = 300


def probe(pool: Pool, checked: Checked, node: str) -> tuple[Flag, ...]:
    """Every probe, for a target or a cited result."""
    skeleton = Skeleton.through(checked, node, pool.installation.identity)
    lemmas = checked.reach([node], checked.uses)
    own: list[Flag] = []
    try:
        own = _ask(pool, checked, skeleton, node, _ALL)
        # In a random order, threads whose targets share lemmas divide the work and do not queue for it.
        shuffled = random.sample(lemmas, len(lemmas))
        beneath = {name: _assumed_conclusion(pool, checked, skeleton, name) for name in shuffled}
    except LeanFailure as failure:
        return (*own, Flag("unprobed", f"The probes did not finish. {failure}", node=node))
    return (*own, *(flag for name in lemmas for flag in beneath[name]))


def refute(pool: Pool, checked: Checked, node: str) -> Flag | None:
    """Why no Worker should be paid for this lemma, if Lean can show that."""
    skeleton = Skeleton.through(checked, node, pool.installation.identity)
    try:
        return next((flag for flag in _ask(pool, checked, skeleton, node, _GRAVE) if flag.grave), None)
    except LeanFailure:
        return None


@cached(
    LRUCache(1 << 16),
    key=lambda pool, checked, skeleton, name: checked.facts_of(name).statement_key,
    condition=threading.Condition(),
)
def _assumed_conclusion(pool: Pool, checked: Checked, skeleton: Skeleton, name: str) -> list[Flag]:
    """Once for each statement, however many targets rest on it and however often they are reviewed."""
    return _ask(pool, checked, skeleton, name, ("assumed-conclusion",))


def _ask(pool: Pool, checked: Checked, skeleton: Skeleton, node: str, probes: Sequence[FlagId]) -> list[Flag]:
    under = [name for name in checked.definitions_under(node) if checked.item(name).kind == "definition"]
    junk = _junk() if "junk-value" in probes else []
    request = {"node": node, "definitions": under, "probes": probes, "junk": junk}
    place = skeleton.place(skeleton.named(frozenset([checked.item(node).short_name])))
    with pool.checker(skeleton.header, free=True) as checker:
        flags = checker.ask(list[Flag], _SECONDS, op="probe", probe=request, **place.load(checker))
    return [replace(flag, evidence=flag.evidence or checked.item(flag.node).code) for flag in flags]


@cache
def _junk() -> list[dict[str, Any]]:
    rules = tomllib.loads(files(__package__).joinpath("junk_values.toml").read_text("utf-8"))["junk"]
    return [{"types": [], **rule} for rule in rules]
