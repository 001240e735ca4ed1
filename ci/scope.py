"""Whether a change stays within its author's contract."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from ci import lexing
from ci.blueprint import Blueprint
from ci.facts import Checked
from ci.item import PROSE_FIELDS, Item, without_placeholder
from ci.report import Finding

Role = Literal["blueprinter", "worker", "sketch", "refiner", "person"]


class Scope(Struct, frozen=True):
    """`node` is a Worker's. `issue_nodes` bound a Refiner. `pinned` holds each target written in Lean."""

    role: Role
    node: str | None = None
    issue_nodes: tuple[str, ...] | None = None
    pinned: tuple[str, ...] = ()


def findings(base: Checked, head: Checked, scope: Scope) -> Iterator[Finding]:
    """All but a Refiner's needless downgrades, which take Lean to find (see `ci.repair`)."""
    faults: list[tuple[str | None, str]] = []
    if scope.role in ("worker", "sketch"):
        faults += _worker(base, head, scope)
    elif scope.role == "person":
        faults += _pinned(base, head, scope.pinned)
    else:
        faults += _placeholders_only(base, head)
        faults += _pinned(base, head, scope.pinned)
        if scope.role == "blueprinter":
            faults += _inherited(base, head)
        elif scope.issue_nodes:
            faults += _strayed(base, head, scope.issue_nodes)
    for name, message in faults:
        present = name is not None and name in head.blueprint.nodes
        yield head.finding("scope", name, message) if name and present else Finding("scope", message, name)


def reopens_review(base: Checked, head: Checked) -> bool:
    targets = head.blueprint.targets
    if set(targets) != set(base.blueprint.targets):
        return True
    return bool(_restated(base, head)) and any(head.fingerprint(t) != base.fingerprint(t) for t in targets)


def is_finished(checked: Checked, name: str) -> bool:
    return name in checked.blueprint.nodes and checked.item(name).is_proof_node and not checked.is_open(name)


def _restated(base: Checked, head: Checked) -> list[str]:
    """The nodes of both revisions whose own statement, or definition, elaborates to something else."""
    restated = []
    for name in base.blueprint.nodes.keys() & head.blueprint.nodes.keys():
        old, new = base.facts_of(name).meaning, head.facts_of(name).meaning
        if old is not new and old and new and (old.shape, old.rests_on) != (new.shape, new.rests_on):
            restated.append(name)
    return sorted(restated)


def _frame(checked: Checked, name: str) -> str:
    """A node without its prose and its body."""
    text = checked.signature(name)
    for field in reversed(checked.item(name).fields):
        if field.name in PROSE_FIELDS:
            text = text[: field.start] + text[field.end :]
    return text.rstrip()


def _worker(base: Checked, head: Checked, scope: Scope) -> Iterator[tuple[str | None, str]]:
    old, new = base.blueprint, head.blueprint
    if new.header != old.header:
        yield None, "A Worker cannot change the header."
    name = scope.node
    if name is None:
        proved = [n for n in old.nodes if base.is_open(n) and is_finished(head, n)]
        if len(proved) != 1:
            yield None, f"A Worker proves exactly one placeholder, and this change proves {len(proved)}."
            return
        name = proved[0]
    if not all(name in blueprint.nodes and blueprint.nodes[name].is_proof_node for blueprint in (old, new)):
        yield name, f"`{name}` must be a lemma or theorem, both before and after the change."
        return

    was, now = old.positions[name], new.positions[name]
    kept = (*new.items[: min(was, now)], *new.items[now + 1 :])
    others = (*old.items[:was], *old.items[was + 1 :])
    if [item.text for item in kept] != [item.text for item in others]:
        before, after = {item.text for item in others}, {item.text for item in kept}
        changed = [item.name for item in (*others, *kept) if (item.text in before) != (item.text in after)]
        for other in dict.fromkeys(changed or [""]):
            what = f"`{other}`" if other else "the order of nodes, or what stands between them"
            yield (
                other or None,
                f"A Worker on `{name}` cannot change {what}. New lemmas go directly above it.",
            )
    if _frame(head, name) != _frame(base, name):
        yield name, "Only the prose and the proof may change. If the statement is wrong, file an issue."
    outline = head.facts_of(name).outline
    if outline.placeholder or (outline.keyword and not outline.tactic_proof):
        yield name, "The body must become a complete proof that starts with `:= by`."
    for other in _restated(base, head):
        yield other, f"This changes what `{other}` means. Choose names that capture nothing in it."

    inserted = [item for item in new.items[was:now] if item.name not in old.nodes]
    beneath = set(
        head.reach([name], lambda node: () if node in old.nodes and node != name else head.needs(node))
    )
    judged = all(head.facts_of(item.name).meaning for item in (*inserted, head.item(name)) if item.name)
    for item in inserted:
        if fault := _insertion_fault(head, item, name, scope.role):
            yield item.name or None, fault
        elif judged and item.name not in beneath:
            yield item.name, f"`{item.name}` does not lead to `{name}`. Use it, or remove it."


