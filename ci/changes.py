"""What a pull request can ask for, and the blueprint that results."""

import re
import textwrap

from msgspec import Struct

from ci import lexing
from ci.blueprint import Blueprint
from ci.errors import ChangeError
from ci.facts import Checked
from ci.item import Item


class Proof(Struct, frozen=True, tag=True):
    """A proof or a sketch of one node. Nothing else about the blueprint can be said with it.

    `tactics` is what follows `by`. `lemmas` holds the whole text of each new node to go just above.
    Prose left as None is kept. With `mend_citations`, the gate makes the citations match the proof.
    `fingerprint` is the node's when work on it began: the proof is refused if it has been restated since.
    """

    node: str
    tactics: str
    lemmas: tuple[str, ...] = ()
    statement: str | None = None
    proof: str | None = None
    title: str | None = None
    mend_citations: bool = False
    fingerprint: str | None = None


class Put(Struct, frozen=True, tag=True):
    """Add or replace items. A node whose name exists is replaced where it stands, or moved if `before`
    is given. Anything new goes above the node `before`, or else at the end."""

    text: str
    before: str | None = None


class Delete(Struct, frozen=True, tag=True):
    """Remove the node of this name, or the glue with exactly this text."""

    name: str


class Edits(Struct, frozen=True, tag=True):
    """Edits to the skeleton, applied in order. `header` replaces the imports."""

    edits: tuple[Put | Delete, ...]
    header: str | None = None


class Upload(Struct, frozen=True, tag=True):
    """A whole file in place of the blueprint."""

    text: str


Change = Proof | Edits | Upload


def apply(base: Checked, change: Change) -> Blueprint:
    """The blueprint as the change would leave it, or ChangeError if it does not fit this revision."""
    match change:
        case Proof():
            return _apply_proof(base, change)
        case Edits():
            return apply_edits(base.blueprint, change)
        case Upload():
            return Blueprint.parse(change.text)


def tactic_body(tactics: str) -> str:
    """`:= by` and the tactics, indented so that no line of them can be taken for a command."""
    block = re.sub(r"\A\s*(?::=\s*)?by(?: *\n| +(?=[^\n]*\Z))", "", lexing.normalise(tactics))
    return ":= by\n" + textwrap.indent(textwrap.dedent(block), "  ")


def with_body(checked: Checked, name: str, body: str) -> Item:
    signature = checked.signature(name)
    # A body of `|` alternatives starts its own line; `:=` and `where` follow the statement.
    joint = "\n  " if body.startswith("|") else " "
    return Item(lexing.normalise(signature.rstrip() + joint + body), checked.item(name).gap)


def replace_nodes(blueprint: Blueprint, nodes: dict[str, Item | None]) -> Blueprint:
    """Put each item where the node of that name stands; None deletes the node."""
    items = (nodes.get(item.name, item) for item in blueprint.items)
    return Blueprint(blueprint.header, tuple(item for item in items if item is not None))


def _apply_proof(base: Checked, change: Proof) -> Blueprint:
    blueprint, name = base.blueprint, change.node
    if name not in blueprint.nodes or not base.item(name).is_proof_node:
        raise ChangeError(f"The blueprint has no lemma or theorem `{name}`: it may have been removed.")
    if change.fingerprint not in (None, base.fingerprint(name)):
        raise ChangeError(f"`{name}`, or a definition under it, was restated meanwhile. Read it again.")
    lemmas = [item for text in change.lemmas for item in _items(text)]
    for lemma in lemmas:
        if lemma.name in blueprint.nodes:
            raise ChangeError(
                f"The name `{lemma.name}` is taken by another node, perhaps one merged meanwhile. "
                "Use that node if it stands earlier and says what you need; otherwise choose another name."
            )
    # Alone, `sorry` would be a placeholder. In brackets it is a hole, whose goal the gate shows.
    body = re.sub(r"\A(:= by\s+)sorry\Z", r"\1(sorry)", tactic_body(change.tactics))
    proved = with_body(base, name, body)
    proved = proved.with_prose(statement=change.statement, proof=change.proof, title=change.title)
    if lemmas:
        proved = Item(proved.text, max(proved.gap, 1))
    at = blueprint.positions[name]
    return Blueprint(blueprint.header, (*blueprint.items[:at], *lemmas, proved, *blueprint.items[at + 1 :]))


def apply_edits(blueprint: Blueprint, change: Edits) -> Blueprint:
    items = list(blueprint.items)
    keys = [item.name or item.text for item in items]

    def find(key: str) -> int:
        if key not in keys:
            raise ChangeError(f"The blueprint has no node `{key}`: it may have been removed.")
        return keys.index(key)

    for edit in change.edits:
        if isinstance(edit, Delete):
            at = find(edit.name)
            del items[at], keys[at]
            continue
        for item in _items(edit.text):
            if item.name and item.name in keys:
                at = find(item.name)
                if edit.before in (None, item.name):
                    items[at] = Item(item.text, items[at].gap)
                    continue
                del items[at], keys[at]
            at = len(items) if edit.before is None else find(edit.before)
            if at < len(items) and not items[at].gap:
                items[at] = Item(items[at].text)
            items.insert(at, item)
            keys.insert(at, item.name or item.text)
    header = blueprint.header if change.header is None else lexing.normalise(change.header)
    return Blueprint(header, tuple(items))


def _items(text: str) -> list[Item]:
    parsed = Blueprint.parse(text)
    if parsed.header:
        raise ChangeError("Imports belong in the header, not among the nodes.")
    return [Item(item.text) for item in parsed.items]
