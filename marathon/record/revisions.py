"""A run's blueprint, read from its rows. A process keeps the latest, and reads only what changed."""

import threading
from typing import NamedTuple

import msgspec
from cachetools import LRUCache
from django.db.models import Q, TextField
from django.db.models.functions import Cast

from ci.blueprint import Blueprint
from ci.facts import Checked, Facts
from ci.item import Item
from marathon.models import Revision, Run, Version


class Snapshot(NamedTuple):
    """`positions` runs beside the blueprint's items."""

    revision: int
    checked: Checked
    positions: tuple[int, ...]


EMPTY = Snapshot(0, Checked(), ())
_latest: LRUCache[int, Snapshot] = LRUCache(32)
_lock = threading.Lock()


def load(run_id: int, revision: int) -> Checked:
    return snapshot(run_id, revision).checked


def current(run_id: int) -> Snapshot:
    return snapshot(run_id, Run.objects.values_list("revision", flat=True).get(pk=run_id))


def snapshot(run_id: int, revision: int) -> Snapshot:
    if not revision:
        header = Run.objects.values_list("environment__header", flat=True).get(pk=run_id)
        return Snapshot(0, Checked(Blueprint(header)), ())
    with _lock:
        known = _latest.get(run_id, EMPTY)
    if known.revision > revision:
        known = EMPTY
    if known.revision != revision:
        known = _catch_up(run_id, known, revision)
        remember(run_id, known)
    return known


def newest_known(run_id: int, other: Snapshot) -> Snapshot:
    """The later of `other` and what this process last saw, without asking Postgres."""
    with _lock:
        return max(other, _latest.get(run_id, EMPTY), key=lambda each: each.revision)


def remember(run_id: int, latest: Snapshot) -> None:
    """Only for a revision that has been committed."""
    with _lock:
        if _latest.get(run_id, EMPTY).revision < latest.revision:
            _latest[run_id] = latest


def _catch_up(run_id: int, known: Snapshot, revision: int) -> Snapshot:
    header = Revision.objects.values_list("header", flat=True).get(run=run_id, number=revision)
    versions = Version.objects.filter(run=run_id)
    pairs = zip(known.checked.blueprint.items, known.checked.facts, strict=True)
    rows = dict(zip(known.positions, pairs, strict=True))
    if rows:
        ended = Q(since__lte=known.revision, until__gt=known.revision, until__lte=revision)
        for position in versions.filter(ended).values_list("position", flat=True):
            del rows[position]
    added = versions.at(revision).filter(since__gt=known.revision)
    for position, text, gap, facts in added.values_list(
        "position", "text", "gap", Cast("facts", TextField())
    ):
        rows[position] = Item(text, gap), msgspec.json.decode(facts, type=Facts)
    positions = tuple(sorted(rows))
    blueprint = Blueprint(header, tuple(rows[position][0] for position in positions))
    return Snapshot(revision, Checked(blueprint, tuple(rows[p][1] for p in positions)), positions)
