"""What Lean does by itself before any agent is paid. The test's own process is the only worker."""

import pytest

from agents.records import Target
from ci.changes import Edits, Put
from ci.scope import Scope
from marathon import environments, starting
from marathon.control import tick
from marathon.models import Role
from marathon.record import attempts, issues, pulls
from marathon.record.events import locked
from marathon.transport.delivery import GATE, LEAN
from marathon.work import jobs
from tests.marathon.scenario import OUTSIDE, PERSON, blueprint, node

pytestmark = pytest.mark.django_db
MAIN = node("theorem main (n : Nat) : n < n + 2", "step", tactics="have := step n\nomega")


@pytest.fixture(autouse=True, scope="module")
def _close_lean():
    yield
    environments.close_pools()


def work(run):
    queues = [run.environment.queue(kind) for kind in (GATE, LEAN)]
    tick.tick(run.pk)
    while lease := attempts.claim(queues, "a test"):
        jobs.perform(lease)
        tick.tick(run.pk)
    run.refresh_from_db()


@pytest.fixture
def start(settings):
    settings.AUTOMATION_SECONDS, settings.LEASE_SECONDS = 2, 300  # nothing renews a lease here

    def started(lemma):
        text, roles = blueprint(node(lemma), MAIN), {"worker": OUTSIDE["worker"]}
        request = starting.Request((Target("", "So."),), blueprint=text, roles=roles, waive_approval=True)
        run = starting.start(request, PERSON)
        work(run)
        return run

    return started


def restate(run, lemma):
    with locked(run.pk) as current:
        attempt = attempts.enqueue(current, Role.PERSON, run.environment.queue(GATE))
        pulls.record(current, attempt, Edits((Put(node(lemma)),)), Scope("person"), "Restate", PERSON)
    work(run)


def test_a_false_lemma_gets_an_issue_with_its_disproof_each_time_that_it_is_stated(start):
    run = start("lemma step (n : Nat) : n * n < n + 9")
    first = run.issues.get()
    assert (first.title, first.nodes.get().name, bool(first.disproof)) == ("step is false", "step", True)
    assert run.waiting_for.startswith("The Refiner needs a model")

    restate(run, "lemma step (n : Nat) : n * n < n + 5")
    work(run)
    assert run.issues.get(state="open").title == "step is false"
    assert not run.attempts.filter(role=Role.WORKER).exists()


def test_a_vacuous_lemma_gets_an_issue_though_automation_proves_it(start):
    run = start("lemma step (n : Nat) (h : n + 1 < n) : n = 7")
    assert (run.issues.get().title, run.nodes.get(name="step").status) == ("step is vacuous", "verified")
    assert run.state != "complete"
    issues.close_issue(run.issues.get(), PERSON, "It is meant so.")
    work(run)
    assert (run.state, run.cost) == ("complete", 0)
