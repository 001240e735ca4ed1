"""Storing a new revision as only the items that it changed."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne
from typing import NamedTuple

import msgspec

from ci.facts import Checked
from marathon.models import Run, Version
from marathon.record.revisions import Snapshot

_SPACING = 2**32


class Difference(NamedTuple):
    """What to write: the positions whose versions end, and the indexes of the items that get new ones."""

    head: Snapshot
    ended: list[int]
    written: list[int]


def difference(base: Snapshot, head: Checked) -> Difference:
    old, new = (list(zip(each.blueprint.items, each.facts, strict=True)) for each in (base.checked, head))
    # Most merges change a few items in one place, so only what lies between two equal ends is matched.
    start = _common_length(old, new)
    tail = _common_length(old[start:][::-1], new[start:][::-1])
    old_stop, new_stop = len(old) - tail, len(new) - tail
    positions = [*base.positions[:start], *[0] * (new_stop - start), *base.positions[old_stop:]]
    ended, written = set(base.positions[start:old_stop]), set(range(start, new_stop))
    keys = (
        [item.name or item.text for item, _ in part] for part in (old[start:old_stop], new[start:new_stop])
    )
    for block in SequenceMatcher(None, next(keys), next(keys)).get_matching_blocks():
        for step in range(start, start + block.size):
            before, after = block.a + step, block.b + step
            positions[after] = base.positions[before]
            if old[before] == new[after]:
                ended.remove(positions[after])
                written.remove(after)
    if 0 in positions and not _fill_gaps(positions):
        positions = [_SPACING * (index + 1) for index in range(len(new))]
        ended, written = set(base.positions), set(range(len(new)))
    return Difference(Snapshot(base.revision + 1, head, tuple(positions)), sorted(ended), sorted(written))


def _common_length(old: Sequence[object], new: Sequence[object]) -> int:
    return next(compress(count(), map(ne, old, new)), min(len(old), len(new)))


def _fill_gaps(positions: list[int]) -> bool:
    """Spread each run of zeros between its neighbours. False if there is no room left."""
    start = 0
    for stop in range(len(positions) + 1):
        if stop < len(positions) and not positions[stop]:
            continue
        if length := stop - start:
            low = positions[start - 1] if start else 0
            step = (positions[stop] - low) // (length + 1) if stop < len(positions) else _SPACING
            if not step:
                return False
            positions[start:stop] = range(low + step, low + step * (length + 1), step)
        start = stop + 1
    return True


def write(run: Run, change: Difference) -> list[Version]:
    """Store the items of the run's next revision, and return those that are new."""
    number, head, positions = change.head
    run.versions.filter(until=None, position__in=change.ended).update(until=number)
    versions = []
    for index in change.written:
        item, facts = head.blueprint.items[index], head.facts[index]
        version = Version(run=run, since=number, position=positions[index], text=item.text, gap=item.gap)
        version.facts, version.is_open = msgspec.to_builtins(facts), facts.open
        version.name, version.kind, version.label, version.title = (
            item.name,
            item.kind or "",
            item.label,
            item.title,
        )
        version.uses = list(head.uses(item.name)) if item.name else []
        version.parents = list(head.needs(item.name)) if item.name else []
        versions.append(version)
    return Version.objects.bulk_create(versions, batch_size=1000)
