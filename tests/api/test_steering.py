"""Starting and steering runs. No worker runs here, so a run stays as the call left it."""

import base64
import io
import json
import zipfile

import pytest
from django.contrib.auth.models import User

from agents.roles import ROLES
from benchmarks.invented_run import grow, invent
from ci.gate import MAX_ITEM_LENGTH, MAX_ITEMS
from marathon import starting
from marathon.models import Run
from marathon.record import staffing
from tests.api.callers import open_lemma

TARGETS = [{"statement": "Every $n + n$ is even."}]
PAPER = r"\documentclass{article}\newcommand{\E}{\mathcal{E}}\begin{document}\input{body}\end{document}"


def test_a_run_starts_from_an_archive_with_the_callers_choices(operator):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("main.tex", PAPER)
        zipped.writestr("body.tex", "Erdős knew.")
    source = [{"path": "paper.zip", "base64": base64.encodebytes(archive.getvalue()).decode()}]
    asked = {"targets": TARGETS, "source": source, "budget_usd": 2.5, "workers": 3}
    shown = operator.json("post", "/runs", asked | {"roles": {"worker": {"staff": "outside"}}}, 201)
    assert (shown["author"], shown["budget_usd"], shown["workers"]) == ("operator", 2.5, 3)
    run = Run.objects.get(pk=shown["id"])
    assert (run.settings_of("worker").staff, run.settings_of("worker").model) == ("outside", run.model)
    assert r"\E" in run.source.macros and "Erdős knew." in repr(run.source.files)
    assert not run.waive_approval


def test_a_run_starts_from_a_revision_of_another(run, operator):
    shown = operator.json("post", "/runs", {"from_run": run.pk, "from_revision": 5}, 201)
    assert (shown["from_run"], shown["from_revision"], shown["title"]) == (run.pk, 5, run.title)


def test_a_body_saved_on_windows_is_read(operator):
    body = json.dumps({"targets": [{"statement": "∀ n"}]}, indent=1, ensure_ascii=False).replace("\n", "\r\n")
    assert operator.json("post", "/runs", body.encode("utf-8-sig"), 201)["title"] == "∀ n"


