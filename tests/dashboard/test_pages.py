from itertools import product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.invented_run import grow, invent
from marathon.models import Run, Source, WorkerProcess
from marathon.record import issues
from marathon.record.events import emit, locked
from tests.dashboard.routes import PAGES, routes


def queries(client, address):
    client.get(address)
    with CaptureQueriesContext(connection) as captured:
        assert client.get(address).status_code == 200
    return len(captured)


def test_no_page_makes_more_queries_for_a_larger_run(operator, run):
    def counts(run):
        addresses = routes(run)
        lemma = run.nodes.filter(status="verified").exclude(current__parents=[]).earliest("pk").name
        addresses["panel"] += f"?node={lemma}"
        addresses["node"] = f"/runs/{run.pk}/nodes/{lemma}"
        return {name: queries(operator, addresses[name]) for name in PAGES}

    small = counts(run)
    assert counts(invent(grow(600))) == small


def test_every_page_of_a_run_with_no_blueprint_opens(operator, run):
    addresses = routes(run)
    empty = Run.objects.create(environment=run.environment, source=run.source, budget=0, workers=1)
    for name in set(PAGES) - {"node", "attempt", "issue", "pull"}:
        assert operator.get(addresses[name].replace(f"/{run.pk}/", f"/{empty.pk}/")).status_code == 200, name
    assert "no blueprint to export" in operator.get(f"/runs/{empty.pk}/download/", follow=True).text


def test_no_query_string_breaks_a_page(operator, run):
    addresses = routes(run)
    keys = ("page", "q", "node", "sort", "status", "role", "revision", "since", "from", "tab", "parent")
    for name, value in product((*PAGES, "new-run"), ("", "-1", "\0", "9" * 30, "²", "' OR 1=1")):
        for query in (dict.fromkeys(keys, value), {"node": "bound_5", "revision": value}):
            assert operator.get(addresses[name], query).status_code in (200, 400, 404), name


def test_what_does_not_exist_is_not_found(viewer, run):
    for path in ("nodes/nothing", "issues/999/", "pulls/99999999999999999999/", "attempts/0/"):
        assert viewer.get(f"/runs/{run.pk}/{path}").status_code == 404
    assert viewer.get("/runs/0/").status_code == 404


def test_the_graph_sends_only_what_changed_since_a_cursor(viewer, run):
    address = f"/runs/{run.pk}/graph.json"
    whole = viewer.get(address).json()
    node = run.nodes.filter(status="open").earliest("pk")
    with locked(run.pk) as current:
        node.activity = "gate"
        emit(current, "pull.opened", "test", "", node)
    [[name, _, _, status, *_]] = viewer.get(address, {"since": whole["cursor"]}).json()["nodes"]
    assert len(whole["nodes"]) == 60
    assert (name, status) == (node.name, "gate")


def test_the_graph_at_a_revision_has_the_statuses_of_that_time(viewer, run):
    def statuses(revision):
        return [
            row[3] for row in viewer.get(f"/runs/{run.pk}/graph.json?revision={revision}").json()["nodes"]
        ]

    assert set(statuses(1)) == {"definition", "open"}
    assert statuses(5).count("open") == run.total - 4
    assert statuses(run.revision).count("verified") == run.verified


def test_the_table_sorts_and_filters(viewer, run):
    def rows(**query):
        return list(viewer.get(f"/runs/{run.pk}/nodes/", query).context["page"])

    costs = [node.cost or 0 for node in rows(sort="-cost")]
    assert costs == sorted(costs, reverse=True) and costs[0] > 0
    assert {node.status for node in rows(status="open")} == {"open"}
    assert [node.name for node in rows(q="bound_59")] == ["bound_59"]


def test_issues_filter_by_node_role_state_and_defect(viewer, run):
    gap = run.issues.create(number=99, title="A gap", role="reviewer", state="closed", defect="source_gap")
    gap.nodes.add(run.nodes.get(name="bound_5"))
    for query in ("node=bound_5", "role=reviewer", "state=closed", "defect=source_gap", "q=gap"):
        assert list(viewer.get(f"/runs/{run.pk}/issues/?{query}").context["page"]) == [gap]
    assert list(viewer.get(f"/runs/{run.pk}/gaps/").context["page"]) == [gap]


