"""The review of a run's targets and cited results, and a person's decision on each."""

import hashlib
from collections.abc import Sequence

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from dashboard.access import Request, require_operator
from dashboard.forms.base import Text, refusal_on
from dashboard.rendering.pairing import Pairing
from dashboard.rendering.targets import cards
from dashboard.views.frame import get_run, page_of, render_run
from marathon.models import Node, Role, Run
from marathon.record import approvals, citations, reviewing

PAGE_SIZE = 25


class DecisionForm(forms.Form):
    """Beside these fields come the names, each with the fingerprint that the page showed."""

    action = forms.ChoiceField(choices=[(each, each) for each in ("approve", "send-back", "withdraw")])
    comment = Text(required=False)


def _decide(request: Request, run: Run, action: str, comment: str) -> None:
    by, name = request.user.username, request.POST.get("node", "")
    if action == "approve":
        seen = dict(zip(request.POST.getlist("node"), request.POST.getlist("fingerprint"), strict=False))
        approvals.approve(run, seen, by, comment)
    elif action == "send-back":
        approvals.send_back(run, name, comment, by)
        messages.success(request, "Sent back. Your comment is now an issue for the Refiner.")
    else:
        citations.withdraw(get_object_or_404(run.nodes, name=name), by)
        messages.success(request, f"{name} is not assumed: it is back in the queue, to be proved.")


def _edition(nodes: Sequence[Node]) -> str:
    """Changes when anything that a person could approve does."""
    return hashlib.sha256(repr([(node.pk, node.fingerprint) for node in nodes]).encode()).hexdigest()[:16]


def page(request: Request, run_id: int) -> HttpResponse:
    """The page never changes a statement under its reader's eyes: it says that it is out of date."""
    run, form = get_run(run_id), DecisionForm(request.POST or None)
    if form.is_bound:
        require_operator(request)
    if form.is_valid():
        with refusal_on(form):
            _decide(request, run, **form.cleaned_data)
            is_done = form.cleaned_data["action"] == "approve" and not run.nodes.filter(awaits_approval=True)
            return redirect("run", run_id) if is_done else redirect(request.get_full_path())
    nodes = list(run.nodes.exclude(fingerprint="", awaits_approval=False).order_by("-awaits_approval", "pk"))
    # What is shown must be no older than the fingerprints that an approval sends back.
    run.refresh_from_db(fields=["revision"])
    edition = _edition(sorted(nodes, key=lambda node: node.pk))
    shown = page_of(request, nodes, PAGE_SIZE)
    review = run.reviews.select_related("issue").order_by("pk").last()
    pairing = Pairing(run)
    dealt = cards(run, list(shown), review)
    context = {
        "page": shown,
        "cards": [(card, pairing.likeliest_first(card.node.name)) for card in dealt],
        "unpaired": pairing.left_over,
        "routine": [
            card for card in dealt if card.node.awaits_approval and card.text and not card.needs_reason
        ],
        "review": review,
        "is_outdated": review and not reviewing.is_current(run, review),
        "is_read_back": any(card.examination and card.examination.read_back for card in dealt),
        "working": set(
            run.attempts.live().filter(role__in=(Role.REVIEWER, Role.READER)).values_list("role", flat=True)
        ),
        "has_key": bool(settings.ANTHROPIC_API_KEY),
        "form": form,
        "live": f"{request.path}?page={shown.number}&edition={edition}",
        "is_stale": request.GET.get("edition", edition) != edition,
    }
    return render_run(request, run, "review", "review", **context)
