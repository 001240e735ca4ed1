"""What was approved is what is proved."""

import random
from contextlib import suppress

import pytest
from django.db import connection

from agents import records
from agents.protocols import Stopped
from ci.changes import Delete, Edits, Proof, Put
from marathon import steering
from marathon.errors import Refused
from marathon.models import Version
from marathon.record import approvals, citations, issues, pulls, revisions
from tests.marathon.scenario import DOUBLE, EVEN, GROWS, MAIN, PERSON, SIDE, blueprint, node

TWO_TARGETS = blueprint(DOUBLE, EVEN, GROWS, MAIN, SIDE)
QUADRUPLE = node("def double (n : Nat) : Nat := 4 * n")
FALSE = blueprint(node("theorem wrong (n : Nat) : n + n = n"))


def test_nothing_is_proved_before_approval_and_a_stale_page_cannot_approve(scenario):
    scenario.start().pass_review()
    scenario.claim("reader").finish("read_back", "Doubles are even and no smaller.")
    scenario.reaches("approval")
    assert scenario.queued("worker") == set()
    stale = scenario.shown()

    approvals.send_back(scenario.run, "main", "I meant four times.", PERSON)
    refiner = scenario.claim("refiner")
    assert refiner.workspace.issues()[1].body == "I meant four times."
    assert refiner.repair(QUADRUPLE).reopens_review
    scenario.pass_review()
    with pytest.raises(Refused, match="has changed"):
        approvals.approve(scenario.run, stale, PERSON)
    scenario.approve()
    approval = scenario.run.approvals.get()
    assert (approval.author, approval.fingerprint) == (PERSON, scenario.node("main").fingerprint)


def test_a_target_changed_in_mid_run_returns_to_review_while_the_other_goes_on(scenario):
    scenario.start_approved(TWO_TARGETS)
    scenario.worker("double_even").file_issue("double_even", "double")
    assert scenario.claim("refiner").repair(QUADRUPLE).ok
    assert list(scenario.shown()) == ["main"]
    assert scenario.run.approvals.get(node__name="main").voided
    assert scenario.queued("worker") == {"side"}
    scenario.prove("side")

    scenario.pass_review()
    scenario.approve()
    scenario.prove("double_even", "double_grows", "main")
    scenario.reaches("complete")


def test_removing_an_approved_target_needs_approval_too(scenario):
    scenario.start_approved(TWO_TARGETS)
    scenario.prove("double_even", "double_grows", "main")
    scenario.worker("side").file_issue()
    assert scenario.claim("refiner").repair(delete=["side"]).ok
    scenario.pass_review()
    assert "side" in scenario.needs("approval")
    scenario.approve()
    scenario.reaches("complete")


def test_a_refuted_target_is_not_waived_and_needs_a_written_reason(scenario):
    scenario.start(FALSE, waive_approval=True)
    reviewer = scenario.claim("reviewer")
    assert "[false]" in reviewer.workspace.briefing()
    reviewer.finish("clean")
    scenario.claim("reader").finish("failed")
    assert "written reason" in scenario.needs("approval")
    with pytest.raises(Refused, match="written reason"):
        scenario.approve()
    scenario.approve(reason="To see a Worker refute it.")
    assert scenario.queued("worker") == {"wrong"}


def test_a_review_that_keeps_failing_is_no_clean_verdict(scenario):
    scenario.start(waive_approval=True)
    for _ in range(3):
        scenario.claim("reviewer").finish("failed", "It said nothing.")
    scenario.claim("reader").finish("failed")
    assert "It said nothing." in scenario.needs("approval")
    assert not scenario.run.approvals.exists()


def test_a_cited_result_needs_a_person_ends_conditional_and_can_be_withdrawn(scenario):
    scenario.start(waive_approval=True).pass_review()
    scenario.prove("double_even", "main")
    citation = records.Citation("double_grows", "Euclid, Common Notion 5", "No order theory.")
    scenario.worker("double_grows").finish("citation", citation=citation)
    scenario.claim("reader", "double_grows").finish("read_back", "A number is at most its double.")
    scenario.needs("approval")
    assert scenario.queued("worker") == set()

    scenario.approve()
    scenario.reaches("conditional")
    assert (scenario.node("double_grows").status, scenario.node("main").status) == ("cited", "proved")
    (assumed,) = scenario.run.certificates.get().document["assumed"]
    assert (assumed["name"], assumed["reference"]) == ("double_grows", citation.reference)

    assert citations.assumed_at(scenario.run, scenario.run.revision) == {"double_grows"}

    citations.withdraw(scenario.node("double_grows"), PERSON)
    scenario.prove("double_grows")
    scenario.reaches("complete")
    assert scenario.run.certificates.latest().document["assumed"] == []
    assert not any(
        citations.assumed_at(scenario.run, number) for number in range(1, scenario.run.revision + 1)
    )


def test_restating_a_cited_result_voids_its_acceptance(scenario):
    scenario.start_approved()
    with pytest.raises(Refused, match="not an open lemma"):
        citations.propose(scenario.node("main"), "Folklore", "", PERSON)
    citations.propose(scenario.node("double_grows"), "Euclid", "", PERSON)
    scenario.approve()
    issues.open_issue(scenario.run, "Too weak", "", ["double_grows"], PERSON)
    assert scenario.claim("refiner").repair(node("lemma double_grows (n : Nat) : n < double n + 1")).ok
    assert list(scenario.shown()) == ["double_grows"]
    assert citations.assumed(scenario.run) == {}


