import msgspec
import pytest
from django.contrib.auth.models import User
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from agents.probes.flags import Flag
from agents.records import Turn
from ci.changes import Proof
from ci.item import Item
from ci.report import Finding, Report
from marathon import steering
from marathon.models import (
    Attempt,
    Comment,
    EnvironmentBuild,
    Event,
    Hint,
    Issue,
    LeanEnvironment,
    ModelCall,
    Node,
    PullRequest,
    Run,
    Target,
)
from marathon.record.events import emit, locked
from tests.dashboard.routes import routes

MARKUP = (
    r"""</script></pre><b class=planted>x</b><img src=planted> $\href{/planted}{y}\htmlClass{planted}{z}$"""
)
PLANTED = ".planted, [src*=planted], [*|href*=planted]"
SHOWN = ("home", "run", "nodes", "node", "reading", "review", "attempts", "attempt", "issues", "issue")
SHOWN += (
    "gaps",
    "pulls",
    "pull",
    "timeline",
    "prove",
    "edit",
    "certificate",
    "charts",
    "environments",
    "users",
)


def add_turn(attempt, role, *content):
    data = msgspec.json.encode(Turn(role, list(content))).decode()
    attempt.turns.create(number=attempt.turns.count(), data=data)


def plant_markup(run):
    for version in run.versions.all():
        text = Item(version.text).with_prose(title=MARKUP, statement=MARKUP, proof=MARKUP).text
        run.versions.filter(pk=version.pk).update(title=MARKUP, text=text.replace("(hX :", f"{MARKUP} (hX :"))
    Issue.objects.update(defect="source_gap", closed=run.created)
    Comment.objects.create(issue=run.issues.get(number=1))
    Hint.objects.bulk_create(Hint(run=run, node=node) for node in run.nodes.all())
    fields = {
        Run: "title author waiting_for",
        Target: "title statement context lean",
        Issue: "title body disproof author set_aside resolution location correction",
        Comment: "author text",
        Hint: "author text",
        Attempt: "message model",
        ModelCall: "model",
        PullRequest: "title author",
        Node: "citation_reason",
        LeanEnvironment: "name project header",
    }
    for model, names in fields.items():
        model.objects.update(**dict.fromkeys(names.split(), MARKUP))
    Event.objects.create(run=run, seq=10**6, actor=MARKUP, summary=MARKUP, changes={})
    run.source.macros = {r"\planted": MARKUP}
    run.source.save()
    pull = run.pull_requests.get(number=1)
    run.revisions.filter(pull_request=pull).update(pull_request=None)
    pull.change = msgspec.to_builtins(Proof(pull.node.name, MARKUP))
    findings = [Finding("compilation", MARKUP, pull.node.name), Finding("scope", MARKUP)]
    pull.report = msgspec.to_builtins(Report.of(findings))
    pull.save()
    call = {"type": "tool_use", "name": MARKUP, "input": {MARKUP: MARKUP, "tactics": MARKUP}}
    add_turn(pull.attempt, "assistant", {"type": "text", "text": MARKUP}, call)
    add_turn(pull.attempt, "user", {"type": "tool_result", "content": MARKUP})
    target = run.nodes.exclude(fingerprint="").get()
    found = {
        "flags": msgspec.to_builtins([Flag("false", MARKUP, MARKUP)]),
        "explicit": MARKUP,
        "read_back": MARKUP,
    }
    verdict = {"node": target.name, "faithful": False, "comment": MARKUP, "caveat": MARKUP}
    seen = {target.name: target.fingerprint}
    run.reviews.create(
        attempt=pull.attempt, revision=1, fingerprints=seen, summary=MARKUP, assessments=[verdict]
    )
    run.approvals.create(node=target, revision=1, author=MARKUP, reason=MARKUP)
    run.nodes.filter(name="bound_5").update(citation=MARKUP, fingerprint="f")
    EnvironmentBuild.objects.create(tag=MARKUP[:100], author=MARKUP, state="failed", log=MARKUP)
    User.objects.create(username=MARKUP)
    target.examinations.create(fingerprint=target.fingerprint, revision=1, **found)


