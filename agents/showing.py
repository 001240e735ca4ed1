"""Nodes, drafts and reports as an agent reads them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape

from agents.records import Dispute
from ci.blueprint import Blueprint
from ci.changes import Proof
from ci.facts import Checked
from ci.item import Item
from ci.report import Finding, Report

MAX_FINDINGS = 20


def quoted(tag: str, text: str, **attributes: object) -> str:
    """Other people's text between tags that it cannot close. Nothing, if there is no text."""
    if not text:
        return ""
    opening = "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items() if value)
    inside = re.sub(rf"(?i)<(?=\s*/\s*{tag}\b)", "&lt;", text)
    return f"<{tag}{opening}>\n{inside}\n</{tag}>"


def paragraphs(parts: Iterable[str]) -> str:
    return "\n\n".join(part for part in parts if part)


def lean_statement(checked: Checked, item: Item) -> str:
    """A definition whole; a lemma or theorem without its proof."""
    if item.is_open:
        return item.code.rpartition(":=")[0].rstrip()
    known = checked.blueprint.nodes.get(item.name)
    if item.is_proof_node and known and item.code == known.code:
        return checked.declaration(item.name)
    return item.code


@dataclass(frozen=True)
class Nodes:
    """Each node is shown with how far it can be relied on."""

    checked: Checked = field(default_factory=Checked)
    disputes: Mapping[str, Dispute] = field(default_factory=dict)

    def heading(self, item: Item) -> str:
        facts = [item.label]
        if item.is_proof_node:
            unverified = item.name in self.checked.blueprint.nodes and item.name not in self.checked.verified
            facts.append("open" if item.is_open else "proved from open lemmas" if unverified else "proved")
        if dispute := self.disputes.get(item.name):
            facts.append(f"{'DISPROVED' if dispute.disproved else 'disputed'} in issue {dispute.issue}")
        return f"{item.name} ({', '.join(facts)}): {item.title}"

    def brief(self, item: Item, *, argued: bool = False) -> str:
        return f"{self._prose(item, argued)}\n{lean_statement(self.checked, item)}"

    def briefs(self, names: Sequence[str], limit: int | None = None, *, argued: bool = False) -> str:
        shown = [self.brief(self.checked.item(name), argued=argued) for name in names[:limit]]
        left = len(names) - len(shown)
        return paragraphs([*shown, f"({left} more: see read_node.)" if left else ""])

    def whole(self, item: Item) -> str:
        return f"{self._prose(item, argued=True)}\n{item.code}"

    def _prose(self, item: Item, argued: bool) -> str:
        proof = f"\nProof: {item.proof}" if argued and item.is_proof_node else ""
        return f"{self.heading(item)}\nStatement: {item.statement}{proof}"


def surroundings(blueprint: Blueprint, node: str | None = None) -> str:
    """The header, and the commands between nodes that are still in force at `node`."""
    scopes: list[list[str]] = [[blueprint.header]]
    for item in blueprint.items[: blueprint.positions[node] if node else None]:
        if item.name:
            continue
        if re.match(r"(noncomputable\s+)?section\b", item.text):
            scopes.append([item.text])
        elif re.match(r"end\b", item.text) and len(scopes) > 1:
            # Notation that is not local outlives its section.
            lasting = [text for text in scopes.pop() if re.match("notation|infix|prefix|postfix", text)]
            scopes[-1] += lasting
        else:
            scopes[-1].append(item.text)
    return "\n".join(text for scope in scopes for text in scope)


def proof_draft(draft: Proof) -> str:
    prose = f"Proof prose: {draft.proof}" if draft.proof else ""
    return paragraphs(
        [*(Nodes().whole(Item(text)) for text in draft.lemmas), prose, f"Tactics:\n{draft.tactics}"]
    )


def faults(report: Report, drafted: Blueprint, proof: Proof | None = None) -> str:
    """The gate's findings, each at a line that the agent wrote."""
    findings = report.findings
    shown = [f"[{f.check}] {_place(f, drafted, proof)}\n{f.message}" for f in findings[:MAX_FINDINGS]]
    left = len(findings) - len(shown)
    failure = f"Lean gave no verdict ({report.failure}). This is not a pass." if report.failure else ""
    return paragraphs([failure, *shown, f"({left} more findings.)" if left else ""])


def _place(finding: Finding, drafted: Blueprint, proof: Proof | None) -> str:
    item = drafted.nodes.get(finding.node or "")
    if item is None:
        return finding.node or "outside any node"
    from_end = item.text.count("\n") + 1 - finding.node_line
    own = proof and proof.node == item.name
    lines = (proof.tactics.rstrip() if proof and own else item.code).split("\n")
    if not 0 <= from_end < len(lines):
        return item.name
    number = len(lines) - from_end
    return f"{item.name}, line {number} of its {'tactics' if own else 'Lean'}: {lines[number - 1].strip()}"
