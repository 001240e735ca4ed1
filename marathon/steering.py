"""What an operator does to a run as it goes. Each action is an event with its author."""

from collections.abc import Mapping
from decimal import Decimal

import msgspec
from django.utils import timezone

from agents.records import Assignment, RoleSettings
from marathon import choices
from marathon.control import standing
from marathon.database import refuse_unstorable
from marathon.errors import Refused
from marathon.models import Attempt, Issue, Need, Node, Outcome, Role, Run, State, Status
from marathon.models.attempts import PROVING_ROLES
from marathon.record import attempts, issues, ledger
from marathon.record.events import HARNESS, emit, locked, steered
from marathon.transport import delivery

MAX_PRIORITY = 1000


def pause(run: Run, by: str) -> None:
    """Attempts go back to their queues, and will go on from their transcripts."""
    with steered(run) as run:
        if run.paused:
            return
        run.paused, run.state, run.needs, run.waiting_for = True, State.PAUSED, Need.RESUME, standing.PAUSED
        emit(run, "run.paused", by, "Paused the run")
        for attempt in run.attempts.live().filter(state=Attempt.State.RUNNING).exclude(role=Role.PERSON):
            attempts.requeue(run, attempt, "the run is paused")
        run.stuck = True


def resume(run: Run, by: str) -> None:
    """Also try again whatever had been given up: a key, a cap, a role or an attempt that kept failing."""
    with steered(run) as run:
        run.attempts.live().update(lapses=0)
        run.paused, run.hold, run.hold_reason, run.resumed = False, "", "", timezone.now()
        emit(run, "run.resumed", by, "Resumed the run")
        standing.released(run)


def try_key_again(run: Run) -> None:
    with locked(run.pk) as run:
        if run.hold == Need.KEY:
            run.hold = run.hold_reason = ""
            emit(run, "run.resumed", HARNESS, "Trying the model again")


def look_again(run: Run) -> None:
    """Forget that the run was stuck, and ask for a tick: there may be a key now, or another worker."""
    try_key_again(run)
    with locked(run.pk) as run:
        Run.objects.filter(pk=run.pk).update(stuck=False)
    delivery.hasten(run.pk)


def cancel(run: Run, by: str) -> None:
    with steered(run) as run:
        standing.end(run, State.CANCELLED, f"Cancelled by {by}.", by)


def configure(
    run: Run,
    by: str,
    *,
    budget: Decimal | None = None,
    workers: int | None = None,
    model: str | None = None,
    policy: str | None = None,
    roles: Mapping[str, RoleSettings] | None = None,
) -> None:
    """What is left as None stays as it is. Attempts that are running keep their model."""
    stored = None if roles is None else msgspec.to_builtins(dict(roles))
    given = {"budget": budget, "workers": workers, "model": model, "policy": policy, "roles": stored}
    with steered(run) as run:
        changed = {name: value for name, value in given.items() if value not in (None, getattr(run, name))}
        if not changed:
            return
        for name, value in changed.items():
            setattr(run, name, value)
        own = {role: run.settings_of(role) for role in run.roles}
        choices.validate(run.budget, run.workers, run.model, run.policy, own)
        if "budget" in changed and run.budget < (committed := run.cost + ledger.in_flight(run)):
            raise Refused(f"${committed:.2f} is already spent or reserved, so the cap cannot be lower.")
        if changed.keys() & {"model", "roles"}:
            _drop_outdated(run, by)
        was_held, run.hold, run.hold_reason = run.hold, "", ""
        told = (name if name == "roles" else f"{name} to {value}" for name, value in changed.items())
        emit(run, "run.configured", by, f"Set {', '.join(told)}")
        if was_held and not run.paused:
            standing.released(run)


def _drop_outdated(run: Run, by: str) -> None:
    """End the queued attempts whose settings are no longer the run's, unless paid turns would be lost."""
    for attempt in run.attempts.live().filter(state=Attempt.State.QUEUED, assignment__isnull=False):
        chosen, was = run.settings_of(attempt.role), msgspec.convert(attempt.assignment, Assignment).settings
        worth_keeping = attempt.cost and run.hold != Need.KEY and was.staff == chosen.staff
        if was not in (chosen, chosen.after(1)) and not worth_keeping:
            attempts.end(run, attempt, Outcome.STOPPED, "Its role's settings were changed.", by)


def prioritise(node: Node, priority: int, by: str) -> None:
    if abs(priority) > MAX_PRIORITY:
        raise Refused(f"A priority is from -{MAX_PRIORITY} to {MAX_PRIORITY}.")
    with steered(node.run) as run:
        node = run.nodes.get(pk=node.pk)
        node.priority = priority
        emit(run, "node.prioritised", by, f"Set the priority of {node} to {priority}", node)


def retry(node: Node, by: str) -> None:
    """Start afresh on a node, automation first."""
    with steered(node.run) as run:
        if not run.nodes.filter(pk=node.pk, progress=Status.OPEN, citation="").exists():
            raise Refused(f"{node} is not open.")
        for attempt in node.attempts.live().filter(role__in=PROVING_ROLES):
            attempts.end(run, attempt, Outcome.STOPPED, f"{by} asked for a fresh attempt.", by)
        for issue in node.issues.filter(state=Issue.State.OPEN, author=HARNESS):
            issues.close(run, issue, by, "The node is to be tried again.")
        node = run.nodes.get(pk=node.pk)
        node.automation_tried, node.failures = False, 0
        emit(run, "node.retried", by, f"Asked for {node} to be tried again", node)


def stop(attempt: Attempt, by: str) -> None:
    """End an attempt. Its goal stays due, so another starts, with any hints that were left."""
    with steered(attempt.run) as run:
        attempt = run.attempts.get(pk=attempt.pk)
        if attempt.ended:
            raise Refused(f"{attempt} has ended already.")
        if attempt.role == Role.IMPORTER:
            raise Refused("The run cannot go on without its blueprint. Cancel the run instead.")
        outcome = Outcome.FAILED if attempt.role == Role.AUTOMATION else Outcome.STOPPED
        attempts.end(run, attempt, outcome, f"Stopped by {by}.", by)


def hint(run: Run, node: Node | None, text: str, by: str) -> None:
    refuse_unstorable(text)
    if not text.strip():
        raise Refused("The hint is empty.")
    with steered(run) as run:
        node = run.nodes.get(pk=node.pk) if node else None
        run.hints.create(node=node, author=by, text=text)
        emit(run, "hint.left", by, "Left a hint" + (f" on {node}" if node else ""), node)
