"""Recording how an attempt ended, and what follows from it."""

from agents import records
from agents.probes.flags import Flag
from marathon.control import standing
from marathon.database import briefly, storable
from marathon.errors import Refused
from marathon.models import Attempt, Need, Outcome, PullRequest, Role, Run, State
from marathon.record import attempts, citations, issues, resolving, reviewing
from marathon.record.attempts import Lease
from marathon.record.events import emit


@briefly
def finish(lease: Lease, outcome: records.Outcome) -> None:
    """Raises `Stopped` if the lease is lost."""
    with attempts.holding(lease) as (run, attempt):
        if attempt.pull_requests.filter(state=PullRequest.State.MERGED).exists():
            attempts.end(run, attempt, Outcome.MERGED, outcome.message)
            return
        match attempt.role, outcome.kind:
            case _, "stopped":
                attempts.requeue(run, attempt, "its process is stopping")
            case _, "capped":
                why = (
                    f"The cap of ${run.budget:.2f} leaves no room for the next model call. Raise it to go on."
                )
                _hold(run, attempt, Need.BUDGET, why)
            case _, "blocked":
                _hold(run, attempt, Need.KEY, outcome.message)
            case Role.REVIEWER, "clean" | "issue":
                attempts.end(run, attempt, Outcome(outcome.kind), outcome.message)
                reviewing.record_review(run, attempt, outcome)
            case Role.READER, "read_back":
                attempts.end(run, attempt, Outcome.READ_BACK, outcome.message)
                reviewing.record_read_back(run, attempt, outcome.message)
            case Role.WORKER | Role.AUTOMATION, "issue" if outcome.issue:
                attempts.end(run, attempt, Outcome.ISSUE, outcome.message)
                issues.file(run, outcome.issue, attempt)
            case Role.WORKER | Role.REFINER, "citation" if outcome.citation:
                _cite(run, attempt, outcome.citation, outcome.message)
            case _:
                _fail(run, attempt, outcome.message)


def _hold(run: Run, attempt: Attempt, need: Need, why: str) -> None:
    if not run.hold:
        run.hold, run.hold_reason = need, storable(why)
        emit(run, "run.held", str(attempt), run.hold_reason)
    attempts.requeue(
        run, attempt, "the cap is reached" if need == Need.BUDGET else "the model cannot be called"
    )


def _cite(run: Run, attempt: Attempt, citation: records.Citation, message: str) -> None:
    try:
        citations.put_to_person(
            run, citation.node, citation.reference, citation.reason, str(attempt), attempt.pk
        )
    except Refused as refusal:
        _fail(run, attempt, str(refusal))
    else:
        attempts.end(run, attempt, Outcome.CITATION, message)
        resolving.close_cited(run, attempt, citation.node)


def _fail(run: Run, attempt: Attempt, message: str) -> None:
    attempts.end(run, attempt, Outcome.FAILED, message)
    match attempt.role:
        case Role.WORKER:
            issues.worker_failed(run, attempt)
        case Role.REFINER:
            resolving.repair_failed(run, attempt)
        case Role.READER:
            reviewing.record_read_back(run, attempt, "")
        case Role.PROBER:
            reviewing.record_probes(run, attempt, [Flag("unprobed", message)])
        case Role.IMPORTER:
            standing.end(run, State.FAILED, attempt.message)
