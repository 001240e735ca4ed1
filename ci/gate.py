"""The only way into a blueprint."""

import time
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from ci import changes, checks, mending, repair, retiring
from ci import scope as scopes
from ci.blueprint import Blueprint
from ci.changes import Change, Edits, Proof
from ci.elaboration import Elaboration
from ci.errors import ChangeError
from ci.facts import Checked, Facts, Outline
from ci.pool import Pool
from ci.process import LeanFailure
from ci.report import Failure, Finding, Report
from ci.scope import Scope

# Far above a real paper, which reaches 450 KB, 200 nodes and proofs of 600 lines.
MAX_ITEMS = 50_000
MAX_ITEM_LENGTH = 500_000
TOO_LONG = f"A node has at most {MAX_ITEM_LENGTH:,} characters. Split it into lemmas."


class Verdict(Struct, frozen=True):
    """`head` is the blueprint as it would be merged, the harness's own edits included."""

    report: Report
    head: Checked


def submit(pool: Pool, base: Checked, change: Change, scope: Scope, known: Iterable[Facts] = ()) -> Verdict:
    """Judge a change against `base`. Facts that are `known` from an earlier verdict save Lean's time.

    A whole file (`Upload`) is judged as written. For other changes the harness first retires the lemmas
    that a proof has orphaned, and settles which finished proofs survive edits to the skeleton.
    """
    started = time.monotonic()
    lean = Elaboration(pool, (*base.facts, *known))
    try:
        blueprint = changes.apply(base, change)
    except ChangeError as error:
        return Verdict(Report.of([Finding("scope", str(error), scope.node)]), base)
    if refusal := _refuse_outright(lean, blueprint, base):
        return refusal

    head = lean.check(blueprint)
    findings: list[Finding] = []
    retired: list[str] = []
    if isinstance(change, Proof):
        scope = replace(scope, node=scope.node or change.node)
        if change.mend_citations:
            head = replace(head, blueprint=mending.mend_citations(head, [change.node], base))
    findings += scopes.findings(base, head, scope)
    if isinstance(change, Proof):
        if scope.role == "person" and head.is_open(change.node):
            findings.append(head.finding("scope", change.node, "This is a placeholder, and not a proof."))
        if not (findings or any(facts.findings for facts in head.facts)):
            head, retired = retiring.retire(lean, base, head)
            if retired and head.facts_of(change.node).findings:
                message = (
                    f"Nothing needs {', '.join(retired)} any more. Do not name a lemma that goes unused."
                )
                findings.append(head.finding("lemma-closeness", change.node, message))
    elif isinstance(change, Edits) and scope.role in ("refiner", "person"):
        # A person may take a proof back, and so may the final check, whatever this Lean says of it.
        withdrawn = repair.withdrawn(base, head) if scope.role == "person" else []
        head = repair.settle_proofs(lean, base, head, but=withdrawn)
    elif scope.role == "refiner":
        findings += repair.needless_downgrades(lean, base, head)
    findings += checks.findings(head)

    failures = [facts.failure for facts in head.facts if facts.failure]
    report = replace(
        Report.of(findings),
        reopens_review=scopes.reopens_review(base, head),
        failure=min(failures, key=lambda failure: failure == "cancelled", default=None),
        rechecked=tuple(lean.rechecked),
        seconds=time.monotonic() - started,
        retired=tuple(retired),
        downgraded=tuple(repair.downgraded(base, head)),
    )
    return Verdict(report, head)


def past_limits(blueprint: Blueprint) -> list[Finding]:
    if len(blueprint.items) > MAX_ITEMS:
        return [Finding("well-formedness", f"A blueprint has at most {MAX_ITEMS:,} nodes.")]
    long = [item for item in blueprint.items if len(item.text) > MAX_ITEM_LENGTH]
    return [Finding("well-formedness", TOO_LONG, item.name or None) for item in long[:1]]


def _refuse_outright(lean: Elaboration, blueprint: Blueprint, base: Checked) -> Verdict | None:
    """The verdict on a file whose items cannot be judged at all."""
    failure: Failure | None = None
    findings = past_limits(blueprint)
    if not findings and (not base.facts or blueprint.header != base.blueprint.header):
        try:
            findings = lean.header_findings(blueprint.header)
        except LeanFailure as error:
            failure, findings = error.kind, [Finding("compilation", f"Loading the imports failed. {error}")]
    if not findings:
        return None
    unchecked = (Facts("", "", Outline(placeholder=item.is_open), withheld=True) for item in blueprint.items)
    return Verdict(replace(Report.of(findings), failure=failure), Checked(blueprint, tuple(unchecked)))