@pytest.mark.parametrize(
    ("status", "why", "body"),
    [
        (400, "Give at least one target", {}),
        (400, "not JSON", "{'targets': []}"),
        (400, "not JSON in UTF-8", '{"title": "é"}'.encode("latin-1")),
        (422, "budget: Extra inputs", {"targets": TARGETS, "budget": 5}),
        (422, "budget_usd: ", {"targets": TARGETS, "budget_usd": -1}),
        (422, "targets.0.statement: ", {"targets": [{"statement": 5}]}),
        (422, "either text or base64", {"targets": TARGETS, "source": [{"path": "a.tex"}]}),
        (400, "same path", {"targets": TARGETS, "source": [{"path": "a.md", "text": "A"}] * 2}),
        (400, "has no price", {"targets": TARGETS, "model": "unheard-of"}),
        (400, "NUL", {"targets": [{"statement": "a\0b"}]}),
        (404, "no environment 999999", {"targets": TARGETS, "environment": 999999}),
        (400, "needs from_run", {"targets": TARGETS, "from_revision": 1}),
        (400, "at most 200 targets", {"targets": TARGETS * (starting.MAX_TARGETS + 1)}),
        (400, "at most 50,000 nodes", {"targets": TARGETS, "blueprint": "section\n" * (MAX_ITEMS + 1)}),
        (400, "at most 500,000 char", {"targets": TARGETS, "blueprint": "x" * (MAX_ITEM_LENGTH + 1)}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_start_is_refused_with_its_cause(operator, status, why, body):
    assert why in operator.refusal(status, "post", "/runs", body)
    assert not Run.objects.exists()


def test_a_body_past_the_limit_is_refused(operator, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    assert "1 MB" in operator.refusal(413, "post", "/runs", {"title": "x" * 2**20})


def test_the_api_and_the_pages_leave_the_same_record(run, operator, client):
    twin, name = invent(grow(120)), open_lemma(run)
    client.force_login(User.objects.get(username="operator"))
    cited = {"reference": "Euclid, IX.20", "reason": "Classical."}
    for method, operation, body, page, form in (
        ("post", "pause", None, "steer/", {"action": "pause"}),
        ("post", "resume", None, "steer/", {"action": "resume"}),
        ("patch", f"nodes/{name}", {"priority": 7}, f"steer/{name}", {"priority": 7}),
        ("post", f"nodes/{name}/retry", None, f"steer/{name}", {"retry": ""}),
        ("post", "hints", {"node": name, "text": "Induct."}, "hint/", {"node": name, "text": "Induct."}),
        ("put", f"citations/{name}", cited, f"cite/{name}", cited),
        ("delete", f"citations/{name}", None, "review/", {"action": "withdraw", "node": name}),
        ("post", "cancel", None, "steer/", {"action": "cancel"}),
    ):
        assert operator.send(method, f"{run.path}/{operation}", body).status_code in (200, 204)
        assert client.post(f"/runs/{twin.pk}/{page}", form).status_code == 302
    by_api, by_page = (
        list(each.events.filter(seq__gt=each.last_event).order_by("seq").values("kind", "actor", "summary"))
        for each in (run, twin)
    )
    assert by_api == by_page and len(by_api) >= 8
    assert "is cancelled" in operator.refusal(400, "post", f"{run.path}/resume")


def test_a_change_of_settings_keeps_what_it_leaves_out(run, operator):
    roles = {"worker": {"instructions": "Prefer omega."}, "refiner": {"limits": {"cost": 2}}}
    before = operator.json("patch", run.path, {"roles": roles})
    assert before["roles"]["refiner"]["limits"]["turns"] == ROLES["refiner"].limits.turns
    after = operator.json("patch", run.path, {"workers": 2, "roles": {"worker": {"staff": "both"}}})
    assert (after["workers"], after["budget_usd"]) == (2, before["budget_usd"])
    assert after["roles"] == before["roles"] | {"worker": before["roles"]["worker"] | {"staff": "both"}}
    assert operator.json("patch", run.path, {"roles": after["roles"]})["last_event"] == after["last_event"]
    assert "already spent" in operator.refusal(400, "patch", run.path, {"budget_usd": 0})


def test_a_change_is_refused_and_not_recorded_while_no_gate_worker_runs(run, operator, monkeypatch):
    monkeypatch.setattr(staffing, "_SECONDS_TO_START", 0)
    before = run.pull_requests.count()
    draft = {"change": {"type": "Proof", "node": open_lemma(run), "tactics": "omega"}}
    for address, body in (("checks", draft), ("pulls", draft | {"title": "Prove"})):
        assert "No gate worker" in operator.json("post", f"{run.path}/{address}", body, 503)["detail"]
    assert run.pull_requests.count() == before


def test_an_issue_blocks_its_node_until_it_is_closed(run, operator):
    name = open_lemma(run)
    filed = operator.json("post", f"{run.path}/issues", {"title": "False at 0", "nodes": [name]}, 201)
    issue, node = f"{run.path}/issues/{filed['number']}", f"{run.path}/nodes/{name}"
    assert operator.get(node)["status"] == "blocked"
    [comment] = operator.json("post", f"{issue}/comments", {"text": "Or not."}, 201)["comments"]
    assert (comment["author"], comment["text"]) == ("operator", "Or not.")
    assert operator.json("post", f"{issue}/close")["state"] == "closed"
    assert operator.get(node)["status"] == "open"
    assert "is closed" in operator.refusal(400, "post", f"{issue}/hand-back")


def test_an_approval_binds_the_fingerprint_that_was_read(run, operator):
    run.nodes.exclude(fingerprint="").update(awaits_approval=True)
    review = f"{run.path}/review"
    [target] = operator.get(review)
    stale, read = ({"fingerprints": {target["name"]: each}} for each in ("0" * 64, target["fingerprint"]))
    assert "has changed" in operator.refusal(400, "post", f"{review}/approve", stale)
    operator.json("post", f"{review}/approve", read, 204)
    assert operator.get(review)[0]["approval"]["by"] == "operator"
    objection = {"name": target["name"], "comment": "Too weak."}
    issue = operator.json("post", f"{review}/send-back", objection, 201)
    [target] = operator.get(review)
    assert (target["approval"], target["open_issues"]) == (None, [issue["number"]])
