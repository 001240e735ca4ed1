"""Cited results: open lemmas that are assumed from the literature.

Anyone may propose one. It then awaits approval like a target, and only `approvals.approve` accepts it.
"""

from django.db.models import Q, Subquery

from marathon.database import refuse_unstorable, storable
from marathon.errors import Refused
from marathon.models import Issue, Node, Outcome, Run, Status
from marathon.record import approvals, attempts, revisions
from marathon.record.events import emit, steered


def propose(node: Node, reference: str, reason: str, by: str) -> None:
    refuse_unstorable(reference, reason)
    if not reference.strip():
        raise Refused("A cited result needs a reference: the author, the work and the result's number in it.")
    with steered(node.run) as run:
        put_to_person(run, node.name, reference.strip(), reason, by)


def put_to_person(run: Run, name: str, reference: str, reason: str, by: str, proposer: int = 0) -> None:
    node = run.nodes.filter(name=name, progress=Status.OPEN, current__kind="lemma").first()
    if node is None:
        raise Refused(f"{name} is not an open lemma, and nothing else can be a cited result.")
    if node.citation:
        raise Refused(f"{name} is already cited, or proposed as cited, from {node.citation}.")
    if node.issues.filter(state=Issue.State.OPEN).exclude(disproof="").exists():
        raise Refused(f"Lean has checked a disproof of {name}, so it cannot be assumed.")
    for attempt in node.attempts.live().exclude(pk=proposer):
        attempts.end(run, attempt, Outcome.STOPPED, f"{name} was proposed as a cited result.", by)
    node.refresh_from_db()
    node.citation, node.citation_reason = storable(reference), storable(reason)
    node.fingerprint, node.awaits_approval = revisions.load(run.pk, run.revision).fingerprint(name), True
    emit(run, "citation.proposed", by, f"Proposed to cite {name} from {node.citation}", node)
    approvals.reopen_review(run, [node])


def withdraw(node: Node, by: str) -> None:
    """Decline a proposal or take an acceptance back. The lemma returns to the queue."""
    with steered(node.run, reopens=True) as run:
        node = run.nodes.get(pk=node.pk)
        if not node.citation:
            raise Refused(f"{node} is not a cited result.")
        # Without this the next Worker would propose the same again.
        run.hints.create(node=node, author=by, text=f"Citing {node.citation} was declined. Prove this lemma.")
        voided = approvals.void(node)
        node.citation = node.citation_reason = node.fingerprint = ""
        node.awaits_approval, node.failures = False, 0
        emit(run, "citation.withdrawn", by, f"Withdrew the citation of {node}", node, *voided)
        for attempt in node.attempts.live():
            attempts.end(run, attempt, Outcome.STOPPED, "The citation was withdrawn.", by)


def assumed(run: Run) -> dict[str, str]:
    """The reference of each accepted cited result, by name."""
    return dict(run.nodes.exclude(fingerprint="").filter(status=Status.CITED).values_list("name", "citation"))


def assumed_at(run: Run, revision: int) -> set[str]:
    """The results that stood accepted as cited when a revision gave way to the next."""
    following = run.revisions.filter(number=revision + 1).values("created")
    standing = Q(voided=None) | Q(voided__gt=Subquery(following))
    lemmas = run.versions.at(revision).filter(kind="lemma", is_open=True).values("name")
    accepted = run.approvals.filter(standing, revision__lte=revision, node__name__in=lemmas)
    return set(accepted.exclude(fingerprint="").values_list("node__name", flat=True))