def test_markup_stays_text_on_every_page_which_also_fits_a_phone(page, stack, run):
    plant_markup(run)
    page.set_viewport_size({"width": 375, "height": 740})
    requested, too_wide = [], []
    page.on("request", lambda request: requested.append(request.url))
    addresses = routes(run)
    addresses["run"] += "?node=bound_5"
    for name in SHOWN:
        page.goto(stack.url + addresses[name])
        if awaited := {"run": "#panel .prose", "charts": "#chart-spend .legendtext"}.get(name):
            expect(page.locator(awaited).first).to_contain_text("<b class=planted>")
        assert "<b class=planted>" in page.locator("body").inner_text(), name
        assert page.locator(PLANTED).count() == 0, name
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            too_wide.append(name)
    assert too_wide == []
    assert all(url.startswith(stack.url) and "planted" not in url for url in requested)


def test_markup_typed_into_each_field_of_each_form_comes_back_as_text(page, stack, run):
    addresses = routes(run)
    for name in ("new-run", "new-issue", "issue", "hint", "cite", "configure", "api-tokens", "users"):
        page.goto(stack.url + addresses[name])
        fields = page.locator("main textarea, main [type=text]")
        fields.evaluate_all(
            "(all, text) => all.forEach((each) => (each.value = text))", f'"></textarea>{MARKUP}'
        )
        with page.expect_navigation() as navigation:
            page.locator("main .primary").last.click()
        assert navigation.value.ok and page.locator(PLANTED).count() == 0, name


def test_what_needs_a_person_shows_at_home_and_in_the_title_and_is_announced(page, run):
    page.add_init_script("""window.Notification = class {
        static permission = "granted";
        constructor(title) { window.announced = title; }
    }""")
    page.reload()
    expect(page).to_have_title("Marathon")
    steering.pause(run, "colleague")
    expect(page.get_by_role("region", name="Needs a person")).to_contain_text(run.title)
    expect(page).to_have_title("(1) Marathon")
    assert page.evaluate("window.announced") == run.title


def test_a_transcript_grows_while_a_hint_is_typed(page, run):
    node = run.nodes.filter(status="working").earliest("pk")
    attempt = run.attempts.create(role="worker", node=node, revision=1, state="running", phase="audit")
    add_turn(attempt, "user", {"type": "text", "text": "Prove it."})
    page.goto(f"{run.url}attempts/{attempt.pk}/")
    page.get_by_label("Hint").fill("Try induction")
    for turns, tactics in enumerate(("simp", "omega"), start=2):
        add_turn(attempt, "assistant", {"type": "tool_use", "name": "check", "input": {"tactics": tactics}})
        with locked(run.pk) as current:
            attempt.phase = "prove"
            emit(current, "attempt.phase", "test", "", attempt)
        expect(page.locator(".turn")).to_have_count(turns)
    expect(page.locator(".turn .code")).to_have_text(["Prove it.", "simp", "omega"])
    expect(page.locator(".phases [aria-current]")).to_have_text("Prove")
    page.get_by_role("button", name="Leave the hint").click()
    assert node.hints.get().text == "Try induction"
    page.get_by_role("button", name="Stop this attempt").click()
    expect(page.locator("#attempt")).to_contain_text("Stopped by owner")


def test_a_hint_that_is_typed_outlives_another_form_until_it_is_sent(page, run):
    node = run.nodes.filter(status="open").earliest("pk")
    page.goto(f"{run.url}nodes/{node.name}")
    page.get_by_label("Hint").fill("Try induction")
    with page.expect_navigation():
        page.get_by_role("button", name="Set the priority").click()
    expect(page.get_by_label("Hint")).to_have_value("Try induction")
    page.get_by_role("button", name="Leave the hint").click()
    expect(page.get_by_text("The hint is on its way.")).to_be_visible()
    expect(page.get_by_label("Hint")).to_have_value("")


