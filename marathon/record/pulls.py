"""Submitting a change: record it as a pull request, then wait for a gate worker's verdict."""

from collections.abc import Sequence

import msgspec
from django.db.models import Max

from agents.protocols import Stopped
from agents.records import Defect
from ci.changes import Change, Proof
from ci.report import Report
from ci.scope import Scope
from marathon.database import briefly, give_back, refuse_unstorable, storable
from marathon.errors import Refused
from marathon.models import Attempt, PullRequest, Role, Run, Status
from marathon.record import attempts
from marathon.record.attempts import Lease
from marathon.record.events import emit, steered
from marathon.record.staffing import PROCESS, gate_for
from marathon.transport import calls
from marathon.transport.requests import Check, Merge

_PERSON_WAITS_SECONDS = 600


def record(
    run: Run,
    attempt: Attempt,
    change: Change,
    scope: Scope,
    title: str,
    by: str = "",
    defects: Sequence[Defect] = (),
) -> PullRequest:
    """Open a pull request in a locked run."""
    node = attempts.set_activity(attempt, Status.GATE)
    if node is None and isinstance(change, Proof):
        node = run.nodes.filter(name=change.node).first()
    pull = PullRequest(
        run=run,
        number=(run.pull_requests.aggregate(last=Max("number"))["last"] or 0) + 1,
        title=title,
        author=by or str(attempt),
        role=scope.role,
        attempt=attempt,
        node=node,
        change=storable(change),
        scope=msgspec.to_builtins(scope),
        defects=msgspec.to_builtins(defects),
        base=run.revision,
    )
    emit(run, "pull.opened", pull.author, f"Opened {pull}: {pull.headline}", pull, node)
    return pull


def submit(
    lease: Lease, queue: str, change: Change, scope: Scope, title: str, defects: Sequence[Defect] = ()
) -> Report:
    """An agent's way to the gate. An attempt merges once: after that, it gets the same report again."""

    @briefly
    def open_once() -> PullRequest:
        with attempts.holding(lease, hasten=False) as (run, attempt):
            standing = (PullRequest.State.CHECKING, PullRequest.State.MERGED)
            earlier = attempt.pull_requests.filter(state__in=standing).first()
            return earlier or record(run, attempt, change, scope, title, defects=defects)

    request = Merge(lease.run, lease.attempt, lease.fence, open_once().pk)
    return calls.call(queue, request, Report, lease.stop)


def check_as_person(run: Run, change: Change) -> Report:
    refuse_unstorable(change)
    request = Check(run.pk, change, Scope("person"))
    return calls.ask(gate_for(run), request, Report, _PERSON_WAITS_SECONDS)


def submit_as_person(run: Run, change: Change, title: str, by: str) -> PullRequest:
    """The pull request once it is decided. If that takes very long it is returned still in the gate."""
    pull, _ = _submit_and_wait(run, change, Scope("person"), title, by)
    pull.refresh_from_db()
    return pull


def submit_as_worker(run: Run, proof: Proof, by: str) -> Report:
    """Hold a person's proof to a Worker's scope, and return once it is merged or rejected."""
    _, report = _submit_and_wait(run, proof, Scope("worker", proof.node), f"Prove {proof.node}", by)
    if report is None:
        raise Refused("The gate gave no verdict. Is a gate worker running?")
    return report


def _submit_and_wait(
    run: Run, change: Change, scope: Scope, title: str, by: str
) -> tuple[PullRequest, Report | None]:
    """If this process dies or gives up, the lease runs out and a gate worker finishes the attempt."""
    refuse_unstorable(change, title)
    queue = gate_for(run)
    with steered(run, hasten=False) as run:
        if not run.drafted:
            raise Refused("The run has no blueprint to change yet.")
        attempt = Attempt.objects.create(run=run, role=Role.PERSON, revision=run.revision, queue=queue)
        lease = attempts.grant(run, attempt, PROCESS, _PERSON_WAITS_SECONDS)
        pull = record(run, attempt, change, scope, title, by)
    give_back()
    request = Merge(run.pk, attempt.pk, lease.fence, pull.pk)
    try:
        return pull, calls.call(queue, request, Report, seconds=_PERSON_WAITS_SECONDS)
    except (calls.Failed, Stopped):
        return pull, None
