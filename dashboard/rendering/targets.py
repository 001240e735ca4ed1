"""All that a person needs in order to vouch for a target or a cited result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F

from agents.probes.flags import Flag
from ci.item import Item
from dashboard.rendering.lean import Rewrite
from dashboard.rendering.nodes import Typeset, signature_of, typeset
from marathon.models import Approval, Examination, Issue, Node, Review, Run, Version
from marathon.record import approvals, revisions


@dataclass(frozen=True)
class Card:
    """A target that was removed has no text."""

    node: Node
    text: Typeset | None
    definitions: list[Typeset]
    examination: Examination | None
    assessment: dict[str, Any] | None
    approval: Approval | None
    changes: list[Rewrite]
    issues: list[Issue]

    @property
    def is_probed(self) -> bool:
        return self.examination is not None and self.examination.flags is not None

    @property
    def flags(self) -> list[Flag]:
        return sorted(self.examination.found if self.examination else [], key=lambda flag: not flag.grave)

    @property
    def raised(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.folded]

    @property
    def folded(self) -> list[Flag]:
        return [flag for flag in self.flags if flag.folded]

    @property
    def needs_reason(self) -> bool:
        return any(flag.grave for flag in self.flags)


def _at(versions: Sequence[Version], revision: int) -> Version | None:
    return next((each for each in versions if each.since <= revision < (each.until or revision + 1)), None)


def _said(versions: Sequence[Version], revision: int) -> str:
    """What a node stated at a revision, in prose and in Lean."""
    version = _at(versions, revision)
    return f"/-- {Item(version.text).statement} -/\n{signature_of(version)}" if version else ""


def _last_seen(run: Run) -> dict[int, int]:
    """By node, the revision of a person's last decision on it, or else of the last review to find fault."""
    seen = dict(run.reviews.exclude(issue__nodes=None).order_by("pk").values_list("issue__nodes", "revision"))
    decisions = run.events.filter(kind__in=approvals.DECISIONS).order_by("seq").values_list("node", "changes")
    return seen | {node: changes[f"run:{run.pk}"]["revision"] for node, changes in decisions}


def cards(run: Run, nodes: Sequence[Node], review: Review | None) -> list[Card]:
    """The same few queries, however many nodes there are."""
    checked = revisions.load(run.pk, run.revision)
    under = {node.name: checked.definitions_under(node.name) for node in nodes if node.current_id}
    history: dict[str, list[Version]] = {}
    for version in run.versions.filter(name__in={node.name for node in nodes}.union(*under.values())):
        history.setdefault(version.name, []).append(version)
    current = [shown for versions in history.values() if (shown := _at(versions, run.revision))]
    texts = {text.item.name: text for text in typeset(run, current)}
    examinations = approvals.examinations(run)
    approved = {each.node_id: each for each in run.approvals.filter(voided=None)}
    issues = run.issues.filter(state=Issue.State.OPEN, nodes__in=nodes).annotate(about=F("nodes"))
    assessments = {each["node"]: each for each in review.assessments} if review else {}
    seen = _last_seen(run)

    def card(node: Node) -> Card:
        text, names = texts.get(node.name), under.get(node.name, [])
        then = seen.get(node.pk, run.revision) if node.awaits_approval else run.revision
        rewrites = (
            Rewrite(name, _said(history[name], then), _said(history[name], run.revision))
            for name in (node.name, *names)
        )
        is_assessed = review and review.fingerprints.get(node.name) == node.fingerprint
        return Card(
            node=node,
            text=text if node.fingerprint else None,
            definitions=[texts[name] for name in names],
            examination=examinations.get(node.name),
            assessment=assessments.get(node.name) if is_assessed else None,
            approval=approved.get(node.pk),
            changes=[each for each in rewrites if each.before != each.after],
            issues=[issue for issue in issues if issue.about == node.pk],
        )

    return [card(node) for node in nodes]
