"""An outside agent's claim: an ordinary lease on an attempt, which each of its calls renews."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from weakref import WeakValueDictionary

import msgspec
from django.conf import settings
from django.utils import timezone
from msgspec.structs import replace

from agents import history, outside, records, roles
from agents.protocols import Stopped
from agents.records import Assignment
from agents.tools.base import Result, Task
from marathon.database import briefly, refuse_unstorable
from marathon.errors import Refused
from marathon.models import AgentToken, Attempt, Issue, Outcome, Role, Run
from marathon.models.attempts import AttemptQuerySet
from marathon.outside import tokens
from marathon.record import attempts
from marathon.record.attempts import Lease
from marathon.record.events import locked
from marathon.record.transcripts import Transcript
from marathon.transport import calls
from marathon.work import outcomes
from marathon.work.workspace import Workspace

# `marathon agent run` renews its claims by itself, so they can lapse sooner than a thinking model's.
LAUNCHED_SECONDS = 60
HEARTBEAT_SECONDS = 1

_turns: WeakValueDictionary[int, threading.Lock] = WeakValueDictionary()
_turns_lock = threading.Lock()


class NoWork(Refused):
    """Nothing can be claimed just now."""


class RunOver(Refused):
    """Nothing will ever be."""


class Ended(Refused):
    """The claim's attempt is over."""


class Failed(Ended):
    """And it came to nothing."""


@dataclass(frozen=True)
class Claim:
    attempt: str
    assignment: Assignment
    briefing: str
    familiar: bool  # the token's previous task had the same contract and tools
    secret: str = ""  # of the identity that a launching token made for it


def claim(token: AgentToken, role: str | None = None, node: str | None = None) -> Claim:
    """Take a queued attempt. A token that holds one already is told of that one again."""
    refuse_unstorable(role, node)
    held = token.attempt_id, token.fence
    token, secret = _take(token.pk, token.run_id, role, node)
    with _working(token) as (task, lease):
        briefing = outside.begin(task, Transcript(lease), token.name)
        if not token.launcher_id:
            briefing += f"\n\n{_terms(again=held == (token.attempt_id, token.fence))}"
        familiar = _contract_of(held[0]) == roles.contract(task.assignment)
        return Claim(str(Workspace(lease).attempt), task.assignment, briefing, familiar, secret)


@briefly
def _contract_of(attempt: int | None) -> str:
    stored = Attempt.objects.filter(pk=attempt or 0).values_list("assignment", flat=True).first()
    return roles.contract(msgspec.convert(stored, Assignment)) if stored else ""


def _terms(*, again: bool) -> str:
    return (
        f"{'You held this task already' if again else 'This task is now yours'}. You get no other until "
        f"it ends. Give it back with the tool `release`. After {settings.CLAIM_SECONDS / 60:.0f} minutes "
        "with no call, it goes back by itself. While you remember this contract, claim with `brief`."
    )


def call(token: AgentToken, tool: str, arguments: object) -> Result:
    refuse_unstorable(tool, arguments)
    with _working(token) as (task, lease):
        if tool == "submit_sketch":
            briefly(AgentToken.objects.filter(pk=token.pk).update)(drafted=True)
        result = outside.answer(task, Transcript(lease), tool, arguments)
        if result.outcome:
            outcomes.finish(lease, result.outcome)
            filed = briefly(list)(Issue.objects.filter(attempt=lease.attempt).order_by("number"))
            return replace(result, text=result.text + "".join(f"\nIt opened {issue}." for issue in filed))
        return result


@briefly
def hold(token: AgentToken) -> None:
    """Renew the claim, or say why it is gone."""
    lease = _lease(token)
    attempts.renew([lease], _seconds(token))
    if lease.stop.is_set() or (token.launcher_id and _fail_if_overdue(token)):
        raise _lost(token)


def _fail_if_overdue(token: AgentToken) -> bool:
    """Or a launcher would hold a hung command's claim for ever. Its identity is as old as the claim."""
    workspace = Workspace(_lease(token))
    seconds = roles.limits(workspace.assignment).seconds
    if (timezone.now() - token.created).total_seconds() < seconds:
        return False
    with suppress(Stopped):
        outcomes.finish(workspace.lease, records.Outcome("failed", history.out_of_time(seconds)))
    return True


@briefly
def release(token: AgentToken) -> None:
    """Give the attempt back, with its draft and note. It has not failed."""
    try:
        with attempts.holding(_lease(token)) as (run, attempt):
            attempts.requeue(run, attempt, f"{token} gave it back")
    except Stopped:
        raise _lost(token) from None


def _lease(token: AgentToken) -> Lease:
    if token.attempt_id is None:
        raise Refused("You hold no claim. Call `claim` first.")
    return Lease(token.run_id, token.attempt_id, token.fence)


