"""What was approved is what is proved: a person's consent, bound to a fingerprint."""

from collections.abc import Mapping, Sequence

from django.db.models import F
from django.utils import timezone

from agents import records
from marathon.database import refuse_unstorable
from marathon.errors import Refused
from marathon.models import Approval, Examination, Issue, Node, Outcome, Role, Run
from marathon.record import attempts, issues
from marathon.record.events import HARNESS, emit, steered

DECISIONS = ("target.approved", "target.sent_back")


def approve(run: Run, seen: Mapping[str, str], by: str, reason: str = "") -> None:
    """Approve targets or cited results, each with the fingerprint that the person was shown."""
    refuse_unstorable(dict(seen), reason)
    if not seen:
        raise Refused("Choose a target to approve.")
    with steered(run) as run:
        examined = examinations(run)
        for name, fingerprint in seen.items():
            node = _target(run, name)
            if node.fingerprint != fingerprint:
                raise Refused(f"{name} has changed since you read it. Read it again before approving.")
            if not node.awaits_approval:
                continue
            if examination := examined.get(name):
                if examination.flags is None:
                    raise Refused(f"Lean is still probing {name}. Approve it once you have seen the result.")
                if examination.grave and not reason.strip():
                    raise Refused(
                        f"{name} is flagged {examination.grave[0]}. Approving it needs a written reason."
                    )
            consent(run, node, by, reason.strip(), waived=False)


def send_back(run: Run, name: str, comment: str, by: str) -> Issue:
    refuse_unstorable(name, comment)
    if not comment.strip():
        raise Refused("Say what is wrong with the target, so that the Refiner can repair it.")
    with steered(run) as run:
        node = _target(run, name)
        node.awaits_approval = True
        run.waive_approval = False  # this person wants to see the repair
        emit(run, "target.sent_back", by, f"Sent {name} back", node, *void(node))
        # An issue that names a removed node would leave the Refiner nothing that it may edit.
        names = (name,) if node.current_id else ()
        return issues.file(run, records.Issue(f"{name} was sent back", comment, names), by=by)


def _target(run: Run, name: str) -> Node:
    node = run.nodes.filter(name=name).first()
    if node is None or not (node.fingerprint or node.awaits_approval):
        raise Refused(f"{name} is not a target of this run.")
    return node


def examinations(run: Run) -> dict[str, Examination]:
    """Of the targets and cited results as they are stated now, by name."""
    bound = run.nodes.exclude(fingerprint="")
    current = Examination.objects.filter(node__in=bound, fingerprint=F("node__fingerprint"))
    return {each.node.name: each for each in current.select_related("node")}


def consent(run: Run, node: Node, by: str, reason: str, *, waived: bool) -> None:
    node.awaits_approval = False
    approval = Approval(run=run, node=node, fingerprint=node.fingerprint, revision=run.revision)
    approval.author, approval.reason, approval.waived = by, reason, waived
    what = node.name if node.fingerprint else f"the removal of {node}"
    if node.citation:
        what += f" as cited from {node.citation}"
    summary = f"Waived the approval of {what}" if waived else f"Approved {what}"
    emit(run, "target.approved", by, summary, node, approval)
    needless = node.attempts.live().filter(role=Role.READER)
    if not run.nodes.filter(awaits_approval=True).exists():
        needless |= run.attempts.live().filter(role=Role.REVIEWER, started=None)
    for attempt in needless:
        attempts.end(run, attempt, Outcome.STOPPED, f"{node} was approved without waiting for it.", by)


def inherit(run: Run, parent: Run) -> None:
    """Carry over the approvals of what is unchanged. A waiver holds only for its own run."""
    for node in run.nodes.filter(awaits_approval=True):
        earlier = parent.approvals.filter(node__name=node.name, fingerprint=node.fingerprint)
        approval = earlier.order_by("pk").last()
        if approval and not (approval.withdrawn or approval.waived):
            approval.pk, approval.voided = None, None
            approval.run, approval.node, approval.revision = run, node, run.revision
            node.awaits_approval = False
            emit(
                run,
                "target.approved",
                HARNESS,
                f"Kept {approval.author}'s approval of {node}",
                node,
                approval,
            )


def reopen_review(run: Run, changed: Sequence[Node]) -> None:
    """These nodes became targets or cited results, ceased to be targets, or mean something else now."""
    for node in changed:
        voided = void(node)
        # Until a person has had a say, dropping a target is part of drafting.
        node.awaits_approval = bool(node.fingerprint) or run.events.filter(kind__in=DECISIONS).exists()
        summary = f"{node} changed, which voids its approval" if voided else f"{node} is up for review"
        emit(run, "target.changed", HARNESS, summary, node, *voided)
        if node.fingerprint:
            node.examinations.get_or_create(fingerprint=node.fingerprint, defaults={"revision": run.revision})
        outdated = node.attempts.live().filter(role__in=(Role.PROBER, Role.READER))
        if not node.citation:
            outdated |= run.attempts.live().filter(role=Role.REVIEWER)
        for attempt in outdated:
            attempts.end(run, attempt, Outcome.STOPPED, f"{node} has changed.", HARNESS)


def void(node: Node) -> list[Approval]:
    """The node's standing approvals, voided but not yet saved."""
    standing = list(node.approvals.filter(voided=None))
    for approval in standing:
        approval.voided = timezone.now()
        approval.withdrawn = approval.fingerprint == node.fingerprint
    return standing
