"""The checks on prose, labels and the graph. Those on Lean text are the checker's (`lean/Checker/`)."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from ci import lexing
from ci.elaboration import resolve
from ci.facts import Checked
from ci.item import PROSE_FIELDS, Item, label_for
from ci.report import CheckId, Finding

_IGNORED_FIELDS = ("uses", "proofUses", "hasProof", "notReady", "discussion", "latexLabel")


def findings(checked: Checked) -> Iterator[Finding]:
    """Every fault of the blueprint as it stands, whoever changed it."""
    yield from _from_lean(checked)
    yield from _layout(checked)
    yield from _unique_labels(checked)
    yield from _dependency_parity(checked)
    for name in orphans(checked):
        message = f"No later node uses `{name}`. Use it, or remove it."
        yield checked.finding("lemma-closeness", name, message)


def _from_lean(checked: Checked) -> Iterator[Finding]:
    for index, (item, facts) in enumerate(zip(checked.blueprint.items, checked.facts, strict=True)):
        for finding in facts.findings:
            yield checked.finding(finding.check, index, finding.message, finding.node_line)
        if facts.findings:
            continue
        outline = facts.outline
        kind = outline.keyword if outline.keyword in ("lemma", "theorem") else "definition"
        if (lexing.plain_name(outline.name), kind) != (item.name, item.kind or "definition"):
            message = 'Write a node as `@[blueprint "label" ...]`, then its keyword and a name of its own.'
            yield checked.finding("well-formedness", index, message)
        elif item.name and facts.meaning is None:
            yield checked.finding("compilation", index, "Lean did not elaborate this node.")


def _layout(checked: Checked) -> Iterator[Finding]:
    items = checked.blueprint.items
    if not checked.blueprint.nodes:
        yield Finding("well-formedness", 'The file has no node. Each starts with `@[blueprint "label" ...]`.')
    if "Architect" not in checked.blueprint.header and any(facts.findings for facts in checked.facts):
        yield Finding("compilation", "The header needs `import Architect`, for the `blueprint` attribute.")
    for index, item in enumerate(items):
        if not item.name:
            continue
        if index and item.gap < 1 and items[index - 1].name:
            yield checked.finding("well-formedness", index, "Leave a blank line above this node.", 1)
        for check, message, offset in _attribute_faults(item):
            yield checked.finding(check, index, message, item.line_at(offset))


@lru_cache(maxsize=1 << 16)
def _attribute_faults(item: Item) -> list[tuple[CheckId, str, int]]:
    assert item.kind
    faults: list[tuple[CheckId, str, int]] = []
    top = item.text.find("blueprint")
    counts = Counter(field.name for field in item.fields)
    wanted = [name for name in PROSE_FIELDS if name != "proof" or item.is_proof_node]
    faults += [("well-formedness", f"Add `({n} := /-- ... -/)`.", top) for n in wanted if not counts[n]]
    for field in item.fields:
        fault = ""
        if counts[field.name] > 1:
            fault = f"`{field.name}` appears more than once. Keep one."
        elif field.name not in (*wanted, "latexEnv", *_IGNORED_FIELDS):
            fault = f"A {item.kind} has no `{field.name}` field. Remove it."
        elif field.name not in wanted:
            continue
        elif not item.text.startswith(("/--", '"') if field.name == "title" else "/--", field.start):
            fault = f"Write `{field.name}` as `/-- ... -/`."
        elif not field.value:
            fault = f"`{field.name}` is blank. Write it."
        elif not _braces_balance(field.value):
            fault = f"The braces in `{field.name}` do not balance. Write a literal one as `\\{{` or `\\}}`."
        if fault:
            faults.append(("well-formedness", fault, field.start))
    if item.field("latexEnv") != item.kind:
        faults.append(("latex-env", f'A {item.kind} needs `(latexEnv := "{item.kind}")`.', top))
    if item.label != (label := label_for(item.kind, item.name)):
        faults.append(("label-name", f'The label of this {item.kind} must be "{label}".', top))
    return faults


def _braces_balance(prose: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|[{}]", prose, re.DOTALL):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            return False
    return depth == 0


def _unique_labels(checked: Checked) -> Iterator[Finding]:
    names: set[str] = set()
    labels: set[str] = set()
    for index, item in enumerate(checked.blueprint.items):
        if item.name and (item.name in names or item.label in labels):
            repeated = item.name if item.name in names else item.label
            yield checked.finding("unique-labels", index, f"An earlier node is `{repeated}` too. Rename one.")
        names.add(item.name)
        labels.add(item.label)


def _dependency_parity(checked: Checked) -> Iterator[Finding]:
    labels = checked.blueprint.labels
    for name, item in checked.blueprint.nodes.items():
        faults = [
            f"`\\cref{{{label}}}` cites no node. Correct the label, or remove the citation."
            for label in (*item.statement_citations, *item.citations)
            if label not in labels
        ]
        facts = checked.facts_of(name)
        if item.is_proof_node and facts.meaning:
            used = checked.uses(name)
            verb = "lists" if facts.open else "uses"
            cited = [labels[c].name for c in item.citations if c in labels and labels[c].is_proof_node]
            faults += [
                f"`sorry_using` lists `{listed}`, which is not a lemma or theorem above this node."
                for listed in facts.outline.listed
                if listed not in facts.meaning.proof_uses and not resolve(listed, facts.meaning.proof_uses)
            ]
            faults += [
                f"The Lean {verb} `{other}`. Cite it in `proof` with `\\cref{{{checked.item(other).label}}}`."
                for other in used
                if other not in cited
            ]
            faults += [
                f"`proof` cites `{other}`, which the Lean never {verb}. Use it, or remove the citation."
                for other in cited
                if other not in used and not facts.findings  # Or the missing part may use it.
            ]
        for fault in faults:
            yield checked.finding("dependency-parity", name, fault)


def orphans(checked: Checked) -> list[str]:
    """The lemmas that nothing uses. A faulty or unfinished node is taken to use all that it names."""
    nodes = checked.blueprint.nodes
    pairs = zip(checked.blueprint.items, checked.facts, strict=True)
    broken = [item for item, facts in pairs if item.name and (facts.findings or not facts.meaning)]
    return [
        name
        for name, lemma in nodes.items()
        if lemma.kind == "lemma"
        and not checked.users(name)
        and not any(
            item is not lemma and (lemma.short_name in item.words or lemma.label in item.citations)
            for item in broken
        )
    ]