def _seconds(token: AgentToken) -> int:
    return min(settings.CLAIM_SECONDS, LAUNCHED_SECONDS) if token.launcher_id else settings.CLAIM_SECONDS


@briefly
def _lost(token: AgentToken) -> Refused:
    attempt = Attempt.objects.get(pk=_lease(token).attempt)
    advice = "Stop here." if token.launcher_id else "Call `claim` for more work."
    if attempt.ended and attempt.fence == token.fence:
        kind = Failed if attempt.outcome == Outcome.FAILED else Ended
        return kind(f"{attempt} has ended ({attempt.outcome}): {attempt.message} {advice}")
    return Refused(
        f"Your claim on {attempt} is gone: it lapsed, was given back, or the run took it back. "
        f"Nothing more is accepted under it. The draft is kept for whoever claims it next. {advice}"
    )


@contextmanager
def _working(token: AgentToken) -> Iterator[tuple[Task, Lease]]:
    """One call at a time, as calls share a draft. Lean's work stops if the lease is lost meanwhile."""
    lease, done = _lease(token), threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            briefly(attempts.renew)([lease], _seconds(token))

    with _turns_lock:
        turn = _turns.setdefault(lease.attempt, threading.Lock())
    with turn:
        hold(token)
        threading.Thread(target=beat, daemon=True).start()
        try:
            workspace = Workspace(lease)
            yield Task(workspace.assignment, workspace), lease
        except Stopped:
            raise _lost(token) from None
        except calls.Failed as failure:
            raise Refused(f"Lean could not answer: {failure}") from None
        finally:
            done.set()


@briefly
def _take(token_id: int, run_id: int, role: str | None, node: str | None) -> tuple[AgentToken, str]:
    with locked(run_id) as run:
        token = run.agent_tokens.get(pk=token_id)
        if token.revoked:
            raise Refused("The token has been revoked.")
        if run.has_ended:
            raise RunOver(f"Run {run.pk} is {run.state}. There is no more work.")
        attempts.reclaim(run)
        running = run.attempts.filter(state=Attempt.State.RUNNING, fence=token.fence)
        if token.attempt_id and running.filter(pk=token.attempt_id).exists():
            return token, ""
        if token.launcher_id:
            raise _lost(token)
        attempt, secret = _choose(run, token, role, node), ""
        if token.launches:
            name = f"{token} #{token.launched.count() + 1}"
            token = AgentToken(run=run, name=name, roles=[attempt.role], author=token.author, launcher=token)
            secret = tokens.issue(token)
        attempt.model = f"outside: {token}"
        token.attempt, token.fence = (
            attempt,
            attempts.grant(run, attempt, attempt.model, _seconds(token)).fence,
        )
        token.drafted |= attempt.role in (Role.BLUEPRINTER, Role.REFINER)
        token.blind &= attempt.role == Role.READER
        token.save()
        return token, secret


def offered(run: Run) -> AttemptQuerySet:
    queued = run.attempts.live().filter(state=Attempt.State.QUEUED)
    return queued.filter(assignment__settings__staff__in=("outside", "both"))


def _choose(run: Run, token: AgentToken, role: str | None, node: str | None) -> Attempt:
    if role and role not in token.roles:
        raise Refused(f"This token's roles are {', '.join(token.roles)}; not {role}.")
    if node and not run.nodes.filter(name=node).exists():
        raise Refused(f"This token is for run {run.pk}, which has no node `{node}`.")
    wanted = [role] if role else token.roles
    waiting = offered(run).filter(role__in=wanted, **({"node__name": node} if node else {}))
    barred = [Role.REVIEWER] * token.drafted + [Role.READER] * (not token.blind)
    if (attempt := waiting.exclude(role__in=barred).order_by("pk").first()) and not run.paused:
        return attempt
    if waiting.filter(role__in=barred).exists():
        why = "drafted statements" if token.drafted else "seen the prose, and a read-back is blind"
        raise NoWork(f"You have {why}, so the work that waits is for another agent, with another token.")
    if all(run.settings_of(each).staff == "built-in" for each in wanted):
        raise NoWork(
            f"Run {run.pk} gives {', '.join(wanted)} to the built-in agent only. Its settings say so."
        )
    if node and offered(run).filter(role__in=wanted).exists() and not run.paused:
        raise NoWork(
            f"`{node}` is proved, taken, blocked or not yet approved. Other tasks are free: name no node."
        )
    raise NoWork(
        f"No {' or '.join(wanted)} task is free just now. The run's state: {run.waiting_for}\n"
        "Call `claim` again: it waits for work, and says when the run is over."
    )
