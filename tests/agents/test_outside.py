"""Outside agents on the real stack, over MCP."""

import asyncio
import json
import re
from datetime import timedelta
from decimal import Decimal

import httpx2
import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from agents import roles
from agents.records import Assignment, Limits, PullRequest, RoleSettings
from ci.changes import Proof
from marathon import steering
from marathon.control.tick import MAX_SKETCH_DEPTH
from marathon.models import AgentToken, Attempt
from marathon.outside import tokens
from marathon.outside.client import Client
from tests.agents.outsiders import agent, ask, over_mcp, shell
from tests.marathon.scenario import (
    BY_UNFOLDING,
    DOUBLE,
    EVEN,
    GROWS,
    MAIN,
    SIDE,
    Scenario,
    blueprint,
    node,
)
from tests.scripted import story

PROOF = {"summary": "Unfold it", "tactics": BY_UNFOLDING}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_completes_a_workers_task(scenario, mode):
    scenario.start_approved()
    assignment = Assignment("worker", RoleSettings(""), may_sketch=True)

    async def work(session):
        listed = {tool.name: tool.input_schema for tool in (await session.list_tools()).tools}
        assert all(listed[tool.name] == tool.schema for tool in roles.tools(assignment))
        assert "write_nodes" not in listed
        told = (await session.call_tool("claim", {"node": "double_even"})).content[0].text
        assert told.startswith(roles.contract(Assignment("worker", RoleSettings(""))))
        assert "Node: double_even" in told
        await asyncio.to_thread(steering.hint, scenario.run, scenario.node("double_even"), "Unfold.", "ada")
        wrong = await session.call_tool("submit_proof", PROOF | {"tactics": "rfl"})
        assert wrong.is_error
        assert re.search(r"Rejected.*<hint>\nUnfold", wrong.content[0].text, re.DOTALL)
        return await session.call_tool("submit_proof", PROOF)

    assert (
        "This task has ended"
        in over_mcp(agent(scenario, "worker", name="Emmy"), work, mode=mode).content[0].text
    )
    attempt = scenario.node("double_even").attempts.get(role="worker")
    assert (attempt.outcome, attempt.model, attempt.phase) == ("merged", "outside: Emmy", "prove")
    assert attempt.turns.count() == 5
    assert scenario.run.proved == 1


def test_an_abandoned_claim_goes_to_the_next_agent_with_its_draft_and_a_late_submission_is_refused(scenario):
    scenario.start_approved()
    late, punctual = agent(scenario), agent(scenario)
    assert "This task is now yours" in late.call("claim", {"node": "double_even", "wait": 50}).text
    assert "You held this task already" in late.call("claim").text
    late.call("check_proof", {"tactics": "unfold double\nsorry"})
    Attempt.objects.filter(node__name="double_even").update(lease_until=timezone.now() - timedelta(seconds=1))

    assert "Tactics:\nunfold double\nsorry" in punctual.call("claim", {"node": "double_even"}).text
    ok, text = ask(late, "submit_proof", **PROOF)
    assert not ok
    assert "Your claim on Worker" in text
    assert not scenario.run.pull_requests.filter(role="worker").exists()
    assert punctual.call("submit_proof", PROOF).facts["outcome"] == "merged"
    assert scenario.node("double_even").failures == 0


def test_a_token_is_held_to_its_run_and_its_roles_and_cannot_approve(scenario):
    Scenario(scenario.stack).start(blueprint(SIDE))
    scenario.start().pass_review()
    client = agent(scenario, "worker", "reader")
    assert ask(client, "claim", node="side") == (
        False,
        f"This token is for run {scenario.run_id}, which has no node `side`.",
    )
    assert "not refiner" in ask(client, "claim", role="refiner")[1]
    assert "You hold no claim" in ask(client, "submit_proof", **PROOF)[1]

    assert "Role: reader" in ask(client, "claim")[1]
    assert "no tool 'approve'" in ask(client, "approve", node="main")[1]
    assert "no tool 'read_node'" in ask(client, "read_node", name="main")[1]
    page = f"{scenario.stack.url}/runs/{scenario.run_id}/review/"
    refused = httpx2.post(
        page, data={"approve": "main"}, headers={"Authorization": f"Bearer {client.secret}"}
    )
    assert refused.status_code in (302, 403)
    assert not scenario.run.approvals.exists()


