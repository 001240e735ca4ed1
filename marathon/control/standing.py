"""How a run stands, in words. It is never silently idle: it always says what it is waiting for."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from marathon.control.situation import Situation
from marathon.models import Attempt, Need, Outcome, Role, Run, State
from marathon.models.attempts import MAX_LAPSES
from marathon.record import attempts, staffing
from marathon.record.events import HARNESS, announce, emit
from marathon.transport import delivery

# A worker may still be loading a Lean environment, after a start or when the environment is new to it.
_GRACE = timedelta(minutes=2)
_STARTED = timezone.now()
_MOMENT = timedelta(seconds=5)

PAUSED = "Paused. All work is kept."
_DOING = {
    Role.IMPORTER: "Lean is checking the blueprint",
    Role.BLUEPRINTER: "the Blueprinter is drafting",
    Role.PROBER: "Lean is probing the statements",
    Role.REVIEWER: "the Target-Reviewer is reading the targets",
    Role.READER: "a model is reading the Lean back",
    Role.AUTOMATION: "automation has {count} node{s} to try",
    Role.WORKER: "Workers are on {count} node{s}",
    Role.REFINER: "the Refiner is repairing",
    Role.PERSON: "a person's change is in the gate",
    Role.CERTIFIER: "a fresh Lean is checking the whole file",
}


def update(run: Run, now: Situation) -> None:
    if run.paused:
        _set(run, State.PAUSED, Need.RESUME, PAUSED, stuck=True)
        return
    needs = list(_needs(run, now))
    moving = [attempt for attempt in now.live if _can_move(run, now, attempt)]
    sentences = [reason for _, reason in needs] + list(_activity(run, now, moving))
    if not sentences:
        needs = [(Need.DECISION, "Nothing that is open leads to an approved target.")]
        sentences = [needs[0][1]]
    state = State.PAUSED if run.hold == Need.BUDGET and not moving else _stage(run, now)
    _set(run, state, needs[0][0] if needs else "", " ".join(sentences), stuck=not moving)


def released(run: Run) -> None:
    """Nothing holds the run back. Say so at once: the tick that tells more may have no worker to run it."""
    _set(run, _stage(run, Situation(run, staffing.now())), "", "About to go on.", stuck=False)


def end(run: Run, state: State, why: str, by: str = HARNESS) -> None:
    for attempt in run.attempts.live():
        attempts.end(run, attempt, Outcome.STOPPED, f"The run is {state}.", by)
    run.state, run.ended, run.needs, run.waiting_for = state, timezone.now(), "", why
    emit(run, f"run.{state}", by, why.partition("\n")[0])


def _set(run: Run, state: State, need: str, waiting_for: str, *, stuck: bool) -> None:
    before = (run.state, run.needs, run.waiting_for, run.stuck)
    run.state, run.needs, run.waiting_for = state, need, waiting_for
    if before[:2] != (state, need):
        emit(run, "run.state", HARNESS, f"{state.label}: {waiting_for}" if need else f"Now {state}")
    run.stuck = stuck
    if before[2:] != (waiting_for, stuck):
        run.save(update_fields=["waiting_for", "stuck"])
        announce(run)
    if settings.WEBHOOK_URL and need not in ("", Need.RESUME, before[1]):
        transaction.on_commit(lambda: delivery.send("notify", delivery.AGENTS, run.pk))


def _stage(run: Run, now: Situation) -> State:
    if not run.drafted:
        return State.DRAFTING
    if now.pending:
        return State.APPROVAL if _is_ready_for_person(now) else State.REVIEWING
    return State.CERTIFYING if now.is_certifiable else State.PROVING


def _is_ready_for_person(now: Situation) -> bool:
    reading = now.unread and Role.READER not in now.unstaffed
    return bool(now.pending) and not (now.unprobed or now.contested or now.wants_review or reading)


def _is_outside(attempt: Attempt, run: Run) -> bool:
    return run.settings_of(attempt.role).staff != "built-in"


def _can_move(run: Run, now: Situation, attempt: Attempt) -> bool:
    if attempt.state == Attempt.State.RUNNING or attempt.queue == delivery.OUTSIDE:
        return True
    if attempt.lapses >= MAX_LAPSES:
        return False
    if attempt.queue == delivery.AGENTS:
        return now.staff.can_start(run, attempt.role)
    return attempt.queue in now.staff.slots or timezone.now() < max(_STARTED, attempt.queued) + _GRACE


def _needs(run: Run, now: Situation) -> Iterator[tuple[Need, str]]:
    """What only a person can do, the most pressing first."""
    if _is_ready_for_person(now):
        yield Need.APPROVAL, _approval(now)
    halted = [attempt for attempt in now.live if not _can_move(run, now, attempt)]
    if lapsed := [attempt for attempt in halted if attempt.lapses >= MAX_LAPSES]:
        halted = [attempt for attempt in halted if attempt not in lapsed]
        died = f"The process of {_some([str(each) for each in lapsed])} died {MAX_LAPSES} times in a row"
        yield Need.DECISION, f"{died}, perhaps for lack of memory. See its log, then resume to try again."
    roles = now.unstaffed | {Role(attempt.role) for attempt in halted if attempt.queue == delivery.AGENTS}
    if roles and not now.staff.has_key:
        yield Need.KEY, f"{_model_work(now, roles)}. Set ANTHROPIC_API_KEY and start Marathon again."
    elif roles and run.hold:
        yield Need(run.hold), run.hold_reason
    if any(attempt.queue != delivery.AGENTS for attempt in halted):
        yield Need.DECISION, f"No worker process has the Lean environment {run.environment}. Start one."
    if aside := [issue for issue in now.issues if issue.set_aside]:
        others = f" So are {len(aside) - 1} more." if aside[1:] else ""
        yield Need.DECISION, f"Issue {aside[0].number} is set aside for you: {aside[0].set_aside}{others}"
    role = Role.CERTIFIER if run.drafted else Role.BLUEPRINTER
    if not now.live and (now.is_certifiable or not run.drafted) and now.gave_up(role):
        yield Need.DECISION, f"The {role.label} keeps failing: {now.last_failure(role)} Resume to try again."


def _approval(now: Situation) -> str:
    text = f"Waiting for a person to approve {_some(now.pending)}."
    if refuted := [name for name, each in now.examined.items() if name in now.pending and each.grave]:
        text += f" Lean found {_some(refuted)} vacuous or false, so approval needs a written reason."
    if now.gave_up(Role.REVIEWER):
        text += f" The model's review failed: {now.last_failure(Role.REVIEWER)}"
    return text


def _model_work(now: Situation, roles: set[Role]) -> str:
    if roles == {Role.WORKER} and (count := now.wanting_worker):
        return f"Automation could not prove {count} node{pluralize(count)}, and a Worker needs a model"
    names = " and the ".join(sorted(role.label for role in roles))
    return f"The {names} need{pluralize(len(roles), 's,')} a model"


def _activity(run: Run, now: Situation, moving: list[Attempt]) -> Iterator[str]:
    queued = [attempt for attempt in moving if attempt.state == Attempt.State.QUEUED]
    unclaimed = {attempt for attempt in queued if _is_outside(attempt, run)}
    # For a moment every attempt is queued, and that is not worth telling.
    overdue = [each for each in queued if each not in unclaimed and each.queued < timezone.now() - _MOMENT]
    unserved = {each for each in overdue if each.queue not in now.staff.slots}
    crowded = {each for each in overdue if each.queue == delivery.AGENTS and not each.started} - unserved
    idle = unclaimed | unserved | crowded
    counts = Counter(attempt.role for attempt in moving if attempt not in idle)
    doing = [text.format(count=counts[r], s=pluralize(counts[r])) for r, text in _DOING.items() if counts[r]]
    if doing:
        text = "; ".join(doing)
        yield f"{text[0].upper()}{text[1:]}."
    if unclaimed:
        roles = ", ".join(sorted({attempt.get_role_display() for attempt in unclaimed}))
        yield f"Waiting for an outside agent: {roles}."
    if unserved:
        yield "Waiting for a worker process to start."
    if crowded:
        yield f"{len(crowded)} agent{pluralize(crowded, ' waits,s wait')} for room in a worker process."
    if moving and (gathering := sum(not report.taken for report in now.reports)):
        yield f"{gathering} issue{pluralize(gathering, ' waits,s wait')} for the Refiner's next repair."
    if moving and run.is_backing_off:
        yield f"Model calls are backing off. {run.backoff_reason}"


def _some(names: Collection[str], most: int = 3) -> str:
    listed = ", ".join(sorted(names)[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed
