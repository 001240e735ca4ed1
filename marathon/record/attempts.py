"""An attempt's life: queued, leased, perhaps queued again, ended. All but `claim` need the run's lock."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q
from django.db.models.expressions import Combinable
from django.db.models.functions import Now
from django.utils import timezone

from agents.protocols import Stopped
from agents.records import Assignment
from marathon.database import storable
from marathon.models import Attempt, Node, Outcome, PullRequest, Role, Run, Status
from marathon.models.attempts import MAX_LAPSES, PROVING_ROLES, AttemptQuerySet
from marathon.record.events import HARNESS, emit, locked
from marathon.transport import delivery


@dataclass(frozen=True)
class Lease:
    """The right to write for an attempt. `stop` is set once it is known to be lost."""

    run: int
    attempt: int
    fence: int
    stop: threading.Event = field(default_factory=threading.Event, compare=False)


def enqueue(
    run: Run, role: Role, queue: str, node: Node | None = None, assignment: Assignment | None = None
) -> Attempt:
    attempt = Attempt(run=run, role=role, node=node, revision=run.revision, queue=queue)
    if assignment:
        attempt.assignment = msgspec.to_builtins(assignment)
        attempt.model = "" if queue == delivery.OUTSIDE else assignment.settings.model
    summary = f"{role.label} queued" + (f" for {node}" if node else "")
    emit(run, "attempt.queued", HARNESS, summary, attempt, node)
    _offer(queue)
    return attempt


def claim(queues: Collection[str], holder: str) -> Lease | None:
    """Lease a queued attempt of the run that has the fewest running, so that runs share the workers."""
    while waiting := list(claimable(queues).order_by("pk").values_list("run", flat=True)):
        running = Attempt.objects.live().filter(queue__in=queues, state=Attempt.State.RUNNING)
        load = dict(running.values_list("run").annotate(Count("pk")))
        with locked(min(waiting, key=lambda run_id: load.get(run_id, 0)), hasten=False) as run:
            # Another thread may have taken the last one since.
            if attempts := list(claimable(queues).filter(run=run)):
                # A person waits for probes and certificates, so automation goes last.
                first = min(attempts, key=lambda each: (each.role == Role.AUTOMATION, each.pk))
                return grant(run, first, holder)
    return None


def claimable(queues: Collection[str]) -> AttemptQuerySet:
    queued = Attempt.objects.live().filter(
        state=Attempt.State.QUEUED, queue__in=queues, lapses__lt=MAX_LAPSES
    )
    allowed = Q(run__paused=False) & (Q(run__hold="") | ~Q(queue=delivery.AGENTS))
    return queued.filter(allowed | Q(role=Role.PERSON))


def grant(run: Run, attempt: Attempt, holder: str, seconds: float | None = None) -> Lease:
    attempt.state = Attempt.State.RUNNING
    attempt.fence += 1
    attempt.holder, attempt.lease_until = holder, _expiry(seconds)
    verb = "went on" if attempt.started else "started"
    attempt.started = attempt.started or timezone.now()
    node = set_activity(attempt, Status.GATE if attempt.is_at_gate else Status.WORKING)
    emit(run, "attempt.started", str(attempt), f"{attempt} {verb}", attempt, node)
    return Lease(run.pk, attempt.pk, attempt.fence)


def _expiry(seconds: float | None) -> Combinable:
    # Postgres's clock, since those of two hosts may differ.
    return Now() + timedelta(seconds=seconds or settings.LEASE_SECONDS)


def _in_force() -> AttemptQuerySet:
    return Attempt.objects.filter(state=Attempt.State.RUNNING, lease_until__gt=Now())


def write(lease: Lease, **fields: object) -> None:
    """Change an attempt's working state, which needs its lease but not the run's lock."""
    if not _in_force().filter(pk=lease.attempt, fence=lease.fence).update(**fields):
        raise _lost(lease)


def _lost(lease: Lease) -> Stopped:
    lease.stop.set()
    return Stopped("The attempt was stopped, or its lease ran out.")


def held(lease: Lease) -> Attempt:
    attempt = _in_force().filter(pk=lease.attempt, fence=lease.fence).first()
    if attempt is None:
        raise _lost(lease)
    return attempt


@contextmanager
def holding(lease: Lease, *, hasten: bool = True) -> Iterator[tuple[Run, Attempt]]:
    """`locked`, for the holder of a lease. Raises `Stopped` for anyone else."""
    with locked(lease.run, hasten=hasten) as run:
        yield run, held(lease)


def renew(leases: Collection[Lease], seconds: float | None = None) -> None:
    """The heartbeat: extend these leases, and signal the holders of those that are lost."""
    ours = _in_force().filter(pk__in=[lease.attempt for lease in leases])
    ageing = Q(lease_until__lt=_expiry(0.8 * (seconds or settings.LEASE_SECONDS)))
    kept = {
        (pk, fence): due for pk, fence, due in ours.annotate(due=ageing).values_list("pk", "fence", "due")
    }
    for lease in leases:
        if (lease.attempt, lease.fence) not in kept:
            lease.stop.set()
        elif kept[lease.attempt, lease.fence]:
            # One row at a time, so as not to deadlock with a transaction that changes several.
            ours.filter(pk=lease.attempt, fence=lease.fence).update(lease_until=_expiry(seconds))


def reclaim(run: Run) -> None:
    for attempt in run.attempts.live().filter(state=Attempt.State.RUNNING, lease_until__lte=Now()):
        attempt.lapses += 1
        requeue(run, attempt, "its process died or slept")


def requeue(run: Run, attempt: Attempt, why: str) -> None:
    """Take the lease away. The attempt keeps its transcript, and has not failed."""
    if attempt.pull_requests.filter(state=PullRequest.State.MERGED).exists():
        end(run, attempt, Outcome.MERGED, "Its pull request was merged.")
        return
    _charge_unreported_calls(run, attempt)
    if not attempt.is_at_gate:
        _withdraw_pull_requests(run, attempt)
    attempt.state, attempt.lease_until = Attempt.State.QUEUED, None
    emit(run, "attempt.requeued", HARNESS, f"{attempt} waits: {why}", attempt, set_activity(attempt, ""))
    _offer(attempt.queue)


def suspend(run: Run, attempt: Attempt) -> None:
    """Stop paying for a proof that a repair may void. If it does not, the Worker is woken and goes on."""
    attempt.state, attempt.lease_until = Attempt.State.SUSPENDED, None
    emit(
        run, "attempt.suspended", HARNESS, f"{attempt} waits for a repair", attempt, set_activity(attempt, "")
    )


def wake(run: Run, attempt: Attempt) -> None:
    attempt.state = Attempt.State.QUEUED
    emit(run, "attempt.requeued", HARNESS, f"{attempt} may go on", attempt)
    _offer(attempt.queue)


def pass_to_gate(run: Run, attempt: Attempt) -> None:
    """Leave the attempt's pull request to a gate worker, since a Lean task never waits on another."""
    attempt.state, attempt.lease_until = Attempt.State.QUEUED, None
    attempt.queue = run.environment.queue(delivery.GATE)
    emit(run, "attempt.requeued", HARNESS, f"{attempt} waits for the gate", attempt)
    _offer(attempt.queue)


def end(run: Run, attempt: Attempt, outcome: Outcome, message: str, by: str = "") -> None:
    _charge_unreported_calls(run, attempt)
    _withdraw_pull_requests(run, attempt)
    attempt.state, attempt.lease_until, attempt.ended = Attempt.State.ENDED, None, timezone.now()
    attempt.outcome, attempt.message = outcome, storable(message)
    node = set_activity(attempt, "")
    if node and attempt.role == Role.AUTOMATION and outcome in (Outcome.FAILED, Outcome.ISSUE):
        node.automation_tried = True
    if node and attempt.role == Role.WORKER and outcome == Outcome.FAILED:
        node.failures += 1
    emit(run, "attempt.ended", by or str(attempt), f"{attempt}: {outcome.label.lower()}", attempt, node)


def set_activity(attempt: Attempt, activity: str) -> Node | None:
    """The node that the attempt is proving, read afresh and changed but not yet saved."""
    if attempt.node_id is None or attempt.role not in PROVING_ROLES:
        return None
    node = attempt.node = Node.objects.get(pk=attempt.node_id)
    node.activity = activity
    return node


def _offer(queue: str) -> None:
    if queue != delivery.OUTSIDE:
        transaction.on_commit(lambda: delivery.send("work", queue))


def _withdraw_pull_requests(run: Run, attempt: Attempt) -> None:
    for pull in attempt.pull_requests.filter(state=PullRequest.State.CHECKING):
        pull.state, pull.decided = PullRequest.State.WITHDRAWN, timezone.now()
        emit(run, "pull.withdrawn", HARNESS, f"Withdrew {pull}", pull)


def _charge_unreported_calls(run: Run, attempt: Attempt) -> None:
    for call in attempt.calls.filter(cost=None):
        call.charge(call.reserved, run, attempt)
        emit(run, "call.settled", HARNESS, f"Charged ${call.cost:.4f}: no usage was reported", call, attempt)
