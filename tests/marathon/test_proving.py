"""Workers side by side: what may be tried, what merges, and what a repair does to the rest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from agents.protocols import Stopped
from agents.records import Issue, RoleSettings, SourceFile, Target
from ci.changes import Edits, Proof, Put
from marathon import steering
from marathon.record import issues, pulls, resolving, revisions
from tests.marathon.scenario import (
    BY_UNFOLDING,
    DOUBLE,
    EVEN,
    GROWS,
    MAIN,
    OUTSIDE,
    PERSON,
    SMALL,
    blueprint,
    node,
)
from tests.sources.papers import document, upload


def test_a_node_is_proved_before_its_parents_and_verified_after_them(scenario):
    scenario.start_approved()
    assert scenario.queued("worker") == {"double_even", "double_grows", "main"}
    scenario.prove("main")
    assert (scenario.node("main").status, scenario.run.proved, scenario.run.verified) == ("proved", 1, 0)
    parents = [scenario.worker(name) for name in ("double_even", "double_grows")]
    with ThreadPoolExecutor() as threads:
        assert all(report.ok for report in threads.map(lambda agent: agent.prove(), parents))
    scenario.reaches("complete")
    assert scenario.node("main").status == "verified"
    assert revisions.load(scenario.run_id, 1).blueprint.render() == SMALL


def test_the_papers_rule_waits_for_parents(scenario):
    scenario.start_approved(policy="leaves")
    assert scenario.queued("worker") == {"double_even", "double_grows"}


def test_the_second_of_two_clashing_names_goes_back_and_an_orphan_is_retired(scenario):
    scenario.start_approved()
    even, grows, main = (scenario.worker(name) for name in ("double_even", "double_grows", "main"))
    helper = node("lemma helper (n : Nat) : double n = n + n", tactics="unfold double\nrfl")
    assert even.prove("rw [helper]\nomega", helper).ok
    assert "is taken" in grows.prove("rw [helper]\nomega", helper).describe()

    assert main.prove("exact ⟨double_even n, by unfold double; omega⟩").ok
    assert scenario.run.pull_requests.latest("number").retired == ["double_grows"]
    assert grows.attempt.message == "double_grows was retired."
    with pytest.raises(Stopped):
        grows.prove()
    scenario.finishes_proving()


def test_an_issue_holds_its_users_and_a_restatement_reopens_their_proofs(scenario):
    scenario.start_approved()
    scenario.prove("main")
    scenario.worker("double_grows").file_issue()
    assert scenario.node("double_grows").status == "blocked"
    assert scenario.queued("worker") == {"double_even"}

    refiner = scenario.claim("refiner")
    assert "not joined" in refiner.repair(node("lemma double_even (n : Nat) : double n % 2 < 1")).describe()
    assert refiner.repair(node("lemma double_grows (n : Nat) : n < double n + 1")).ok
    assert scenario.run.pull_requests.latest("number").downgraded == ["main"]
    assert (scenario.run.issues.get().state, scenario.node("main").reopened) == ("closed", 1)
    assert scenario.queued("worker") == {"double_even", "double_grows", "main"}


def test_a_repair_stops_the_attempts_that_it_made_pointless(scenario):
    scenario.start_approved()
    main, even = scenario.worker("main"), scenario.worker("double_even")
    issues.open_issue(scenario.run, "Too weak", "", ["double_grows"], PERSON)
    assert scenario.claim("refiner").repair(node("lemma double_grows (n : Nat) : n < double n + 1")).ok
    assert (main.attempt.outcome, even.attempt.state) == ("stopped", "running")
    assert scenario.node("main").failures == 0


def test_a_refiner_is_told_before_it_overwrites_a_persons_edit(scenario):
    scenario.start_approved()
    issues.open_issue(scenario.run, "Too weak", "", ["double_grows"], PERSON)
    refiner = scenario.claim("refiner")
    edit = Edits((Put(node("lemma double_grows (n : Nat) : n < double n + 1")),))
    assert pulls.submit_as_person(scenario.run, edit, "Restate", PERSON).state == "merged"
    assert "since you read it" in refiner.repair(GROWS).describe()
    assert refiner.repair(GROWS).ok


def test_a_hard_node_gets_a_stronger_model_a_sketch_and_at_last_the_refiner(scenario):
    settings = RoleSettings("claude-sonnet-5-6", stronger_model="claude-fable-5-2", staff="outside")
    scenario.start_approved(roles=OUTSIDE | {"worker": settings})
    scenario.prove("main", "double_even")
    first = scenario.worker("double_grows")
    assert (first.assignment.settings.model, first.assignment.may_sketch) == ("claude-sonnet-5-6", False)
    step = node("lemma step (n : Nat) : double n = 2 * n")
    assert not first.prove("rw [step]\nomega", step, sketch=True).ok
    first.finish("failed", "Induction leads nowhere.")

    second = scenario.worker("double_grows")
    assert second.assignment.settings.model == "claude-fable-5-2"
    assert [past.message for past in second.workspace.past_attempts()] == ["Induction leads nowhere."]
    assert second.prove("rw [step]\nomega", step, sketch=True).ok
    assert scenario.node("step").depth == 1

    for number in range(issues.MAX_WORKER_FAILURES):
        scenario.worker("step").finish("failed", f"Dead end {number}.")
    refiner = scenario.claim("refiner")
    (issue,) = refiner.workspace.issues().values()
    assert all(f"Dead end {number}." in issue.body for number in range(issues.MAX_WORKER_FAILURES))
    assert refiner.repair(kind="no_defect").ok
    scenario.prove("step")
    scenario.finishes_proving()


def test_a_node_that_keeps_reopening_is_set_aside_while_the_rest_goes_on(scenario):
    scenario.start_approved()
    for _ in range(issues.MAX_REOPENINGS):
        scenario.worker("double_grows").file_issue()
        assert scenario.claim("refiner").repair(kind="no_defect").ok
    scenario.worker("double_grows").file_issue()
    assert "reopened 4 times" in scenario.needs("decision")
    assert not scenario.run.stuck
    scenario.prove("double_even")
    issues.hand_back(scenario.run.issues.latest("number"), PERSON)
    assert scenario.claim("refiner")


def test_a_person_proves_through_the_same_gate(scenario):
    scenario.start_approved()
    worker = scenario.worker("double_even")
    assert not pulls.check_as_person(scenario.run, Proof("double_even", "omega")).ok
    assert (
        pulls.submit_as_person(scenario.run, Proof("double_even", "omega"), "Try", PERSON).state == "rejected"
    )
    assert pulls.submit_as_worker(scenario.run, Proof("double_even", BY_UNFOLDING), PERSON).ok
    assert worker.attempt.message == "double_even was proved meanwhile."
    assert not scenario.run.attempts.live().filter(role="person")


def test_a_priority_passes_down_to_what_the_node_needs(scenario):
    scenario.start(workers=1).pass_review()
    steering.prioritise(scenario.node("double_grows"), 5, PERSON)
    scenario.approve()
    assert scenario.queued("worker") == {"double_grows"}


def test_an_upload_that_fails_the_gate_ends_the_run_with_the_findings(scenario):
    scenario.start(blueprint(DOUBLE, EVEN.replace("double n", "treble n"), GROWS, MAIN)).reaches("failed")
    assert "treble" in scenario.run.waiting_for


def test_no_agent_changes_a_pinned_target(scenario):
    pinned = "theorem main (n : Nat) : double n % 2 = 0 ∧ n ≤ double n := sorry"
    weaker = node("theorem main (n : Nat) : double n % 2 = 0 ∨ n ≤ double n", "double_even", "double_grows")
    scenario.start("", targets=(Target("", "", lean=pinned),))
    blueprinter = scenario.claim("blueprinter")
    assert "word for word" in blueprinter.repair(DOUBLE, EVEN, GROWS, weaker).describe()
    assert blueprinter.repair(DOUBLE, EVEN, GROWS, MAIN).ok
    scenario.claim("reviewer").file_issue("main")
    assert "word for word" in scenario.claim("refiner").repair(weaker).describe()


def test_no_agent_can_claim_a_node_while_an_issue_is_open_on_a_parent(scenario):
    scenario.start_approved()
    assert "main" in scenario.queued("worker")
    issue = issues.open_issue(scenario.run, "Too weak", "", ["double_grows"], PERSON)
    assert scenario.queued("worker") == {"double_even"}
    issues.close_issue(issue, PERSON)
    assert scenario.queued("worker") == {"double_even", "double_grows", "main"}


def test_an_issue_that_no_refiner_can_repair_goes_to_a_person(scenario):
    scenario.start_approved()
    scenario.worker("double_grows").file_issue()
    for _ in range(resolving.MAX_REPAIR_FAILURES):
        scenario.claim("refiner").finish("failed", "The source says no more.")
    assert "The source says no more." in scenario.needs("decision")
    assert (scenario.queued("refiner"), scenario.queued("worker")) == (set(), {"double_even"})


def test_the_blueprinter_is_told_which_lean_names_of_its_plan_are_proved_already(scenario):
    lemma = r"\begin{lemma}\label{comm}\lean{Nat.add_comm, Nat.not_there}\leanok It commutes.\end{lemma}"
    scenario.start("", plan=upload({"web.tex": document(lemma)}).plan)
    assert scenario.claim("blueprinter").workspace.briefing().endswith("they need: Nat.add_comm")


def test_a_false_lemma_of_the_source_is_still_diagnosed_when_a_proof_goes_round_it(scenario):
    scenario.start_approved(source=(SourceFile("paper.tex", "Doubling strictly increases."),))
    main = scenario.worker("main")
    disproved = Issue("It is false", "At 0.", ("double_grows",), disproof="decide")
    scenario.worker("double_grows").finish("issue", issue=disproved)
    assert main.prove("constructor <;> (unfold double; omega)").ok

    refiner = scenario.claim("refiner")
    assert GROWS in refiner.workspace.issues()[1].body
    assert refiner.repair(kind="source_gap").ok
    assert scenario.run.issues.get().defect == "source_gap"
    scenario.finishes_proving()


def test_a_persons_restatement_closes_an_agents_issue_on_it_and_leaves_a_persons_open(scenario):
    scenario.start_approved()
    scenario.worker("double_even").file_issue()
    scenario.worker("double_grows").file_issue("double_grows", "double_even")
    issues.open_issue(scenario.run, "Mine", "", ["lem:double-even"], PERSON)
    restated = node("lemma double_even (n : Nat) : 0 = double n % 2")
    assert pulls.submit_as_person(scenario.run, Edits((Put(restated),)), "Restate", PERSON).state == "merged"
    states = scenario.run.issues.filter(nodes__name="double_even").order_by("number").values_list("state")
    assert list(states) == [("closed",), ("open",), ("open",)]
