"""Moving a run to its next revision, and what follows for nodes, approvals and attempts."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from ci.facts import Checked
from marathon.models import Attempt, Node, Outcome, PullRequest, Run, Status
from marathon.models.attempts import PROVING_ROLES
from marathon.record import approvals, attempts, differences, issues, revisions
from marathon.record.differences import Difference
from marathon.record.events import HARNESS, emit
from marathon.record.revisions import Snapshot


@dataclass(frozen=True)
class Step:
    """All that needs the whole blueprint, worked out before the run is locked."""

    base: Checked
    difference: Difference
    touched: set[str]
    restated: set[str]
    fingerprints: dict[str, str]


def plan(base: Snapshot, head: Checked, *, may_restate: bool) -> Step:
    old, new = base.checked.blueprint.nodes, head.blueprint.nodes
    difference = differences.difference(base, head)
    written = {head.blueprint.items[index].name for index in difference.written} - {""}
    touched = written | (old.keys() - new.keys()) | (head.verified ^ base.checked.verified)
    restated: set[str] = set()
    fingerprints = {}
    if may_restate:
        for name in new:
            meaning = head.meaning(name)
            if name in old and (
                meaning.shape != base.checked.meaning(name).shape or not restated.isdisjoint(meaning.rests_on)
            ):
                restated.add(name)
        touched.update(user for name in restated for user in head.users(name))
        fingerprints = dict.fromkeys(base.checked.blueprint.targets, "")
        fingerprints |= {name: head.fingerprint(name) for name in head.blueprint.targets}
    return Step(base.checked, difference, touched | restated | fingerprints.keys(), restated, fingerprints)


def advance(run: Run, step: Step, pull: PullRequest | None, summary: str) -> None:
    """Write the revision. `pull` is None for one that is inherited from another run."""
    snapshot = step.difference.head
    head = snapshot.checked
    versions = {version.name: version for version in differences.write(run, step.difference)}
    run.revision = snapshot.revision
    if pull and pull.role == "worker":
        run.progressed = timezone.now()

    nodes = {node.name: node for node in run.nodes.filter(name__in=step.touched)}
    depth = nodes[pull.node.name].depth + 1 if pull and pull.node and pull.role == "sketch" else 0
    retargeted, uncited = [], []
    for name in sorted(step.touched):
        node = nodes.get(name) or nodes.setdefault(name, Node(run=run, name=name, depth=depth))
        was, node.progress = node.progress, _progress(head, name)
        _count(run, was, -1)
        _count(run, node.progress, 1)
        if name in versions or node.progress == Status.RETIRED:
            node.current = versions.get(name)
        if node.progress == Status.OPEN and _is_new_goal(step, name):
            node.automation_tried, node.failures = False, 0
        if was in (Status.PROVED, Status.VERIFIED) and node.progress == Status.OPEN:
            node.reopened += 1
        fingerprint = step.fingerprints.get(name, node.fingerprint)
        if node.citation and (node.progress != Status.OPEN or name in step.fingerprints):
            # It has a proof after all, is no longer needed, or has become a target.
            node.citation = node.citation_reason = node.fingerprint = ""
            node.awaits_approval = False
            fingerprint = step.fingerprints.get(name, "")
            uncited += approvals.void(node)
        elif node.citation and name in step.restated:
            fingerprint = head.fingerprint(name)
        if fingerprint != node.fingerprint:
            node.fingerprint = fingerprint
            retargeted.append(node)
    counts = {"total": run.total, "proved": run.proved, "verified": run.verified}
    run.revisions.create(number=run.revision, pull_request=pull, header=head.blueprint.header, **counts)
    kind, actor = ("pull.merged", pull.author) if pull else ("run.inherited", run.author)
    emit(run, kind, actor, summary, pull, *nodes.values(), *uncited)

    approvals.reopen_review(run, retargeted)
    _stop_pointless_attempts(run, step, pull)
    if run.issues.filter(state="open").exists():
        issues.update_blocked(run)
    transaction.on_commit(lambda: revisions.remember(run.pk, snapshot))


def _progress(head: Checked, name: str) -> Status:
    if name not in head.blueprint.nodes:
        return Status.RETIRED
    if not head.item(name).is_proof_node:
        return Status.DEFINITION
    if head.is_open(name):
        return Status.OPEN
    return Status.VERIFIED if name in head.verified else Status.PROVED


def _count(run: Run, progress: str, sign: int) -> None:
    run.total += sign * (progress in (Status.OPEN, Status.PROVED, Status.VERIFIED))
    run.proved += sign * (progress in (Status.PROVED, Status.VERIFIED))
    run.verified += sign * (progress == Status.VERIFIED)


def _is_new_goal(step: Step, name: str) -> bool:
    """Whether an open node is worth trying afresh: it is new or was proved, or it or its parents changed."""
    base, head = step.base, step.difference.head.checked
    if name not in base.blueprint.nodes or not base.is_open(name) or base.uses(name) != head.uses(name):
        return True
    return not step.restated.isdisjoint((name, *head.uses(name)))


def _stop_pointless_attempts(run: Run, step: Step, pull: PullRequest | None) -> None:
    head = step.difference.head.checked
    live = run.attempts.live().filter(role__in=PROVING_ROLES).select_related("node")
    for attempt in live.filter(node__name__in=step.touched):
        assert attempt.node
        name = attempt.node.name
        if pull and pull.attempt_id == attempt.pk:
            continue
        if name not in step.base.blueprint.nodes or not step.base.is_open(name):
            continue  # it has merged its proof, and is about to say so
        if name not in head.blueprint.nodes:
            why = "was retired"
        elif not head.is_open(name):
            why = "was proved meanwhile"
        elif name in step.restated:
            why = "was restated, or a definition under it was"
        elif not step.restated.isdisjoint(step.base.uses(name)):
            why = "rests on a lemma that was restated"
        elif attempt.state == Attempt.State.SUSPENDED and head.uses(name) != step.base.uses(name):
            why = "was given other parents"
        else:
            continue
        attempts.end(run, attempt, Outcome.STOPPED, f"{name} {why}.", HARNESS)