def test_a_revoked_token_is_refused_and_its_claim_is_queued_again(scenario):
    scenario.start()
    client = agent(scenario, "reviewer")
    assert ask(client, "claim")[0]
    token = AgentToken.objects.get()
    assert client.secret not in str(vars(token))
    tokens.revoke(token, "ada")

    assert scenario.run.attempts.get(role="reviewer").state == "queued"
    with pytest.raises(ExceptionGroup):
        ask(client, "claim")
    refused = shell(client, "claim")
    assert (refused.returncode, refused.stderr) == (
        2,
        "marathon: The token is unknown, or has been revoked.\n",
    )


def test_the_drafter_can_neither_review_nor_read_back(scenario, client):
    scenario.start("")
    drafter, reviewer = agent(scenario), agent(scenario)
    drafter.call("claim")
    drafter.call("write_nodes", {"nodes": story.REVIEWED})
    assert drafter.call("submit_blueprint", {"summary": "Draft"}).facts["outcome"] == "merged"
    scenario.until(lambda: scenario.queued("reviewer"))
    assert "You have drafted statements" in drafter.call("claim", {"wait": 0}).text
    assert re.search("Role: reviewer.*They flag nothing", reviewer.call("claim").text, re.DOTALL)
    verdict = [
        {"node": story.THEOREM, "faithful": True, "comment": "Both ways.", "caveat": "It reads Z as Int."}
    ]
    reviewer.call("submit_review", {"assessments": verdict, "missing_claims": []})
    client.force_login(User.objects.create(username="ada", is_staff=True))
    assert "It reads Z as Int." in client.get(f"/runs/{scenario.run_id}/review/").text

    scenario.until(lambda: scenario.queued("reader"))
    assert "You have drafted statements" in drafter.call("claim", {"wait": 0}).text
    assert "a read-back is blind" in reviewer.call("claim", {"wait": 0}).text
    assert "Role: reader" in agent(scenario).call("claim").text


def test_a_blueprinters_counterexample_goes_to_the_refiner_with_no_worker_paid(scenario):
    scenario.start("")
    drafter = agent(scenario)
    drafter.call("claim")
    drafter.call("write_nodes", {"nodes": story.REVIEWED})
    doubt = {"node": "absent", "title": "False below 0", "evidence": "Take x = -8."}
    assert "no node `absent`" in drafter.call("submit_blueprint", {"summary": "A", "doubts": [doubt]}).text
    drafter.call("submit_blueprint", {"summary": "A", "doubts": [doubt | {"node": story.FALSE_LEMMA}]})

    told = drafter.call("claim", {"role": "refiner", "wait": 50}).text
    assert f'<issue number="1" nodes="{story.FALSE_LEMMA}">\nFalse below 0\n\nTake x = -8.' in told
    assert scenario.run.issues.get().role == "blueprinter"
    assert not scenario.run.attempts.filter(role="worker").exists()


def test_workers_report_wrong_nodes_and_the_next_one_sees_them_marked(scenario):
    false = node("lemma small (n : Nat) : n < 5")
    scenario.start_approved(
        blueprint(DOUBLE, false, EVEN, GROWS, MAIN, SIDE, node("theorem t : 3 < 5", "small"))
    )
    client = agent(scenario, "worker")
    assert "# You are a Worker" in client.call("claim", {"node": "small", "wait": 50, "brief": True}).text
    client.call("check_disproof", {"tactics": "intro h\nexact absurd (h 5) (by decide)"})
    issue = {"title": "False", "problem": "It fails at 5.", "evidence": "n = 5", "other_nodes": ["t"]}
    assert "It opened issue 1." in client.call("file_issue", issue).text

    told = shell(client, "claim", "--node", "double_even", "--brief").stdout
    assert told.startswith("Your contract and tools are those of your last task.\n\n# Your task")
    listed = client.call("list_nodes").text
    assert "(lem:small, open, DISPROVED in issue 1)" in listed
    assert "(thm:t, open, disputed in issue 1)" in listed
    doubt = {"node": "side", "title": "Prose differs", "evidence": "It says a ≤ b."}
    assert "It opened issue 2." in client.call("submit_proof", PROOF | {"doubts": [doubt]}).text
    assert scenario.run.issues.get(number=2).nodes.get().name == "side"


