"""Issues: the list, each one's discussion, and the report of gaps in the source."""

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from dashboard.access import Request, operators, require_operator
from dashboard.forms.base import refusal_on
from dashboard.forms.filters import IssueFilters
from dashboard.forms.steering import IssueForm, ReplyForm
from dashboard.views.frame import get_run, page_of, render_run
from marathon.models import Issue, Run
from marathon.record import inheriting, issues

MOST_REOPENED = 6


def _issues(run: Run) -> QuerySet[Issue]:
    rows = run.issues.select_related("closed_by").defer("closed_by__change", "closed_by__report")
    return rows.prefetch_related("nodes")


def index(request: Request, run_id: int) -> HttpResponse:
    run, filters = get_run(run_id), IssueFilters(request.GET)
    shown = page_of(request, filters.narrow(_issues(run).order_by("-number")))
    reopened = run.nodes.present().filter(reopened__gt=0).order_by("-reopened", "pk")[:MOST_REOPENED]
    return render_run(request, run, "issues", "issues", page=shown, filters=filters, reopened=reopened)


def gaps(request: Request, run_id: int) -> HttpResponse:
    run = get_run(run_id)
    found = inheriting.source_gaps(run).annotate(repair=F("closed_by__number"))
    return render_run(request, run, "issues", "gaps", page=page_of(request, found))


def _reply(issue: Issue, action: str, text: str, by: str) -> None:
    if action == "close":
        issues.close_issue(issue, by, resolution=text)
    elif text or action != "hand-back":
        issues.comment(issue, text, by)
    if action == "hand-back":
        issues.hand_back(issue, by)


def page(request: Request, run_id: int, number: int) -> HttpResponse:
    run, form = get_run(run_id), ReplyForm(request.POST or None)
    issue = get_object_or_404(_issues(run), number=number)
    if form.is_bound:
        require_operator(request)
    if form.is_valid():
        with refusal_on(form, "text"):
            _reply(issue, request.POST.get("action", ""), form.cleaned_data["text"], request.user.username)
            return redirect("issue", run_id, number)
    repairs = issue.repairs.defer("notebook", "assignment").order_by("pk")
    return render_run(request, run, "issues", "issue", issue=issue, repairs=repairs, form=form)


@operators
def new(request: Request, run_id: int) -> HttpResponse:
    run = get_run(run_id)
    form = IssueForm(request.POST or None, initial={"nodes": request.GET.get("node")})
    if form.is_valid():
        data = form.cleaned_data
        with refusal_on(form):
            names = data["nodes"].replace(",", " ").split()
            issue = issues.open_issue(run, data["title"], data["body"], names, request.user.username)
            return redirect("issue", run_id, issue.number)
    return render_run(
        request, run, "issues", "form", form=form, heading="File an issue", button="File the issue"
    )
