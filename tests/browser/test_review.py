"""A person's decisions on targets, with Lean and the workers. No automation, so open nodes stay open."""

import re

import pytest
from playwright.sync_api import expect

from agents.records import RoleSettings, Target
from agents.tools.nodes import make_node
from marathon import starting
from tests.scripted import ScriptedModel, call, calls

TWICE = {"lean": "def twice (n : Nat) : Nat := n + n", "title": "Twice", "statement": "$2n$.", "proof": ""}
BOUND = {
    "lean": "lemma bound (n : Nat) : n ≤ twice n",
    "title": "A bound",
    "statement": r"$n \le 2n$.",
    "proof": "Known.",
}
WEAK = {
    "lean": "theorem grows (n : Nat) : n ≤ twice n + 2",
    "title": "Growth",
    "statement": r"$n \le 2n + 2$.",
    "proof": r"By \cref{lem:bound}.",
}
STRONG = WEAK | {"lean": "theorem grows (n : Nat) : n ≤ twice n + 1", "statement": r"$n \le 2n + 1$."}


def start(page, stack, *nodes):
    blueprint = "\n\n".join(["import Architect", *(make_node(**node).text for node in nodes)])
    roles = {"worker": RoleSettings("", staff="outside")}
    run = starting.start(
        starting.Request((Target("", r"$n \le 2n + 1$"),), blueprint=blueprint, roles=roles), "owner"
    )
    page.goto(f"{stack.url}/runs/{run.pk}/")
    page.get_by_role("link", name="Review the targets").click()
    return run


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def repair(request):
    defects = [{"issue": number, "kind": "drift", "explanation": "Too weak."} for number in request.issues]
    return calls(
        call("write_nodes", nodes=[STRONG]), call("submit_repair", summary="Sharpen", defects=defects)
    )


def test_a_target_is_sent_back_repaired_reviewed_again_and_approved_but_not_from_a_stale_page(
    page, stack, sign_in
):
    with ScriptedModel() as model:
        verdict = {"node": "grows", "faithful": True, "comment": "It matches."}
        model.script("reviewer", call("submit_review", assessments=[verdict], missing_claims=[]))
        model.script("reader", call("submit_read_back", text="Each $n$ is small."))
        model.script("refiner", repair)
        stack.start(**model.environ, MARATHON_AUTOMATION_SECONDS="0")
        sign_in()
        run = start(page, stack, TWICE, BOUND, WEAK)
        for text in ("It matches.", "is small.", "def twice", "No probe raised a flag"):
            expect(page.locator(".target")).to_contain_text(text)
        page.get_by_text("With types and coercions").click()
        expect(page.locator("[id^=types] .code")).to_contain_text("(2 : Nat)")
        stale = page.context.new_page()
        stale.goto(page.url)

        press(page, "Send back")
        expect(page.get_by_role("alert")).to_contain_text("Say what is wrong")
        page.get_by_label("Comment on grows").fill("The constant is 1.")
        press(page, "Send back")
        assert run.issues.get().body == "The constant is 1."

        expect(stale.get_by_role("alert")).to_contain_text("The targets have changed")
        expect(stale.locator(".facing .code").first).to_contain_text("twice n + 2")
        stack.wait_for(lambda: run.reviews.count() == 2)
        press(stale, "Approve")
        expect(stale.get_by_role("alert")).to_contain_text("has changed since you read it")
        assert not run.approvals.exists()

        page.reload()
        expect(page.locator(".changes .removed").last).to_contain_text("twice n + 2")
        expect(page.locator(".changes .added").last).to_contain_text("twice n + 1")
        expect(page.locator(".probes")).to_contain_text("No probe raised a flag")
        press(page, "Approve")
        expect(page.locator("#state")).to_have_text("Proving")
        assert run.approvals.get().fingerprint == run.nodes.get(name="grows").fingerprint


@pytest.fixture
def keyless(stack, sign_in):
    stack.start(MARATHON_AUTOMATION_SECONDS="0")
    sign_in()