def test_steering_from_the_pages_shows_in_the_timeline(page, run):
    page.goto(f"{run.url}nodes/bound_59")
    page.get_by_role("link", name="File an issue").click()
    page.get_by_label("Title").fill("Too weak")
    page.get_by_label("What is wrong").fill("It holds for $n = 0$ only.")
    page.get_by_role("button", name="File the issue").click()
    expect(page.locator("#issue .katex")).to_be_visible()
    page.get_by_role("button", name="Close the issue").click()
    page.get_by_text("Steer", exact=True).click()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#state")).to_have_text("Paused")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_text("Steer", exact=True).click()
    page.get_by_role("button", name="Cancel the run").click()
    expect(page.locator("#state")).to_have_text("Cancelled")
    page.get_by_role("link", name="Timeline").click()
    page.get_by_label("Who").fill("owner")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["Cancelled", "Paused", "Closed issue", "Too weak"])


def test_the_reading_view_typesets_the_papers_macros_and_folds_the_lean(page, run):
    page.goto(f"{run.url}reading/")
    result = page.locator("#node-bound_59")
    expect(result.locator(".katex-display")).to_be_visible()
    expect(page.locator(".math.unparsed")).to_have_count(0)
    expect(result.locator(".code")).to_be_hidden()
    result.locator("summary").click()
    expect(result.locator(".code")).to_contain_text("theorem bound_59")
    result.locator(".proof a").first.click()
    expect(page.locator("article:target")).to_be_in_viewport()


def test_a_live_page_keeps_what_the_reader_selected_and_unfolded(page, run):
    first, second = run.nodes.filter(status="open").order_by("pk")[:2]
    page.goto(f"{run.url}reading/")
    page.locator(f"#node-{second} summary").click()
    page.locator(f"#node-{first} h2").select_text()
    with locked(run.pk) as current:
        second.activity = "gate"
        emit(current, "pull.opened", "test", "", second)
    expect(page.locator(f"#node-{second} .status")).to_have_text("In the gate")
    expect(page.locator(f"#node-{second} .code")).to_be_visible()
    assert page.evaluate("String(getSelection())").startswith("Lemma")


def test_the_table_sorts_and_the_lists_filter(page, run):
    dearest = run.attempts.latest("cost").node.name
    page.goto(f"{run.url}nodes/")
    page.get_by_role("link", name="Cost").click()
    expect(page.locator("tbody code").first).to_have_text(dearest)
    page.get_by_label("Any status").select_option("open")
    expect(page.locator("tbody .status")).to_have_text(["Open"] * run.nodes.filter(status="open").count())
    page.get_by_role("link", name="Pull requests").click()
    page.get_by_label("Node name").fill(dearest)
    page.keyboard.press("Enter")
    expect(page.locator("tbody .title")).to_have_text([f"Prove {dearest}"])


def test_the_charts_draw_and_follow_the_theme(page, run):
    page.goto(f"{run.url}charts/")
    expect(page.locator(".chart .cartesianlayer")).to_have_count(4)
    paper = page.locator(".chart .main-svg").first
    expect(paper).to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_text("owner").click()
    page.get_by_role("button", name="Switch light and dark").click()
    expect(paper).not_to_have_css("background-color", "rgb(255, 255, 255)")


def test_a_websocket_needs_a_signed_in_user_and_our_own_origin(page, stack, run):
    cookie = "; ".join(f"{each['name']}={each['value']}" for each in page.context.cookies())

    def listen(**headers):
        return connect(f"ws{stack.url[4:]}/live/{run.pk}/", additional_headers=headers, proxy=None)

    for headers in (
        {"Origin": stack.url},
        {"Cookie": cookie},
        {"Cookie": cookie, "Origin": "http://127.0.0.1:1"},
    ):
        with pytest.raises(InvalidStatus, match="403"):
            listen(**headers)
    with listen(Cookie=cookie, Origin=stack.url) as socket:
        steering.pause(run, "owner")
        assert "run.event" in socket.recv(timeout=30)
