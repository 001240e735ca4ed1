"""Which issues a merge or a Refiner's attempt settles, and which it leaves open."""

from collections.abc import Collection, Sequence

from agents import records
from marathon.models import Attempt, Issue, PullRequest, Role, Run
from marathon.record import staffing
from marathon.record.events import HARNESS, emit
from marathon.record.issues import close, set_aside

MAX_REPAIR_FAILURES = 3


def repair_failed(run: Run, attempt: Attempt) -> None:
    for issue in attempt.issues.filter(state=Issue.State.OPEN):
        issue.failures += 1
        issue.save(update_fields=["failures"])
        if issue.failures >= MAX_REPAIR_FAILURES:
            set_aside(
                run, issue, f"{issue.failures} Refiners failed to repair it. The last: {attempt.message}"
            )


def close_repaired(run: Run, attempt: Attempt, pull: PullRequest, defects: Sequence[records.Defect]) -> None:
    """Close the issues that a Refiner's merge diagnosed."""
    diagnoses = {defect.issue: defect for defect in defects}
    repaired = list(attempt.issues.filter(state=Issue.State.OPEN, number__in=diagnoses))
    nodes = list(run.nodes.present().filter(issues__in=repaired).distinct())
    for node in nodes:
        node.reopened += node.name not in pull.downgraded
    if nodes:
        emit(run, "node.repaired", pull.author, f"Repaired {', '.join(map(str, nodes))}", *nodes)
    for issue in repaired:
        defect = diagnoses[issue.number]
        issue.defect, issue.location, issue.correction = defect.kind, defect.location, defect.correction
        close(run, issue, pull.author, defect.explanation, pull)
    repair_failed(run, attempt)


def close_cited(run: Run, attempt: Attempt, name: str) -> None:
    """A Refiner has answered the issues on this lemma by proposing to cite it."""
    for issue in attempt.issues.filter(state=Issue.State.OPEN, nodes__name=name):
        close(run, issue, str(attempt), f"{name} was proposed as a cited result.")


def close_restated(run: Run, pull: PullRequest, restated: Collection[str]) -> None:
    """A person has rewritten all that an agent complained of. If it is still wrong, another will."""
    about = run.issues.filter(state=Issue.State.OPEN, nodes__name__in=restated).exclude(role=Role.PERSON)
    for issue in about.distinct():
        if not issue.nodes.present().exclude(name__in=restated).exists():
            close(run, issue, pull.author, "A person has restated its nodes.", pull)


def close_moot(run: Run, pull: PullRequest) -> None:
    """Close the issues whose nodes have all been retired."""
    for issue in run.issues.filter(state=Issue.State.OPEN, nodes__name__in=pull.retired).distinct():
        if issue.nodes.present().exists():
            continue
        if issue.disproof and run.source.name and staffing.now().can_fill(run, Role.REFINER):
            _ask_for_diagnosis(run, issue, pull)
        else:
            close(run, issue, HARNESS, "Nothing needs its nodes any more.", pull)


def _ask_for_diagnosis(run: Run, issue: Issue, pull: PullRequest) -> None:
    """The proof goes round a false lemma, but if the source claims it, the source's author must be told."""
    retired = run.versions.filter(until=run.revision, name__in=issue.nodes.values("name"))
    text = (
        f"The proof in {pull} does without this, so it was retired and the blueprint needs no edit. "
        "What is left is to say whether the source makes the false claim (a source gap) or not (drift)."
    )
    emit(run, "issue.commented", HARNESS, f"Commented on {issue}", issue)
    issue.comments.create(author=HARNESS, text="\n\n".join([text, *(each.text for each in retired)]))
