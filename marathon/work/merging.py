"""The merge, in a gate worker: ask the gate first, then compare and swap the revision."""

import threading
from collections import defaultdict
from collections.abc import Sequence

import msgspec
from cachetools import LRUCache
from django.utils import timezone

from agents.protocols import Stopped
from agents.records import Defect, Notebook
from ci import gate
from ci.changes import Change
from ci.facts import Checked, Facts
from ci.gate import Verdict
from ci.report import Finding, Report
from ci.scope import Scope
from marathon import environments
from marathon.control import standing
from marathon.database import briefly, storable
from marathon.models import Attempt, Outcome, PullRequest, Role, Run, State, Status
from marathon.record import advancing, attempts, issues, resolving, revisions
from marathon.record.attempts import Lease
from marathon.record.events import emit, locked
from marathon.transport.requests import Check, Merge

# What Lean said of the latest draft at each goal, so that the next check or the submission repeats nothing.
_drafts: LRUCache[tuple[int, str | None], Sequence[Facts]] = LRUCache(256)
_drafts_lock = threading.Lock()
# One merge of a run at a time in this process, or a slow one would lose every race to quick ones.
_turns: defaultdict[int, threading.Lock] = defaultdict(threading.Lock)


def check(request: Check) -> Report:
    base = briefly(revisions.current)(request.run).checked
    with _drafts_lock:
        known = _drafts.get((request.run, request.scope.node), ())
    verdict = _judge(request.run, base, request.change, request.scope, known)
    old = {facts.key for facts in base.facts}
    with _drafts_lock:
        _drafts[request.run, request.scope.node] = [f for f in verdict.head.facts if f.key not in old]
    return verdict.report


def merge(request: Merge) -> Report:
    """Raises `Stopped` if the pull request was withdrawn. A second delivery returns the first's report."""
    pull = _fetch(request.pull)
    if pull.state != PullRequest.State.CHECKING:
        return _report(pull)
    change: Change = msgspec.convert(pull.change, Change)
    scope = msgspec.convert(pull.scope, Scope)
    with _drafts_lock:
        known = _drafts.pop((request.run, scope.node), ())
    base = briefly(revisions.snapshot)(request.run, pull.run.revision)
    verdict = _judge(request.run, base.checked, change, scope, known)
    with _turns[request.run]:
        latest = revisions.newest_known(request.run, base)
        while True:
            if verdict.report.ok and latest.revision != base.revision:
                base = latest
                verdict = _judge(request.run, base.checked, change, scope, verdict.head.facts)
            step = None
            if verdict.report.ok:
                step = advancing.plan(base, verdict.head, may_restate=scope.role not in ("worker", "sketch"))
            if report := _decide(request, base.revision, verdict, step):
                return report
            latest = briefly(revisions.current)(request.run)


@briefly
def _fetch(pull: int) -> PullRequest:
    return PullRequest.objects.select_related("run").get(pk=pull)


def _report(pull: PullRequest) -> Report:
    if pull.report is None:
        raise Stopped("The pull request was withdrawn.")
    return msgspec.convert(pull.report, Report)


def _judge(run_id: int, base: Checked, change: Change, scope: Scope, known: Sequence[Facts]) -> Verdict:
    pool = environments.pool(run_id)
    for _ in range(environments.CRASH_RETRIES):
        # Lean may have been killed from outside, which says nothing of the change.
        verdict = gate.submit(pool, base, change, scope, known=known)
        if verdict.report.failure != "crash":
            break
    if verdict.report.failure == "cancelled":
        raise Stopped("The check was cancelled.")
    if verdict.report.ok and not verdict.head.blueprint.targets:
        finding = Finding("scope", "The blueprint has no target. State each target as a `theorem` node.")
        return msgspec.structs.replace(verdict, report=Report.of([finding]))
    return verdict


@briefly
def _decide(request: Merge, base: int, verdict: Verdict, step: advancing.Step | None) -> Report | None:
    """Record the verdict. None if it passed on a revision that is no longer the current one."""
    with locked(request.run) as run:
        pull = PullRequest.objects.select_related("node").get(pk=request.pull)
        if pull.state != PullRequest.State.CHECKING:
            return _report(pull)
        attempt = attempts.held(Lease(request.run, request.attempt, request.fence))
        if step and run.revision != base:
            return None
        report = verdict.report
        if step and attempt.role == Role.REFINER and (findings := _overwritten(run, attempt, step)):
            report, step = Report.of(findings), None
        pull.base, pull.decided, pull.report = base, timezone.now(), storable(report)
        if step:
            _record_merge(run, attempt, pull, verdict, step)
        else:
            _record_rejection(run, attempt, pull, report)
        return report


def _overwritten(run: Run, attempt: Attempt, step: advancing.Step) -> list[Finding]:
    """Nodes that a person or another Refiner has edited unseen. The Refiner is told once, and may insist."""
    last = attempt.pull_requests.filter(state=PullRequest.State.REJECTED).order_by("number").last()
    others = run.revisions.filter(
        number__gt=last.base if last else attempt.revision, pull_request__role__in=("refiner", "person")
    )
    edited = run.versions.filter(
        until=None, position__in=step.difference.ended, since__in=others.values("number")
    )
    message = "Someone has changed this node since you read it. Read it again, and keep what they did."
    return [
        Finding("scope", message, name) for name in edited.exclude(name="").values_list("name", flat=True)
    ]


def _record_rejection(run: Run, attempt: Attempt, pull: PullRequest, report: Report) -> None:
    pull.state = PullRequest.State.REJECTED
    summary = f"The gate rejected {pull}: " + ", ".join(check.id for check in report.checks if not check.ok)
    emit(run, "pull.rejected", pull.author, summary, pull, attempts.set_activity(attempt, Status.WORKING))
    if attempt.is_at_gate:
        attempts.end(run, attempt, Outcome.FAILED, summary)
    if attempt.role == Role.IMPORTER:
        standing.end(
            run, State.FAILED, storable(f"The blueprint does not pass the gate.\n{report.describe()}")
        )


def _record_merge(
    run: Run, attempt: Attempt, pull: PullRequest, verdict: Verdict, step: advancing.Step
) -> None:
    pull.state = PullRequest.State.MERGED
    pull.retired, pull.downgraded = list(verdict.report.retired), list(verdict.report.downgraded)
    summary = f"Merged {pull}: {pull.headline}"
    for verb, names in (("retired", pull.retired), ("reopened", pull.downgraded)):
        if names:
            summary += f"; {verb} {', '.join(names)}"
    if attempt.role in (Role.BLUEPRINTER, Role.IMPORTER):
        run.drafted = True
    advancing.advance(run, step, pull, summary)
    for doubt in msgspec.convert(attempt.notebook, Notebook).doubts:
        issues.file(run, doubt, attempt)
    if attempt.role == Role.REFINER:
        resolving.close_repaired(run, attempt, pull, msgspec.convert(pull.defects, list[Defect]))
    if attempt.role == Role.PERSON:
        resolving.close_restated(run, pull, step.restated)
    if pull.retired:
        resolving.close_moot(run, pull)
    if attempt.is_at_gate:
        attempts.end(run, attempt, Outcome.MERGED, summary)
