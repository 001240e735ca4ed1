"""Starting a run, afresh or from an earlier one."""

import msgspec
from django import forms
from django.conf import settings
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from agents.sources.uploads import MAX_UPLOAD_BYTES
from dashboard.access import Request, operators
from dashboard.forms.base import refusal_on
from dashboard.forms.new_run import NewRunForm
from dashboard.forms.spending import choices_of
from marathon import starting
from marathon.models import Run


class Origin(forms.Form):
    parent = forms.ModelChoiceField(Run.objects.all(), required=False)
    revision = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


@operators
def page(request: Request) -> HttpResponse:
    origin = Origin(request.GET)
    if not origin.is_valid():
        raise Http404
    defaults = msgspec.structs.asdict(starting.Request(targets=())) | {"targets": "", "source": ""}
    parent, revision = origin.cleaned_data["parent"], origin.cleaned_data["revision"]
    if parent:
        defaults |= choices_of(parent)
    form = NewRunForm(request.POST or None, request.FILES or None, initial=defaults, parent=parent)
    if form.is_valid() and not {"read", "forget"} & request.POST.keys():
        with refusal_on(form):
            return redirect("run", starting.start(form.request(revision), request.user.username).pk)
    context = {
        "form": form,
        "has_key": bool(settings.ANTHROPIC_API_KEY),
        "upload_limit": MAX_UPLOAD_BYTES >> 20,
    }
    return render(request, "new_run.html", context | origin.cleaned_data)
