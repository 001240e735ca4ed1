"""What the gate says of a blueprint or of a change to one."""

from collections.abc import Iterable
from typing import Literal, Self, get_args

from msgspec import Struct

CheckId = Literal[
    "compilation",
    "well-formedness",
    "latex-env",
    "label-name",
    "unique-labels",
    "dependency-parity",
    "lemma-closeness",
    "soundness",
    "scope",
]
CHECK_IDS: tuple[CheckId, ...] = get_args(CheckId)

# Ways in which Lean can fail to answer. Each is a verdict of its own, and none is a pass.
Failure = Literal["timeout", "memory", "output", "crash", "cancelled"]


class Finding(Struct, frozen=True):
    """`line` counts in the whole file; `node_line` in the text of the node, or of the glue."""

    check: CheckId
    message: str
    node: str | None = None
    line: int = 1
    node_line: int = 1


class Check(Struct, frozen=True):
    id: CheckId
    ok: bool
    findings: tuple[Finding, ...]


class Report(Struct, frozen=True):
    """`rechecked` names the nodes that Lean elaborated for this verdict. The harness itself deletes the
    lemmas that are `retired`, and reopens the proofs that are `downgraded`."""

    ok: bool
    checks: tuple[Check, ...]
    reopens_review: bool = False
    failure: Failure | None = None
    rechecked: tuple[str, ...] = ()
    seconds: float = 0.0
    retired: tuple[str, ...] = ()
    downgraded: tuple[str, ...] = ()

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        ordered = sorted(dict.fromkeys(findings), key=lambda finding: finding.line)
        groups = {check: tuple(f for f in ordered if f.check == check) for check in CHECK_IDS}
        return cls(not ordered, tuple(Check(check, not found, found) for check, found in groups.items()))

    @property
    def findings(self) -> list[Finding]:
        return [finding for check in self.checks for finding in check.findings]

    @property
    def undecided(self) -> list[CheckId]:
        """Checks that found nothing, but only see Lean that compiles."""
        passed = {check.id for check in self.checks if check.ok}
        needing_lean: list[CheckId] = ["dependency-parity", "lemma-closeness", "soundness"]
        return [] if "compilation" in passed else [check for check in needing_lean if check in passed]

    def describe(self) -> str:
        """The findings as plain text, one paragraph each."""
        return "\n".join(
            f"[{finding.check}] {finding.node or 'file'}, line {finding.line}: {finding.message}"
            for finding in self.findings
        )