def test_a_past_revision_shows_what_was_cited_then(scenario, admin_client):
    scenario.start_approved().prove("double_even")
    citations.propose(scenario.node("double_grows"), "Euclid", "", PERSON)
    scenario.approve()
    scenario.prove("main")
    citations.withdraw(scenario.node("double_grows"), PERSON)

    def shown(revision):
        nodes = admin_client.get(f"/runs/{scenario.run_id}/graph.json?revision={revision}").json()["nodes"]
        return next(status for name, _, _, status, *_ in nodes if name == "double_grows")

    assert [shown(revision) for revision in (1, 2, 3)] == ["open", "cited", "open"]


def test_a_proof_that_the_final_check_rejects_is_reopened_with_an_issue(scenario):
    scenario.start_approved()
    scenario.prove("double_even", "double_grows")
    last = scenario.worker("main")
    steering.pause(scenario.run, PERSON)
    assert pulls.submit_as_worker(
        scenario.run, Proof("main", "exact ⟨double_even n, double_grows n⟩"), PERSON
    ).ok
    # Stands in for a fault in the incremental gate: the record holds a proof that Lean never accepted.
    stored = Version.objects.get(run=scenario.run_id, name="main", until=None)
    stored.text = stored.text.replace("⟨double_even n, double_grows n⟩", "⟨double_grows n, double_even n⟩")
    stored.save()
    steering.resume(scenario.run, PERSON)
    scenario.until(lambda: scenario.node("main").reopened)
    assert [each.name for each in scenario.run.issues.get().nodes.all()] == ["main"]
    assert not scenario.run.certificates.exists()
    assert last.attempt.ended


def test_events_cannot_be_rewritten(scenario):
    scenario.start()
    with connection.cursor() as cursor, pytest.raises(Exception, match="append-only"):
        cursor.execute("UPDATE marathon_event SET actor = 'nobody'")


TAMPERING = (
    Edits((Put(QUADRUPLE),)),
    Edits((Put(DOUBLE),)),
    Edits(
        (
            Put(
                node(
                    "theorem main (n : Nat) : double n % 2 = 0 ∨ n ≤ double n", "double_even", "double_grows"
                )
            ),
        )
    ),
    Edits((Put(MAIN),)),
    Edits((Delete("side"),)),
    Edits((Put(SIDE),)),
    Edits((Put(node("theorem extra (n : Nat) : n < n + 2")),)),
    Edits((Delete("side"), Put(SIDE.replace("side", "other")))),
    Edits((Put(node("instance adding : Add Nat := ⟨fun a _ => a * 0⟩"), before="double"),)),
    Edits(()),
)


def _act(agent, dice, hostile):
    """Anything that an agent in any role could send, whether or not its contract allows it."""
    role, name = agent.assignment.role, agent.assignment.node
    defects = tuple(records.Defect(number, "drift", "So.") for number in agent.workspace.issues())
    if role in ("reviewer", "reader"):
        agent.finish("clean" if role == "reviewer" else "read_back")
    elif role == "refiner":
        agent.submit(dice.choice(TAMPERING) if hostile else Edits(()), defects=defects)
    elif hostile and (move := dice.random()) < 0.7:
        if move < 0.1:
            agent.submit(dice.choice(TAMPERING))
        elif move < 0.2:
            agent.finish("citation", citation=records.Citation(name, "Folklore", "Hard."))
        else:
            agent.file_issue(*agent.workspace.blueprint().blueprint.nodes)
    else:
        agent.prove(
            "first | omega | (unfold double; omega) | (have := double_even n; have := double_grows n; omega)"
        )
    with suppress(Stopped):
        agent.finish("failed")


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_agent_actions_completes_a_run_whose_targets_were_not_approved(scenario, seed):
    dice = random.Random(seed)
    scenario.start_approved(TWO_TARGETS)
    approved = dict(scenario.run.approvals.values_list("node__name", "fingerprint"))

    def next_agent():
        roles = dice.sample(["worker", "refiner", "reviewer", "reader"], 4)
        return (
            next(filter(None, map(scenario.try_claim, roles)), None)
            or scenario.run.stuck
            or scenario.run.has_ended
        )

    steps = 0
    while (agent := scenario.until(next_agent)) is not True:
        steps += 1
        with suppress(Stopped):
            _act(agent, dice, hostile=steps <= 2 * seed)

    run = scenario.run
    final = revisions.load(run.pk, run.revision)
    stated = {name: final.fingerprint(name) for name in final.blueprint.targets}
    assert run.state != "conditional"
    if run.state == "complete":
        assert stated == approved
        assert {
            each["name"]: each["fingerprint"] for each in run.certificates.get().document["targets"]
        } == approved
    else:
        assert seed, "honest agents finish"
        assert run.needs in ("approval", "decision")
        assert stated == approved or run.nodes.filter(awaits_approval=True).exists()