def test_a_refuted_target_needs_a_reason_and_an_edit_in_mid_run_voids_the_approval(page, stack, keyless):
    run = start(
        page, stack, TWICE | {"lean": "def twice (n : Nat) : Nat := n % 2"}, WEAK | {"proof": "Clear."}
    )
    expect(page.locator("#verdict")).to_contain_text("the model review and the read-back were not done")
    expect(page.locator(".probes .bad")).to_contain_text("false")
    expect(page.locator(".probes .bad .code")).to_be_visible()
    press(page, "Approve")
    expect(page.get_by_role("alert")).to_contain_text("needs a written reason")
    page.get_by_label("Comment on grows").fill("For now.")
    press(page, "Approve")
    assert run.approvals.get().reason == "For now."

    page.get_by_role("link", name="Targets", exact=True).click()
    page.get_by_role("link", name="Edit twice").click()
    press(page, "Submit to the gate")
    expect(page.get_by_role("alert")).to_contain_text("Nothing has been changed")
    page.get_by_label("Lean", exact=True).fill("def double (n : Nat) : Nat := n + n")
    press(page, "Submit to the gate")
    expect(page.get_by_role("alert")).to_contain_text("Keep it a definition named twice")
    page.get_by_label("Lean", exact=True).fill("def twice (n : Nat) : Nat := n + m")
    press(page, "Submit to the gate")
    expect(page.locator(".faulty + .finding").first).to_contain_text("Unknown identifier")
    page.get_by_label("Lean", exact=True).fill(TWICE["lean"])
    press(page, "Submit to the gate")
    expect(page.locator(".changes .added")).to_have_text(TWICE["lean"])
    expect(page.locator(".target header")).to_contain_text("Awaits approval")
    expect(page.locator(".probes")).to_contain_text("No probe raised a flag")
    assert run.approvals.get().voided


def test_a_cited_result_and_a_proof_typed_in_the_browser_end_a_run_as_conditional(page, stack, keyless):
    run = start(page, stack, TWICE, BOUND, STRONG)
    address = f"{stack.url}/runs/{run.pk}/"
    press(page, "Approve")
    page.goto(f"{address}nodes/bound")
    page.get_by_role("link", name="Cite it").click()
    page.get_by_label("Reference").fill("Elements, Common Notion 5")
    press(page, "Put it up for review")
    expect(page.locator("[data-target=bound] .probes")).not_to_contain_text("probing")
    press(page, "Accept the citation")
    expect(page.get_by_role("button", name="Cited")).to_have_text("Cited1")

    page.goto(f"{address}nodes/grows")
    page.get_by_role("link", name="Write a proof").click()
    proof = page.locator("#id_tactics[data-abbreviations]")
    proof.fill("have : 0 ≤ n := by exact?\nhave : n ≤ n + 1 := by exact?\nsorry")
    proof.press("Control+Enter")
    expect(page.locator("#found")).to_contain_text(re.compile("Nat.zero_le n.*Try this", re.DOTALL))
    expect(page.get_by_role("img", name="Not decided")).to_have_count(3)
    proof.clear()
    proof.press_sequentially(r"have h : n \le twice n := bound n")
    expect(proof).to_have_value("have h : n ≤ twice n := bound n")
    proof.press("Control+Enter")
    expect(page.locator(".finding").first).to_contain_text("⊢ n ≤ twice n + 1")
    page.reload()
    expect(proof).to_have_value("have h : n ≤ twice n := bound n")
    proof.press("Control+End")
    proof.press_sequentially("\nomega")
    press(page, "Submit to the gate")
    expect(page.locator("#state")).to_have_text("Conditional")

    page.get_by_role("link", name="Certificate").click()
    expect(page.locator(".seal")).to_contain_text("Proved, assuming 1 cited result")
    expect(page.locator("#certificate")).to_contain_text("Elements, Common Notion 5")
    page.get_by_role("link", name="Targets", exact=True).click()
    press(page, "Withdraw the citation")
    page.get_by_role("link", name="Certificate").click()
    expect(page.locator("#certificate")).to_contain_text("Not certified")
    assert run.nodes.get(name="bound").status == "open"
