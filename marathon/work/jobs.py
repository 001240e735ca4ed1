"""Doing a leased attempt, in the worker process that suits it."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from django.conf import settings
from django.db.models import F

from agents import probes, records
from agents.protocols import Stopped
from ci import explore
from ci.changes import Proof
from ci.errors import SetupError
from ci.facts import Checked
from ci.pool import Pool
from ci.process import interruptible
from ci.scope import Scope
from marathon import environments
from marathon.database import DATABASE_LOST, briefly
from marathon.models import Attempt, Outcome, PullRequest, Role
from marathon.record import attempts, issues, pulls, reviewing, revisions
from marathon.record.attempts import Lease
from marathon.record.ledger import Ledger
from marathon.record.transcripts import Transcript
from marathon.transport import calls
from marathon.transport.requests import Merge
from marathon.work import certifying, merging, outcomes
from marathon.work.workspace import Workspace

log = logging.getLogger(__name__)
T = TypeVar("T")

_EXPLICIT = ("pp.coercions.types", "pp.numericTypes", "pp.funBinderTypes", "pp.piBinderTypes")


def perform(lease: Lease) -> None:
    """Return once the attempt has ended, has gone back to a queue, or is no longer ours."""
    try:
        with interruptible(lease.stop.is_set):
            outcome = _guarded(lease)
        if lease.stop.is_set():
            outcome = records.Outcome("stopped", "")
        if outcome:
            outcomes.finish(lease, outcome)
    except Stopped:
        pass


def _guarded(lease: Lease) -> records.Outcome | None:
    try:
        return _do(lease)
    except (Stopped, *DATABASE_LOST):
        return records.Outcome("stopped", "")
    except (SetupError, calls.Failed) as error:
        return records.Outcome("failed", str(error))
    except Exception as error:
        log.exception("Attempt %s failed", lease.attempt)
        return records.Outcome(
            "failed", f"Marathon itself failed ({type(error).__name__}). See the worker's log."
        )


def _do(lease: Lease) -> records.Outcome | None:
    """None if the job has recorded its own end."""
    workspace = Workspace(lease)
    attempt = workspace.attempt
    if attempt.assignment:
        return _run_agent(workspace)
    started = time.monotonic()
    try:
        if attempt.is_at_gate:
            pull = briefly(attempt.pull_requests.get)(state=PullRequest.State.CHECKING)
            merging.merge(Merge(lease.run, lease.attempt, lease.fence, pull.pk))
            return None
        if attempt.role == Role.CERTIFIER:
            return certifying.certify(lease)
        assert attempt.node
        checked = briefly(revisions.current)(lease.run).checked
        job = _automate if attempt.role == Role.AUTOMATION else _probe
        return job(lease, environments.pool(lease.run), checked, attempt.node.name)
    finally:
        spent = F("lean_seconds") + (time.monotonic() - started)
        briefly(Attempt.objects.filter(pk=lease.attempt).update)(lean_seconds=spent)


def _run_agent(workspace: Workspace) -> records.Outcome:
    # The SDK takes a second to import, and only one kind of worker needs it.
    from agents.loop import run_attempt
    from agents.model import Endpoint

    lease, endpoint = workspace.lease, Endpoint(settings.ANTHROPIC_API_KEY, settings.ANTHROPIC_BASE_URL)
    return run_attempt(
        workspace.assignment, workspace, Transcript(lease), Ledger(lease), endpoint, lease.stop
    )


def _despite_crashes(pool: Pool, work: Callable[[], T]) -> T:
    """Lean may have been killed from outside, and then finding nothing says nothing of the node."""
    for _ in range(environments.CRASH_RETRIES):
        crashes, result = pool.crashes, work()
        if pool.crashes == crashes:
            break
    return result


def _automate(lease: Lease, pool: Pool, checked: Checked, name: str) -> records.Outcome | None:
    from agents import automation

    proof = _despite_crashes(pool, lambda: automation.prove(pool, checked, name, settings.AUTOMATION_SECONDS))
    # Even with a proof: a vacuous lemma has one, and is of no use to the Workers that cite it.
    issue = _refutation(pool, checked, name)
    if proof:
        _pass_to_gate(lease, proof, issue)
        return None
    if issue:
        return records.Outcome("issue", issue.title, issue=issue)
    return records.Outcome("failed", "Automation found no proof.")


def _refutation(pool: Pool, checked: Checked, name: str) -> records.Issue | None:
    # A target was probed before its approval, and a person may have overruled the result.
    if checked.item(name).kind != "lemma":
        return None
    flag = _despite_crashes(pool, lambda: probes.refute(pool, checked, name))
    if flag is None:
        return None
    if flag.id == "false":
        return records.Issue(f"{name} is false", flag.message, (name,), flag.evidence)
    return records.Issue(f"{name} is {flag.id}", probes.describe([flag]), (name,))


@briefly
def _pass_to_gate(lease: Lease, proof: Proof, issue: records.Issue | None) -> None:
    with attempts.holding(lease, hasten=bool(issue)) as (run, attempt):
        if issue:
            issues.file(run, issue, attempt)
        pulls.record(run, attempt, proof, Scope("worker", proof.node), f"Prove {proof.node} by automation")
        attempts.pass_to_gate(run, attempt)


def _probe(lease: Lease, pool: Pool, checked: Checked, name: str) -> None:
    flags = _despite_crashes(pool, lambda: probes.probe(pool, checked, name))
    options = "".join(f"set_option {option} true in\n" for option in _EXPLICIT)
    printed = explore.run(pool, checked, f"{options}#check {name}")
    explicit = "\n".join(message.text for message in printed.messages if message.severity != "error")

    @briefly
    def record() -> None:
        with attempts.holding(lease) as (run, attempt):
            reviewing.record_probes(run, attempt, flags, explicit)
            attempts.end(run, attempt, Outcome.PROBED, probes.describe(flags) or "No flags.")

    if not lease.stop.is_set():
        record()
