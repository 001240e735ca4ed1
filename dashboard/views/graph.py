"""The graph page, and the nodes that it draws: all of them, those that changed, or those of the past."""

from collections.abc import Iterator

import msgspec
from django import forms
from django.http import HttpResponse, HttpResponseBadRequest
from django.urls import reverse
from django.views.decorators.gzip import gzip_page

from dashboard.access import Request
from dashboard.rendering.prose import title_text
from dashboard.views.frame import get_run, render_run
from marathon.models import Run, Status
from marathon.record import citations

LEGEND = [each for each in Status if each not in (Status.DEFINITION, Status.RETIRED)]

# Name, title, kind, status, parents, times reopened. Tuples keep 30,000 of them small on the wire.
Row = tuple[str, str, str, str, list[str], int]


class Graph(msgspec.Struct):
    """Asking for what changed since `cursor` gives all that this answer lacks."""

    cursor: int
    revision: int
    nodes: list[Row]
    removed: list[str]
    made_by: tuple[str, str] | None = None  # The title and the address of a past revision's pull request.


class GraphQuery(forms.Form):
    since = forms.IntegerField(required=False)
    revision = forms.IntegerField(required=False)


def page(request: Request, run_id: int) -> HttpResponse:
    return render_run(request, get_run(run_id), "run", "graph", legend=LEGEND)


def summary(request: Request, run_id: int) -> HttpResponse:
    """The heading alone, which every page of the run refreshes."""
    return render_run(request, get_run(run_id), request.GET.get("tab", ""), "heading")


def _at_revision(run: Run, revision: int) -> Iterator[Row]:
    """What the blueprint said then. Who was working on what is no part of a revision."""
    sound: set[str] = set()
    cited = citations.assumed_at(run, revision)
    versions = run.versions.at(revision).exclude(name="")
    for name, title, kind, is_open, parents in versions.values_list(
        "name", "title", "kind", "is_open", "parents"
    ):
        if not is_open and sound.issuperset(parents):
            sound.add(name)
        unproved = Status.CITED if name in cited else Status.OPEN
        status = unproved if is_open else Status.VERIFIED if name in sound else Status.PROVED
        yield name, title_text(title), kind, Status.DEFINITION if kind == "definition" else status, parents, 0


def _now(run: Run, since: int | None) -> tuple[list[Row], list[str]]:
    nodes = run.nodes.present() if since is None else run.nodes.filter(changed_seq__gt=since)
    columns = ("name", "current__title", "current__kind", "status", "current__parents", "reopened")
    rows = nodes.order_by("current__position").values_list(*columns)
    present = [
        (name, title_text(title), kind, status, parents, reopened)
        for name, title, kind, status, parents, reopened in rows
        if title is not None
    ]
    return present, [name for name, title, *_ in rows if title is None]


@gzip_page
def data(request: Request, run_id: int) -> HttpResponse:
    # The cursor is read before the nodes: a change between the two is sent twice, and never lost.
    run = get_run(run_id)
    query = GraphQuery(request.GET)
    if not query.is_valid():
        return HttpResponseBadRequest(query.errors.as_text(), content_type="text/plain")
    if (revision := query.cleaned_data["revision"]) is None:
        graph = Graph(run.last_event, run.revision, *_now(run, query.cleaned_data["since"]))
    else:
        graph = Graph(run.last_event, run.revision, list(_at_revision(run, revision)), [])
        if pull := run.pull_requests.filter(revision__number=revision).values("title", "number").first():
            graph.made_by = pull["title"], reverse("pull", args=[run.pk, pull["number"]])
    return HttpResponse(msgspec.json.encode(graph), content_type="application/json")
