"""Filing, discussing and closing issues, and which nodes they block."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from django.db.models import Max, Q
from django.utils import timezone

from agents import records
from marathon.database import refuse_unstorable, storable
from marathon.errors import Refused
from marathon.models import Attempt, Comment, Issue, Node, Outcome, PullRequest, Role, Run, Status
from marathon.record import attempts
from marathon.record.events import HARNESS, emit, steered

MAX_REOPENINGS = 4
MAX_WORKER_FAILURES = 3
# Spend with no progress: this many attempts in a row have proved nothing, at this share of the cap.
FRUITLESS_ATTEMPTS, FRUITLESS_SHARE = 6, Decimal("0.2")


def open_issue(run: Run, title: str, body: str, names: Collection[str], by: str) -> Issue:
    refuse_unstorable(title, body, tuple(names))
    if not title.strip():
        raise Refused("An issue needs a title.")
    with steered(run) as run:
        if not run.drafted:
            raise Refused("The run has no blueprint to file an issue on yet.")
        found = run.versions.filter(Q(name__in=names) | Q(label__in=names), until=None).exclude(name="")
        known = dict(found.values_list("name", "label"))
        if unknown := sorted(set(names) - {*known, *known.values()}):
            raise Refused(f"The blueprint has no node named {', '.join(unknown)}.")
        return file(run, records.Issue(title.strip(), body, tuple(known)), by=by)


def comment(issue: Issue, text: str, by: str) -> Comment:
    refuse_unstorable(text)
    if not text.strip():
        raise Refused("The comment is empty.")
    with steered(issue.run) as run:
        issue = run.issues.get(pk=issue.pk)
        emit(run, "issue.commented", by, f"Commented on {issue}", issue)
        return issue.comments.create(author=by, text=text)


def close_issue(issue: Issue, by: str, resolution: str = "") -> None:
    refuse_unstorable(resolution)
    with steered(issue.run) as run:
        close(run, _still_open(run, issue), by, resolution)


def hand_back(issue: Issue, by: str) -> None:
    """Let the Refiner try again an issue that was set aside."""
    with steered(issue.run) as run:
        issue = _still_open(run, issue)
        issue.set_aside, issue.failures = "", 0
        run.progressed = timezone.now()
        emit(run, "issue.handed_back", by, f"Handed {issue} back to the Refiner", issue)


def _still_open(run: Run, issue: Issue) -> Issue:
    issue = run.issues.get(pk=issue.pk)
    if issue.state != Issue.State.OPEN:
        raise Refused(f"Issue {issue.number} is closed.")
    return issue


def file(run: Run, report: records.Issue, attempt: Attempt | None = None, by: str = "") -> Issue:
    """File an issue in a locked run, for an attempt or for a person."""
    nodes = list(run.nodes.filter(name__in=report.nodes))
    issue = Issue(
        run=run,
        number=(run.issues.aggregate(last=Max("number"))["last"] or 0) + 1,
        title=storable(report.title),
        body=storable(report.body),
        disproof=storable(report.disproof),
        author=by or str(attempt),
        role=attempt.role if attempt else Role.PERSON,
        attempt=attempt,
    )
    emit(run, "issue.filed", issue.author, f"Filed {issue}: {issue.title}", issue, *nodes)
    issue.nodes.set(nodes)
    if attempt and (why := _stall(run, nodes)):
        set_aside(run, issue, why)
    update_blocked(run)
    return issue


def _stall(run: Run, nodes: Sequence[Node]) -> str:
    """Why one more repair of these nodes should not be paid for without asking a person."""
    for node in nodes:
        if node.reopened >= MAX_REOPENINGS:
            return f"{node} has been reopened {node.reopened} times, and is not converging."
    since = run.attempts.filter(role__in=(Role.WORKER, Role.REFINER), ended__gt=run.progressed)
    costs = list(since.values_list("cost", flat=True))
    if len(costs) >= FRUITLESS_ATTEMPTS and sum(costs) > FRUITLESS_SHARE * run.budget:
        return f"{len(costs)} attempts have cost ${sum(costs):.2f} since a node was last proved."
    return ""


def worker_failed(run: Run, attempt: Attempt) -> None:
    """A node that has used up its attempts goes to the Refiner, with their notes."""
    node = attempt.node
    if node is None or node.progress != Status.OPEN or node.failures < MAX_WORKER_FAILURES:
        return
    failed = node.attempts.filter(role=Role.WORKER, outcome=Outcome.FAILED).order_by("-pk")[: node.failures]
    notes = [f"{each}: {each.message} {each.notebook.get('note', '')}".strip() for each in failed][::-1]
    title = f"{node.failures} Workers failed to prove {node}"
    file(run, records.Issue(title, "\n\n".join(notes), (node.name,)), attempt, by=HARNESS)


def set_aside(run: Run, issue: Issue, why: str) -> None:
    issue.set_aside = why
    emit(run, "issue.set_aside", HARNESS, f"Set {issue} aside for a person: {why}", issue)


def close(run: Run, issue: Issue, by: str, resolution: str, pull: PullRequest | None = None) -> None:
    issue.state, issue.closed, issue.closed_by = Issue.State.CLOSED, timezone.now(), pull
    issue.resolution, issue.set_aside = resolution, ""
    nodes = list(issue.nodes.present())
    for node in nodes:
        node.failures = 0
    emit(run, "issue.closed", by, f"Closed {issue}", issue, *nodes)
    for repair in issue.repairs.live():
        if (
            not (pull and pull.attempt_id == repair.pk)
            and not repair.issues.filter(state=Issue.State.OPEN).exists()
        ):
            attempts.end(run, repair, Outcome.STOPPED, "Its issues were closed.", HARNESS)
    update_blocked(run)


def update_blocked(run: Run) -> None:
    named = list(
        run.issues.filter(state=Issue.State.OPEN, nodes__isnull=False).values_list("nodes__name", flat=True)
    )
    children = run.versions.filter(until=None, parents__overlap=named).values_list("name", flat=True)
    due = {*named, *children}
    nodes = run.nodes.filter(Q(name__in=due, progress=Status.OPEN) | Q(blocked=True))
    if changed := [node for node in nodes if node.blocked != (node.name in due)]:
        for node in changed:
            node.blocked = not node.blocked
        blocked = sum(node.blocked for node in changed)
        emit(run, "node.blocked", HARNESS, f"Blocked {blocked}, freed {len(changed) - blocked}", *changed)
        # A Worker that is running stops at the end of its turn: see `ledger`.
        for attempt in run.attempts.live().filter(
            role=Role.WORKER, state=Attempt.State.QUEUED, node__blocked=True
        ):
            attempts.suspend(run, attempt)