def test_pull_requests_filter_by_the_defect_that_they_repaired(viewer, run):
    repair = run.pull_requests.get(number=3)
    for number in (98, 99):
        run.issues.create(number=number, state="closed", defect="drift", closed_by=repair)
    for defect, expected in {"drift": [repair], "source_gap": []}.items():
        assert list(viewer.get(f"/runs/{run.pk}/pulls/?defect={defect}").context["page"]) == expected


def test_a_node_says_why_it_is_not_green(viewer, run):
    def panel(node):
        return viewer.get(f"/runs/{run.pk}/panel/", {"node": node.name}).text

    node = run.nodes.filter(status="open").exclude(current__uses=[]).earliest("pk")
    assert "notice" not in panel(node)
    issues.open_issue(run, "The parent is false", "", node.current.uses[:1], "owner")
    assert "waits for a repair" in panel(node) and "The parent is false" in panel(node)
    assert "rests on results that have none" in panel(run.nodes.filter(status="proved").earliest("pk"))


def test_a_run_with_no_worker_process_says_that_it_stands_still(viewer, run):
    addresses = ("/", f"/runs/{run.pk}/")
    assert all("No worker process" in viewer.get(address).text for address in addresses)
    WorkerProcess.objects.create(name="w", queues=["agents"], slots=1, has_key=False, seen=timezone.now())
    assert not any("No worker process" in viewer.get(address).text for address in addresses)


def test_the_charts_add_up_to_the_run(viewer, run):
    charts = viewer.get(f"/runs/{run.pk}/charts.json").json()
    final = {
        name: {trace["name"]: trace["y"][-1] for trace in chart["data"]} for name, chart in charts.items()
    }
    assert final["progress"] == {
        "Verified": run.verified,
        "Proved": run.proved,
        "Open or cited": run.total - run.proved,
    }
    assert final["spend"] == {
        f"Worker, {run.model}": pytest.approx(float(run.cost)),
        "Cap, $120.00": run.budget,
    }
    assert len(charts["attempts"]["data"][0]["x"]) == run.attempts.count()


def test_the_timeline_leaves_bookkeeping_out_until_asked(viewer, run):
    with locked(run.pk) as current:
        emit(current, "call.reserved", "test", "Reserved a dollar")
    for about, is_shown in {"": False, "all": True, "call": True, "pull": False}.items():
        assert ("Reserved a dollar" in viewer.get(f"/runs/{run.pk}/timeline/?about={about}").text) == is_shown


def test_a_run_that_builds_on_another_lists_the_gaps_found_in_their_source(viewer, run):
    gap = run.issues.create(number=99, title="Fails at zero", state="closed", defect="source_gap")
    later = Run.objects.get(pk=run.pk)
    later.pk, later.parent = None, run
    later.save()
    assert gap in viewer.get(f"/runs/{later.pk}/gaps/").context["page"]
    assert b"Fails at zero" in viewer.get(f"/runs/{later.pk}/export/report").content
    Run.objects.filter(pk=later.pk).update(source=Source.objects.create())
    assert not viewer.get(f"/runs/{later.pk}/gaps/").context["page"]


def test_a_clean_verdict_is_shown_only_for_the_statements_that_it_saw(viewer, run):
    seen = dict(run.nodes.exclude(fingerprint="").values_list("name", "fingerprint"))
    run.reviews.create(
        attempt=run.attempts.latest("pk"), revision=1, fingerprints=seen, summary="All is well"
    )
    assert "All is well" in viewer.get(f"/runs/{run.pk}/review/").text
    run.nodes.filter(name=next(iter(seen))).update(fingerprint="changed")
    page = viewer.get(f"/runs/{run.pk}/review/").text
    assert "All is well" not in page and "verdict is not about these" in page
