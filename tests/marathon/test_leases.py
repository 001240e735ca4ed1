"""Leases, fencing, and steering that takes effect while a model is streaming."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf

import psutil
import pytest

from agents.protocols import Stopped
from agents.records import Notebook, Turn
from agents.requests import Scratch
from ci.report import Report
from marathon import steering
from marathon.control import tick
from marathon.models.attempts import MAX_LAPSES
from marathon.record import attempts, issues
from marathon.record.events import locked
from marathon.record.ledger import Ledger
from marathon.record.transcripts import Transcript
from marathon.transport import calls, delivery
from marathon.transport.requests import Merge
from tests.marathon.scenario import BY_UNFOLDING, OUTSIDE, PERSON, PROOFS
from tests.scripted import call

BUILT_IN_WORKERS = {role: settings for role, settings in OUTSIDE.items() if role != "worker"}


def test_an_expired_lease_writes_nothing_and_its_successor_has_the_transcript(scenario):
    scenario.start_approved()
    late = scenario.claim("worker", "double_even", seconds=1)
    turn = Turn("user", [{"type": "text", "text": "Begin \0."}])
    Transcript(late.lease).append(turn)
    successor = scenario.worker("double_even")
    assert (successor.lease.attempt, successor.lease.fence) == (late.lease.attempt, late.lease.fence + 1)
    for write in (
        late.prove,
        lambda: late.finish("failed"),
        lambda: late.workspace.save_notebook(Notebook(note="late")),
        lambda: Transcript(late.lease).append(turn),
        lambda: Ledger(late.lease).reserve("claude-opus-5-6", scenario.run.budget),
    ):
        with pytest.raises(Stopped):
            write()
    assert Transcript(successor.lease).turns() == [turn]
    assert scenario.node("double_even").failures == 0
    assert successor.prove().ok


def test_an_attempt_whose_process_keeps_dying_waits_for_a_person_while_the_rest_goes_on(scenario):
    scenario.start_approved()
    dying = scenario.worker("double_even").attempt

    def lapse():
        with locked(scenario.run_id) as run:
            attempt = run.attempts.get(pk=dying.pk)
            attempt.queue = run.environment.queue("nobody")  # so that no real worker takes it
            attempts.grant(run, attempt, "a test", -1)
            attempts.reclaim(run)
            return attempts.claimable([attempt.queue]).exists()

    assert [lapse() for _ in range(MAX_LAPSES)] == [True] * (MAX_LAPSES - 1) + [False]
    assert f"{dying} died {MAX_LAPSES} times" in scenario.needs("decision")
    scenario.prove("double_grows")
    assert scenario.node("double_even").failures == 0
    steering.resume(scenario.run, PERSON)
    assert lapse()


def test_a_second_delivery_does_nothing(scenario):
    scenario.start_approved()
    worker = scenario.worker("double_even")
    assert worker.prove().ok
    scenario.settles()
    before = scenario.run
    merge = Merge(before.pk, worker.lease.attempt, worker.lease.fence, worker.attempt.pull_requests.get().pk)
    assert calls.call(before.environment.queue(delivery.GATE), merge, Report).ok
    tick.tick(before.pk)
    assert scenario.run.last_event == before.last_event


def _script_workers(model, hold):
    def submit(request):
        return call("submit_proof", summary="Done", tactics=PROOFS.get(request.node, BY_UNFOLDING))

    model.script("worker", submit)
    model.script(
        "worker",
        call("note", text="Paid for.").but(hold=hold[0]),
        lambda r: submit(r).but(hold=hold[1]),
        node="main",
    )


def test_pause_stops_the_stream_and_resume_pays_for_no_finished_turn_again(scenario, model):
    hold = threading.Event()
    _script_workers(model, (None, hold))
    scenario.start_approved(roles=BUILT_IN_WORKERS)
    scenario.until(lambda: len(model.requests(node="main")) == 2 and scenario.run.proved == 2)
    steering.pause(scenario.run, PERSON)
    assert "Paused" in scenario.until(lambda: scenario.run.stuck and scenario.run.waiting_for)
    hold.set()
    steering.resume(scenario.run, PERSON)
    scenario.finishes_proving()
    assert [len(request.body["messages"]) for request in model.requests(node="main")] == [1, 3, 3]
    assert scenario.node("main").attempts.get(role="worker").outcome == "merged"


def test_a_worker_waits_out_an_issue_on_a_parent_and_then_goes_on(scenario, model):
    hold = threading.Event()
    _script_workers(model, (hold, None))
    scenario.start_approved(roles=BUILT_IN_WORKERS)
    scenario.until(lambda: model.requests(node="main") and scenario.run.proved == 2)
    issue = issues.open_issue(scenario.run, "Is this right?", "", ["double_even"], PERSON)
    hold.set()
    scenario.until(lambda: scenario.node("main").attempts.filter(state="suspended"))
    issues.close_issue(issue, PERSON, "It is.")
    scenario.finishes_proving()
    assert len(model.requests(node="main")) == 2
    assert not scenario.run.calls.filter(reported=False)


def test_cancel_ends_every_attempt_and_charges_the_cut_call_its_reservation(scenario, model):
    _script_workers(model, (threading.Event(), None))
    scenario.start_approved(roles=BUILT_IN_WORKERS)
    scenario.until(lambda: model.requests(node="main") and scenario.run.proved == 2)
    steering.cancel(scenario.run, PERSON)
    cut = scenario.run.calls.get(reported=False)
    assert (scenario.run.state, cut.cost) == ("cancelled", cut.reserved)
    assert not scenario.run.attempts.live()
    scenario.until(lambda: scenario.run.calls.get(pk=cut.pk).seconds, seconds=10)  # the agent has hung up


def test_cancel_ends_the_lean_that_works_for_the_run(scenario):
    scenario.start_approved()
    agent = scenario.worker("double_even")
    assert agent.workspace.lean(Scratch("#check double")).ok
    family = psutil.Process(scenario.stack.processes.pid("lean"))

    def spent():
        times = {}
        for process in family.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                times[process] = process.cpu_times().user
        return times

    before = spent()
    endless = Scratch("partial def spin (n : Nat) : Nat := spin ((n + 1) % 7)\n#eval spin 0")
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(agent.workspace.lean, endless)
        busy = scenario.until(lambda: [p for p, time in spent().items() if time > before.get(p, inf) + 0.5])
        steering.cancel(scenario.run, PERSON)
        attempts.renew([agent.lease])  # as the heartbeat of the agent's process does
        assert isinstance(waiting.exception(10), Stopped)
    scenario.until(lambda: not any(process.is_running() for process in busy), seconds=15)