def test_a_check_repeats_nothing_that_lean_accepted_in_a_failing_draft(scenario):
    scenario.start_approved()
    worker = scenario.worker("double_grows")
    helper = node("lemma step (n : Nat) : double n = 2 * n", tactics=BY_UNFOLDING)
    drafts = (Proof("double_grows", f"rw [step]\n{last}", (helper,)) for last in ("rfl", "sorry"))
    rechecked = [worker.workspace.check(PullRequest(draft)).rechecked for draft in drafts]
    assert rechecked == [("step", "double_grows"), ("double_grows",)]


def test_sketches_nest_to_a_limited_depth(scenario):
    scenario.start_approved()
    for name, depth in (("double_even", MAX_SKETCH_DEPTH - 1), ("double_grows", MAX_SKETCH_DEPTH)):
        first = scenario.worker(name)
        scenario.run.nodes.filter(name=name).update(depth=depth)
        first.finish("failed")
        told = agent(scenario, "worker").call("claim", {"node": name, "wait": 50})
        assert ("submit_sketch" in told.text) == (depth < MAX_SKETCH_DEPTH)


def test_an_outside_agent_is_warned_of_its_last_calls_and_then_fails(scenario):
    scenario.start(roles={"reviewer": RoleSettings("", staff="outside", limits=Limits(turns=1))})
    client = agent(scenario, "reviewer")
    assert "Limits: 4 tool calls" in client.call("claim", {"wait": 50}).text
    first, *_, last = (client.call("list_nodes") for _ in range(4))
    assert "Calls left: 3." in first.text
    assert (last.facts["outcome"], "limit of 4 calls" in last.text) == ("failed", True)


def test_a_role_of_the_built_in_agent_is_not_offered_and_one_of_both_is(scenario):
    scenario.start(roles={"reviewer": RoleSettings("", staff="both")})
    assert "built-in agent only" in agent(scenario, "worker").call("claim", {"wait": 0}).text
    assert "Role: reviewer" in agent(scenario, "reviewer").call("claim").text


def test_an_outside_agent_that_repeats_a_failing_call_is_stopped(scenario):
    scenario.start_approved()
    client = agent(scenario, "worker")
    client.call("claim", {"node": "double_even"})
    answers = [client.call("check_proof", {"tactics": "rfl"}) for _ in range(3)]
    assert [answer.facts.get("outcome") for answer in answers] == [None, None, "failed"]
    assert "Its last failing call" in client.call("claim", {"node": "double_even"}).text


def test_the_form_sets_a_roles_limits_and_its_effort_after_a_failure(scenario, client):
    scenario.start()
    client.force_login(User.objects.create(username="ada", is_staff=True))
    run = {"model": scenario.run.model, "budget": "50", "workers": "4", "policy": scenario.run.policy}
    own = {"worker-stronger_effort": "max", "worker-cost": "0.5", "refiner-turns": "120"}
    assert client.post(reverse("configure", args=[scenario.run_id]), run | own).status_code == 302
    assert list(scenario.run.roles) == ["worker"]
    second = scenario.run.settings_of("worker").after(failures=1)
    assert (second.effort, second.limits) == ("max", Limits(cost=Decimal("0.5")))


def test_an_operator_makes_a_token_whose_configuration_works_and_revokes_it(scenario, client):
    scenario.start()
    client.force_login(User.objects.create(username="ada", is_staff=True))
    address = f"/runs/{scenario.run_id}/agents/"
    assert b"required" in client.post(address, {"name": "No roles"}).content
    made = client.post(address, {"name": "<b>Emmy</b>", "roles": ["reviewer"]})
    server = json.loads(made.context["client"].configuration)["mcpServers"]["marathon"]
    secret = server["headers"]["Authorization"].removeprefix("Bearer ")
    assert secret in made.text
    assert "<b>Emmy" not in made.text.replace("<b>&lt;", "")
    assert secret not in client.get(address).text
    assert ask(Client(f"{scenario.stack.url}/mcp", secret), "claim")[0]

    client.post(address, {"revoke": AgentToken.objects.get().pk})
    assert tokens.recognise(secret) is None
