"""What comes before a person's approval: probes, the Target-Reviewer's verdict and the read-back."""

from collections.abc import Sequence

from agents import records
from agents.probes.flags import Flag
from marathon.database import storable
from marathon.models import Attempt, Issue, Review, Run
from marathon.record import approvals, issues

MAX_REVIEW_ROUNDS = 5


def _fingerprints(run: Run) -> dict[str, str]:
    return dict(run.nodes.filter(citation="").exclude(fingerprint="").values_list("name", "fingerprint"))


def is_reviewed(run: Run) -> bool:
    """Whether the Target-Reviewer passed the targets as they are now, or a person overruled it."""
    review = run.reviews.select_related("issue").order_by("pk").last()
    if review is None:
        return False
    if (issue := review.issue) and (issue.state == Issue.State.OPEN or issue.closed_by_id):
        return False
    return is_current(run, review)


def is_current(run: Run, review: Review) -> bool:
    return bool(review.fingerprints == _fingerprints(run))


def record_review(run: Run, attempt: Attempt, outcome: records.Outcome) -> None:
    """A Target-Reviewer is stopped when a target changes, so this one saw them as they are now."""
    issue = issues.file(run, outcome.issue, attempt) if outcome.issue else None
    Review.objects.create(
        run=run,
        attempt=attempt,
        revision=run.revision,
        fingerprints=_fingerprints(run),
        summary=storable(outcome.message),
        assessments=storable(outcome.assessments),
        issue=issue,
    )
    recent = list(run.reviews.order_by("-pk").values_list("issue", flat=True)[:MAX_REVIEW_ROUNDS])
    if issue and not issue.set_aside and len(recent) == MAX_REVIEW_ROUNDS and all(recent):
        issues.set_aside(
            run, issue, f"{MAX_REVIEW_ROUNDS} reviews in a row have found fault with the targets."
        )


def record_probes(run: Run, attempt: Attempt, flags: Sequence[Flag], explicit: str = "") -> None:
    _examined(run, attempt, flags=storable(flags), explicit=storable(explicit))


def record_read_back(run: Run, attempt: Attempt, text: str) -> None:
    _examined(run, attempt, read_back=storable(text))


def _examined(run: Run, attempt: Attempt, **found: object) -> None:
    assert attempt.node
    if examination := approvals.examinations(run).get(attempt.node.name):
        attempt.node.examinations.filter(pk=examination.pk).update(**found)
