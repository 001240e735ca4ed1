"""A person's own proof or statement, through the same gate as any other change."""

from typing import Any

import msgspec
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from ci.changes import Proof
from ci.item import Item
from ci.report import Report
from dashboard.access import Request, operators
from dashboard.forms.base import refusal_on
from dashboard.forms.editing import NodeForm, ProofForm
from dashboard.rendering.nodes import signature_of, typeset
from dashboard.rendering.reports import judged
from dashboard.views.frame import get_run, render_run
from marathon import searching
from marathon.models import PullRequest, Run, Version
from marathon.record import pulls

MAX_PARENTS_SHOWN = 40


def _gate(
    request: Request, run: Run, version: Version, form: ProofForm | NodeForm, verb: str
) -> HttpResponse:
    """Checks the change, or submits it. Unless it merges, the form comes back with the gate's report."""
    feedback: dict[str, Any] = {}
    if form.is_valid():
        with refusal_on(form):
            change = form.change(Item(version.text))
            if request.POST.get("action") == "submit":
                pull = pulls.submit_as_person(run, change, f"{verb} {version.name}", request.user.username)
                report = msgspec.convert(pull.report, Report | None)
                if pull.state == PullRequest.State.MERGED and report and report.reopens_review:
                    return redirect("review", run.pk)
                if pull.state != PullRequest.State.REJECTED:
                    return redirect("pull", run.pk, pull.number)
            else:
                report = pulls.check_as_person(run, change)
            feedback = {"report": report, "judged": judged(run, run.revision, change, report)}
            if isinstance(change, Proof):
                feedback["found"] = searching.suggestions(run, change, signature_of(version))
    parents = run.versions.at(run.revision).filter(name__in=version.parents)[:MAX_PARENTS_SHOWN]
    text, *others = typeset(run, [version, *parents])
    return render_run(
        request, run, "nodes", "editor", form=form, verb=verb, text=text, parents=others, **feedback
    )


@operators
def prove(request: Request, run_id: int, name: str) -> HttpResponse:
    run = get_run(run_id)
    version = get_object_or_404(run.versions.exclude(kind="definition"), name=name, until=None)
    form = ProofForm(request.POST or None, initial={"proof": Item(version.text).proof})
    return _gate(request, run, version, form, "Prove")


@operators
def edit(request: Request, run_id: int, name: str) -> HttpResponse:
    run = get_run(run_id)
    version = get_object_or_404(run.versions, name=name, until=None)
    item = Item(version.text)
    written = {part: getattr(item, part) for part in ("code", "title", "statement", "proof")}
    form = NodeForm(request.POST.copy() or None, initial=written | {"version": version.pk})
    if form.is_valid() and form.cleaned_data["version"] != version.pk:
        form.add_error(None, f"{name} changed while you were editing. Compare it with your text, then go on.")
        form.data = {**request.POST.dict(), "version": version.pk}
    return _gate(request, run, version, form, "Edit")
