"""Who may call the API: by role, by token and by session."""

import re

import pytest
from django.contrib.auth.models import User

from marathon import personal_tokens
from marathon.models import PersonalToken, Run
from marathon.outside import tokens
from tests.api.callers import Caller, operations, with_token


def revoked(run):
    owner = User.objects.create_superuser("owner")
    secret = personal_tokens.make(owner, "old")
    personal_tokens.revoke(owner, owner.tokens.get().pk)
    return Caller(secret)


STRANGERS = {
    "no token": lambda run: Caller(),
    "an invented token": lambda run: Caller("mara_invented"),
    "a revoked token": revoked,
    "the token of a user who was shut out": lambda run: with_token("gone", is_staff=True, is_active=False),
    "an agent's token": lambda run: Caller(tokens.make(run, "helper", ["reviewer", "worker"], "ada")),
}
READERS = {
    "a viewer": (lambda: with_token("viewer"), "Only an operator"),
    "a read-only token": (lambda: with_token("ada", is_staff=True, read_only=True), "may only read"),
}


@pytest.mark.parametrize("who", STRANGERS)
def test_a_stranger_gets_nothing_from_any_operation(run, who):
    stranger = STRANGERS[who](run)
    for method, address in [*operations(run), ("get", "/openapi.json")]:
        answer = stranger.send(method, address, {})
        assert (answer.status_code, answer["WWW-Authenticate"]) == (401, "Bearer"), address


@pytest.mark.parametrize("who", READERS)
def test_a_reader_reads_everything_and_changes_nothing(run, who):
    make, why = READERS[who]
    reader = make()
    for method, address in operations(run):
        if method != "get":
            assert why in reader.refusal(403, method, address, {}), address
        elif address.endswith("/certificate"):
            assert "is not certified" in reader.refusal(404, method, address)
        else:
            assert reader.send(method, address).status_code == 200, address
    assert Run.objects.get().last_event == run.last_event


def test_a_token_loses_its_rights_with_its_owner(run, operator):
    operator.json("post", f"{run.path}/pause")
    User.objects.update(is_staff=False)
    operator.refusal(403, "post", f"{run.path}/resume")


def test_a_session_steers_only_with_its_csrf_token(run, settings):
    browser = Caller()
    browser.client.force_login(User.objects.create_user("ada", is_staff=True))
    assert browser.get(run.path)["id"] == run.pk
    assert "CSRF" in browser.refusal(403, "post", f"{run.path}/pause")
    browser.headers["X-CSRFToken"] = re.search(r'data-csrf="(\w+)"', browser.client.get("/api/").text)[1]
    assert browser.json("post", f"{run.path}/pause")["state"] == "paused"


def test_a_bad_token_is_not_rescued_by_a_session(run):
    browser = Caller("mara_invented")
    browser.client.force_login(User.objects.create_superuser("owner"))
    browser.refusal(401, "get", run.path)


def test_a_token_opens_no_page(run, operator):
    assert operator.client.get("/settings/tokens/", headers=operator.headers).url.startswith("/sign-in/")


def test_a_token_is_shown_once_stored_hashed_and_revoked_only_by_its_owner(db, client):
    ada, other = User.objects.create_user("ada"), User.objects.create_superuser("other")
    client.force_login(ada)
    page = client.post("/settings/tokens/", {"name": "nightly", "rights": "read"}).text
    secret = re.search(r'id="secret">([^<]+)', page)[1]
    assert secret not in client.get("/settings/tokens/").text + repr(PersonalToken.objects.values().get())
    for user, status in ((other, 200), (ada, 401)):
        client.force_login(user)
        client.post("/settings/tokens/", {"revoke": ada.tokens.get().pk})
        assert Caller(secret).send("get", "/runs").status_code == status


def test_past_the_rate_limit_one_caller_waits_and_others_go_on(viewer, operator, settings):
    settings.REQUESTS_PER_MINUTE = 3
    answers = [viewer.send("get", "/runs") for _ in range(4)]
    assert [each.status_code for each in answers] == [200, 200, 200, 429]
    assert 1 <= int(answers[-1]["Retry-After"]) <= 60 and "3 requests a minute" in answers[-1].text
    assert operator.get("/runs") == {"items": [], "next": None}
