"""What each item of a blueprint can see of those above it, and how a checker is brought to that state.

Nothing is diffed. An item's *key* hashes its Lean, everything ambient above it (glue, instances,
attributes), and the *statement keys* of the nodes that it names. Equal keys get equal verdicts.

A *portable* lemma is nothing but its type, and is added to a state only when an item names it.
Every other item is an *anchor*: each extends the state of the one before. So proving or inserting
a lemma leaves every saved state valid.
"""

import hashlib
from collections.abc import Iterable
from typing import Any, Self

from msgspec import Struct

from ci.checker import Checker
from ci.facts import Checked, Facts, Outline
from ci.item import Item

# With these options a tactic looks at nodes that it does not name.
_SEES_ALL = frozenset({"locals", "suggestions"})


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:32]


class Place(Struct, frozen=True):
    """The state for an item: that after `anchor`, with `lemmas` added."""

    anchor: "Entry | None"
    lemmas: "tuple[Entry, ...]"

    def load(self, checker: Checker) -> dict[str, Any]:
        """Elaborate whatever this checker lacks, and give the request fields that name the state."""
        missing: dict[int, Entry] = {}
        pending = [self]
        while pending:
            place = pending.pop()
            for entry in (place.anchor, *place.lemmas):
                if entry and entry.handle not in checker.saved and entry.index not in missing:
                    missing[entry.index] = entry
                    pending.append(entry.place)
        for _, entry in sorted(missing.items()):
            number = next(checker.numbers)
            fields = entry.place._fields(checker)
            checker.ask(dict, op="elaborate", text=entry.item.text, stub=True, save=number, **fields)
            checker.saved[entry.handle] = number
        return self._fields(checker)

    def _fields(self, checker: Checker) -> dict[str, Any]:
        state = checker.saved[self.anchor.handle] if self.anchor else 0
        return {"state": state, "lemmas": [checker.saved[lemma.handle] for lemma in self.lemmas]}


class Entry(Struct, frozen=True, eq=False):
    """An item as later items see it. `handle` names its result among those that a checker has saved."""

    index: int
    item: Item
    outline: Outline
    statement_key: str
    portable: bool
    place: Place
    handle: str


class Skeleton:
    """The items of a blueprint so far, from the top."""

    def __init__(self, header: str, salt: str) -> None:
        self.header = header
        self.entries: list[Entry] = []
        self._ambient = _digest(salt, header)
        self._anchor: Entry | None = None
        self._by_word: dict[str, list[Entry]] = {}

    @classmethod
    def above(cls, checked: Checked, before: str | None, salt: str) -> Self:
        """The skeleton just above a node of a checked blueprint, or at its end."""
        skeleton = cls(checked.blueprint.header, salt)
        end = None if before is None else checked.blueprint.positions[before]
        for item, facts in zip(checked.blueprint.items[:end], checked.facts, strict=False):
            skeleton.append(item, facts)
        return skeleton

    @classmethod
    def through(cls, checked: Checked, name: str, salt: str) -> Self:
        """The skeleton just below a node."""
        skeleton = cls.above(checked, name, salt)
        skeleton.append(checked.item(name), checked.facts_of(name))
        return skeleton

    def named(self, words: frozenset[str]) -> list[Entry]:
        if not _SEES_ALL.isdisjoint(words):
            return list(self.entries)
        return [entry for word in sorted(self._by_word.keys() & words) for entry in self._by_word[word]]

    def place(self, named: Iterable[Entry]) -> Place:
        lemmas = {e.index: e for entry in named if entry.portable for e in (*entry.place.lemmas, entry)}
        return Place(self._anchor, tuple(lemmas[index] for index in sorted(lemmas)))

    def key(self, item: Item) -> str:
        return _digest(self._ambient, item.digest, *(entry.statement_key for entry in self.named(item.words)))

    def statement_key(self, item: Item, outline: Outline) -> str:
        """Hashes as much of the item as later items can see."""
        seen = outline.visible(item)
        named = (entry.statement_key for entry in self.named(seen.words))
        return _digest(self._ambient, seen.digest, str(outline.stubbable), *named)

    def place_of_stub(self, item: Item, outline: Outline) -> Place:
        return self.place(self.named(outline.visible(item).words))

    def handle(self, statement_key: str) -> str:
        return _digest(self._anchor.handle if self._anchor else "", statement_key)

    def append(self, item: Item, facts: Facts) -> None:
        if facts.withheld:
            # Whatever is said of the items below holds only while this one is missing.
            self._ambient = _digest(self._ambient, "withheld", facts.key)
            return
        place = self.place_of_stub(item, facts.outline)
        key = facts.statement_key
        entry = Entry(len(self.entries), item, facts.outline, key, facts.portable, place, self.handle(key))
        self.entries.append(entry)
        if item.name:
            self._by_word.setdefault(item.short_name, []).append(entry)
        if not facts.portable:
            self._anchor = entry
        if facts.outline.ambient or not item.name:
            self._ambient = _digest(self._ambient, key)
