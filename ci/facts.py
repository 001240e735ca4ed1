"""What Lean said of each item of a blueprint, and the proof graph that follows from it."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec import Struct

from ci.blueprint import Blueprint
from ci.item import Item
from ci.report import CheckId, Failure, Finding


class Outline(Struct, frozen=True, omit_defaults=True):
    """An item as Lean's parser sees it, before anything is elaborated."""

    name: str = ""
    keyword: str = ""
    # Characters from the start of a proof's body (`:=`, `|` or `where`) to the end of the item.
    body_length: int = 0
    placeholder: bool = False
    tactic_proof: bool = False
    by_rfl: bool = False
    # Whether later items cannot see into the body, so that `sorry` may stand in for it.
    stubbable: bool = False
    # Whether it reaches items that do not name it: glue, an instance, or a node with attributes.
    ambient: bool = False
    listed: tuple[str, ...] = ()

    def declaration(self, item: Item) -> str:
        """The Lean of a result up to its proof, or the whole of anything else."""
        return item.code[: len(item.code) - self.body_length].rstrip()

    def visible(self, item: Item) -> Item:
        """As much of the item as later items can see."""
        return item.shortened(self.body_length) if self.stubbable else item


class Meaning(Struct, frozen=True, omit_defaults=True):
    """A node as elaborated. Every tuple but `constants` holds names of earlier nodes."""

    # Hash of a statement, or of a definition with its proofs erased, and the definitions that it names.
    shape: str = ""
    rests_on: tuple[str, ...] = ()
    constants: tuple[str, ...] = ()
    statement_uses: tuple[str, ...] = ()
    proof_uses: tuple[str, ...] = ()
    definitions: tuple[str, ...] = ()


class Facts(Struct, frozen=True, omit_defaults=True):
    """The verdict on one item. It holds wherever an item has the same `key` (see `ci.skeleton`)."""

    key: str
    statement_key: str
    outline: Outline
    # None when the item did not elaborate.
    meaning: Meaning | None = None
    # Whether the lemma is nothing but its type, and so can be added to any saved state.
    portable: bool = False
    findings: tuple[Finding, ...] = ()
    failure: Failure | None = None
    # Whether later items are checked without it, because loading it is unsafe or does not end.
    withheld: bool = False

    @property
    def open(self) -> bool:
        return self.outline.placeholder


class Checked(Struct, frozen=True, dict=True):
    """A blueprint with Lean's facts for each of its items. `Checked()` is the empty blueprint."""

    blueprint: Blueprint = Blueprint()
    facts: tuple[Facts, ...] = ()

    def item(self, name: str) -> Item:
        return self.blueprint.nodes[name]

    def facts_of(self, name: str) -> Facts:
        return self.facts[self.blueprint.positions[name]]

    def meaning(self, name: str) -> Meaning:
        return self.facts_of(name).meaning or Meaning()

    def is_open(self, name: str) -> bool:
        return self.facts_of(name).open

    def signature(self, name: str) -> str:
        """The node's text up to its body."""
        text = self.item(name).text
        return text[: len(text) - self.facts_of(name).outline.body_length]

    def declaration(self, name: str) -> str:
        return self.facts_of(name).outline.declaration(self.item(name))

    def body(self, name: str) -> str:
        """A proof node's text from `:=` on; empty for a definition."""
        return self.item(name).text[len(self.signature(name)) :]

    def uses(self, name: str) -> tuple[str, ...]:
        """The lemmas and theorems that the node's proof uses directly; for a placeholder, those listed."""
        meaning = self.meaning(name)
        if not meaning.statement_uses:
            return meaning.proof_uses + self._traceless_uses(name)
        # A proof term repeats parts of its statement. That alone is no use; naming or citing the lemma is.
        item = self.item(name)
        body = self.body(name)
        return self._traceless_uses(name) + tuple(
            used
            for used in meaning.proof_uses
            if used not in meaning.statement_uses
            or self.item(used).label in item.citations
            or self.item(used).short_name in Item(body).words
        )

    def _traceless_uses(self, name: str) -> tuple[str, ...]:
        """`simp` can apply a `@[simp] ... := rfl` lemma unnamed and leave no trace, so a citation counts."""
        if not self._traceless or self.is_open(name):
            return ()
        positions = self.blueprint.positions
        cited = (self._traceless[label] for label in self.item(name).citations if label in self._traceless)
        traced = self.meaning(name).proof_uses
        return tuple(lemma for lemma in cited if positions[lemma] < positions[name] and lemma not in traced)

    @cached_property
    def _traceless(self) -> dict[str, str]:
        pairs = zip(self.blueprint.items, self.facts, strict=True)
        return {item.label: item.name for item, f in pairs if f.outline.by_rfl and f.outline.ambient}

    def needs(self, name: str) -> tuple[str, ...]:
        """Every node that this one uses directly, in any way: definitions, and lemmas in its statement."""
        meaning = self.meaning(name)
        used = meaning.proof_uses + self._traceless_uses(name)
        return tuple(dict.fromkeys(used + meaning.statement_uses + meaning.definitions))

    def users(self, name: str) -> list[str]:
        return self._users.get(name, [])

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        users: dict[str, list[str]] = {}
        for name in self.blueprint.nodes:
            for needed in self.needs(name):
                users.setdefault(needed, []).append(name)
        return users

    def definitions_under(self, name: str) -> list[str]:
        """The definitions that give the node's statement its meaning, in file order."""
        return self.reach([name], lambda node: self.meaning(node).rests_on)

    def reach(self, roots: Iterable[str], step: Callable[[str], Iterable[str]]) -> list[str]:
        """The nodes that one or more steps lead to from the roots, in file order."""
        found: set[str] = set()
        pending = list(roots)
        while pending:
            new = set(step(pending.pop())) - found
            found |= new
            pending.extend(new)
        return sorted(found, key=self.blueprint.positions.__getitem__)

    def fingerprint(self, name: str) -> str:
        """Binds the elaborated statement and every definition under it, and nothing else."""
        parts = [f"{under}={self.meaning(under).shape}" for under in sorted(self.definitions_under(name))]
        return hashlib.sha256("\n".join([self.meaning(name).shape, *parts]).encode()).hexdigest()

    @cached_property
    def verified(self) -> frozenset[str]:
        """The nodes, definitions included, with no placeholder in or beneath them."""
        done: set[str] = set()
        for name in self.blueprint.nodes:
            facts = self.facts_of(name)
            if facts.meaning and not (facts.open or facts.findings) and done.issuperset(self.needs(name)):
                done.add(name)
        return frozenset(done)

    def finding(self, check: CheckId, where: str | int, message: str, node_line: int = 0) -> Finding:
        """A finding on a node or on the item at an index; by default at the line of its declaration."""
        index = self.blueprint.positions[where] if isinstance(where, str) else where
        item = self.blueprint.items[index]
        node_line = node_line or item.line_at(len(item.text) - len(item.code))
        line = self.blueprint.lines[index] + node_line - 1
        return Finding(check, message, item.name or None, line, node_line)
