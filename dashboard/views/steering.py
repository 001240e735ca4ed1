"""What an operator does to a run as it goes. Each action is an event with its author."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from dashboard.access import Request, operators
from dashboard.forms.base import refusal_on
from dashboard.forms.spending import SpendingForm, choices_of
from dashboard.forms.steering import CitationForm, HintForm, PriorityForm
from dashboard.views.frame import get_run, refusal_as_message, render_run
from marathon import steering
from marathon.record import citations

CONTROLS = {"pause": steering.pause, "resume": steering.resume, "cancel": steering.cancel}


def _back(request: Request, run_id: int) -> HttpResponse:
    """To the page where the button was."""
    origin = request.headers.get("Referer", "")
    if url_has_allowed_host_and_scheme(origin, request.get_host()) and not origin.endswith(request.path):
        return redirect(origin)
    return redirect("run", run_id)


@operators
@require_POST
def control(request: Request, run_id: int) -> HttpResponse:
    if (action := request.POST.get("action", "")) not in CONTROLS:
        raise BadRequest
    with refusal_as_message(request):
        CONTROLS[action](get_run(run_id), request.user.username)
    return _back(request, run_id)


@operators
@require_POST
def steer_node(request: Request, run_id: int, name: str) -> HttpResponse:
    node, form = get_object_or_404(get_run(run_id).nodes, name=name), PriorityForm(request.POST)
    with refusal_as_message(request):
        if "retry" in request.POST:
            steering.retry(node, request.user.username)
            messages.success(request, f"{name} will be tried again.")
        elif form.is_valid():
            steering.prioritise(node, form.cleaned_data["priority"], request.user.username)
        else:
            messages.error(request, f"Priority: {form.errors['priority'][0]}")
    return _back(request, run_id)


@operators
@require_POST
def stop(request: Request, run_id: int, attempt_id: int) -> HttpResponse:
    with refusal_as_message(request):
        steering.stop(get_object_or_404(get_run(run_id).attempts, pk=attempt_id), request.user.username)
    return _back(request, run_id)


@operators
def hint(request: Request, run_id: int) -> HttpResponse:
    run, form = get_run(run_id), HintForm(request.POST or None)
    if form.is_valid():
        name = form.cleaned_data["node"]
        node = get_object_or_404(run.nodes, name=name) if name else None
        with refusal_on(form):
            steering.hint(run, node, form.cleaned_data["text"], request.user.username)
            messages.success(request, "The hint is on its way.")
            return _back(request, run_id)
    return render_run(
        request, run, "attempts", "form", form=form, heading="Leave a hint", button="Leave the hint"
    )


@operators
def configure(request: Request, run_id: int) -> HttpResponse:
    run = get_run(run_id)
    form = SpendingForm(request.POST or None, initial=choices_of(run))
    if form.is_valid():
        with refusal_on(form):
            steering.configure(run, request.user.username, **form.spending())
            messages.success(request, "Saved.")
            return redirect("run", run_id)
    return render_run(request, run, "", "settings", form=form)


@operators
def cite(request: Request, run_id: int, name: str) -> HttpResponse:
    run, form = get_run(run_id), CitationForm(request.POST or None)
    node = get_object_or_404(run.nodes, name=name)
    if form.is_valid():
        with refusal_on(form):
            citations.propose(node, **form.cleaned_data, by=request.user.username)
            return redirect("review", run_id)
    heading = f"Assume {name} as a cited result"
    return render_run(
        request, run, "nodes", "form", form=form, heading=heading, button="Put it up for review"
    )
