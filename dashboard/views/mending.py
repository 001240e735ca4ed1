"""A second try for an uploaded blueprint that the gate refused, with nothing else to type again."""

import msgspec
from django import forms
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from ci.changes import Change
from ci.report import Report
from ci.text import MAX_BLUEPRINT_BYTES, decode
from dashboard.access import Request, operators
from dashboard.forms.base import Text, refusal_on
from dashboard.rendering.reports import judged, submitted
from dashboard.views.frame import get_run, render_run
from marathon import starting
from marathon.models import State


class MendingForm(forms.Form):
    blueprint = Text(rows=18, code=True, required=False, help_text="Mend it here, or upload it afresh.")
    blueprint_file = forms.FileField(required=False)


@operators
def page(request: Request, run_id: int) -> HttpResponse:
    run = get_run(run_id)
    if run.state != State.FAILED:
        raise Http404
    pull = get_object_or_404(run.pull_requests, number=1)
    change, report = msgspec.convert(pull.change, Change), msgspec.convert(pull.report, Report | None)
    initial = {"blueprint": submitted(run, pull.base, change).render()}
    form = MendingForm(request.POST or None, request.FILES or None, initial=initial)
    if form.is_valid():
        with refusal_on(form):
            text = form.cleaned_data["blueprint"]
            if upload := form.cleaned_data["blueprint_file"]:
                text = decode(upload.name, upload.read(), MAX_BLUEPRINT_BYTES)
            return redirect("run", starting.start_again(run, text, request.user.username).pk)
    feedback = {"report": report, "judged": judged(run, pull.base, change, report)}
    return render_run(request, run, "mend", "mend", form=form, **feedback)
