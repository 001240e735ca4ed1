"""Filing, discussing and closing issues, and which nodes they block."""

from collections.abc import Collection, Sequence
from decimal import Decimal

from django.db.models import Max, Q
from django.utils import timezone

from agents import records
from marathon.database import refuse_unstorable, storable
from marathon.errors import Refused
from marathon.models import Attempt, Comment, Issue, Node, Outcome, PullRequest, Role, Run, Status
from marathon.record import attempts, staffing
from marathon.record.events import HARNESS, emit, steered

MAX_REOPENINGS = 4
MAX_REPAIR_FAILURES = 3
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