def _insertion_fault(head: Checked, item: Item, name: str, role: Role) -> str | None:
    if item.kind != "lemma":
        return "A Worker may insert only nodes written with `lemma`."
    facts = head.facts_of(item.name)
    if not facts.outline.keyword:
        return None
    if len(lexing.words(item.name)) > 1:
        return "A new lemma's name has no dots."
    if facts.outline.ambient:
        return "A new lemma has no attribute but `blueprint`."
    if not facts.outline.tactic_proof:
        return "A new lemma's proof starts with `:= by`."
    if facts.open and role == "worker":
        return "A new lemma must be proved. Only a sketch may leave it open."
    if role == "sketch" and facts.meaning and facts.meaning.shape == head.meaning(name).shape:
        return f"This restates `{name}`. A sketch must break it into easier steps."
    return None


def _placeholders_only(base: Checked, head: Checked) -> Iterator[tuple[str, str]]:
    for name in head.blueprint.nodes:
        if not is_finished(head, name):
            continue
        if not is_finished(base, name):
            yield name, "Leave the proof to a Worker: write `by`, then `sorry_using [...]` on the next line."
        elif head.body(name) != base.body(name):
            yield name, "A finished proof stays byte for byte or, if it breaks, becomes a placeholder."


def _pinned(base: Checked, head: Checked, pinned: Collection[str]) -> Iterator[tuple[str | None, str]]:
    """Each declaration that a person wrote stands word for word. Once it does, it keeps its meaning."""
    if not pinned:
        return
    pairs = zip(head.blueprint.items, head.facts, strict=True)
    stated = {_unspaced(facts.outline.declaration(item)): item for item, facts in pairs}
    for piece in (piece for text in pinned for piece in Blueprint.parse(text).items):
        wanted = without_placeholder(piece.code)
        item = stated.get(_unspaced(wanted))
        if item is None:
            yield None, f"A person wrote this in Lean. The blueprint must hold it word for word:\n{wanted}"
        elif item.name in base.blueprint.nodes and head.fingerprint(item.name) != base.fingerprint(item.name):
            yield item.name, f"A person wrote `{item.name}` in Lean, so no definition under it can change."


def _unspaced(code: str) -> str:
    return " ".join(code.split())


def _inherited(base: Checked, head: Checked) -> Iterator[tuple[str, str]]:
    restated = _restated(base, head)
    for name, item in base.blueprint.nodes.items():
        if name not in head.blueprint.nodes or head.item(name).text != item.text or name in restated:
            yield name, f"`{name}` is inherited, and must stay as it is and mean what it did."


def _strayed(base: Checked, head: Checked, issue_nodes: Collection[str]) -> Iterator[tuple[str, str]]:
    old, new = base.blueprint.nodes, head.blueprint.nodes
    edited = {
        n for n in old.keys() | new.keys() if n not in old or n not in new or old[n].text != new[n].text
    }
    edited.update(_restated(base, head))
    roots = {*issue_nodes, *(set(head.blueprint.targets) - set(base.blueprint.targets))}
    members = edited | roots
    neighbours: dict[str, set[str]] = {name: set() for name in members}
    for checked in (base, head):
        nodes = checked.blueprint.nodes
        for name in members & nodes.keys():
            direct = checked.needs(name)
            under = checked.reach([name, *direct], lambda node, c=checked: c.meaning(node).rests_on)  # type: ignore[misc]
            # The prose says what a node that failed to elaborate was meant to use.
            named = [] if checked.facts_of(name).meaning else [n for n in members if n in nodes[name].text]
            for other in members.intersection([*direct, *under, *named]):
                neighbours[name].add(other)
                neighbours[other].add(name)
    pending = list(roots)
    while pending:
        reached = neighbours[pending.pop()] - roots
        roots |= reached
        pending += reached
    for name in sorted(edited - roots):
        yield name, f"`{name}` is not joined, through nodes that you edit, to a node that an issue names."
