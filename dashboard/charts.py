"""A run's charts. However long the run, each has a bounded number of points.

Colours are named as in the style sheet, and the page resolves them for its theme.
"""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from html import escape
from itertools import accumulate
from typing import Any

from django.db.models import DateTimeField, F, Func, Q, Sum, Value
from django.db.models.functions import Mod
from django.urls import reverse
from django.utils import timezone
from plotly import graph_objects as go

from dashboard import figures
from marathon.models import Outcome, Role, Run

MAX_POINTS = 300
MAX_BARS = 600
UNITS = {"hours": 3600, "minutes": 60, "seconds": 1}
ROLE_COLOURS = {
    Role.WORKER: "var(--open)",
    Role.REFINER: "var(--blocked)",
    Role.BLUEPRINTER: "var(--cited)",
    Role.REVIEWER: "var(--gate)",
    Role.READER: "var(--ink)",
    Role.AUTOMATION: "var(--proved)",
    Role.CERTIFIER: "var(--verified)",
    Role.PERSON: "var(--bad)",
    Role.IMPORTER: "var(--line-strong)",
}
OTHER_COLOUR = "var(--muted)"
PATTERNS = ("", "/", ".", "x")  # Colour tells the role, and these the model.


def _unit(seconds: float) -> str:
    return next((unit for unit, size in UNITS.items() if seconds >= 3 * size), "seconds")


@dataclass(frozen=True)
class Clock:
    """Time since the run began, which reads the same in every time zone."""

    start: datetime
    now: datetime

    @property
    def unit(self) -> str:
        return _unit((self.now - self.start).total_seconds())

    def at(self, moment: datetime) -> float:
        return round((moment - self.start).total_seconds() / UNITS[self.unit], 4)

    @property
    def axis(self) -> dict[str, object]:
        title = {"text": f"{self.unit} since the start"}
        return {"title": title, "range": [0, self.at(self.now)], "hoverformat": ".1f"}


def _figure(traces: list[Any], x: dict[str, Any], y: dict[str, Any], **layout: object) -> go.Figure:
    axis = {"gridcolor": "var(--line)", "zerolinecolor": "var(--line-strong)", "automargin": True}
    axis |= {"title_font_size": 12, "ticklabelstandoff": 4}
    return go.Figure(traces, {"template": "none"}).update_layout(
        xaxis=axis | x,
        yaxis=axis | {"rangemode": "tozero"} | y,
        font={"family": "Inter, sans-serif", "size": 12, "color": "var(--muted)"},
        hoverlabel={"bgcolor": "var(--surface)", "font": {"color": "var(--ink)"}},
        paper_bgcolor="var(--surface)",
        plot_bgcolor="var(--surface)",
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        legend={"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        showlegend=True,
        uirevision="kept",
        **layout,
    )


def _progress(run: Run, clock: Clock) -> go.Figure:
    stride = run.revision // MAX_POINTS + 1
    sampled = run.revisions.alias(step=Mod("number", stride)).filter(Q(step=0) | Q(number=1))
    rows = list(sampled.order_by("number").values_list("created", "total", "proved", "verified"))
    rows.append((clock.now, run.total, run.proved, run.verified))
    times = [clock.at(time) for time, *_ in rows]
    series = [
        ("Verified", "verified", "solid", [verified for *_, verified in rows]),
        ("Proved", "proved", "dot", [proved for *_, proved, _ in rows]),
        ("Open or cited", "open", "solid", [total - proved for _, total, proved, _ in rows]),
    ]
    traces = [
        go.Scatter(x=times, y=counts, name=name, mode="lines", line=_steps(f"var(--{colour})", dash))
        for name, colour, dash, counts in series
    ]
    return _figure(traces if run.revision else [], clock.axis, {}, hovermode="x unified")


def _steps(colour: str, dash: str = "solid") -> dict[str, str]:
    return {"color": colour, "dash": dash, "shape": "hv"}


def _spend(run: Run, clock: Clock) -> go.Figure:
    step = timedelta(seconds=(clock.now - clock.start).total_seconds() // MAX_POINTS + 1)
    binned = Func(
        Value(step), F("started"), Value(clock.start), function="date_bin", output_field=DateTimeField()
    )
    rows = run.calls.exclude(cost=None).annotate(time=binned).values_list("role", "model", "time")
    spent: dict[tuple[str, str], dict[datetime, float]] = defaultdict(lambda: defaultdict(float))
    for role, model, time, cost in rows.annotate(total=Sum("cost")).order_by("role", "model"):
        spent[role, model][min(time + step, clock.now)] += float(cost)
    times = sorted({clock.start, clock.now}.union(*spent.values()))
    x = [clock.at(time) for time in times]
    models = sorted({model for _, model in spent}, key=lambda model: (model != run.model, model))
    traces = [
        go.Scatter(
            x=x,
            y=[round(total, 4) for total in accumulate(by_time[time] for time in times)],
            name=escape(f"{Role(role).label}, {model}", quote=False),  # plotly reads labels as markup
            mode="lines",
            stackgroup="spend",
            line=_steps(ROLE_COLOURS.get(Role(role), OTHER_COLOUR)),
            fillpattern_shape=PATTERNS[models.index(model) % len(PATTERNS)],
        )
        for (role, model), by_time in spent.items()
    ]
    if traces:
        cap = go.Scatter(
            x=[0, x[-1]], y=[float(run.budget)] * 2, mode="lines", line=_steps("var(--bad)", "dash")
        )
        # Far above the spend, the cap would flatten it. A click in the legend draws it.
        traces.append(
            cap.update(name=f"Cap, ${run.budget:,.2f}", visible=run.budget < 10 * run.cost or "legendonly")
        )
    return _figure(traces, clock.axis, {"tickprefix": "$", "hoverformat": ",.2f"}, hovermode="x unified")


def _attempts(run: Run, clock: Clock) -> go.Figure:
    """The latest attempts, each in the first lane that was free when it started."""
    latest = run.attempts.exclude(started=None).order_by("-pk")[:MAX_BARS]
    rows = latest.values_list("started", "ended", "pk", "role", "node__name", "outcome")
    spans = sorted(
        (clock.at(start), clock.at(end or clock.now), pk, role, node, outcome)
        for start, end, pk, role, node, outcome in rows
        if start
    )
    free_from: list[float] = []
    bars: dict[Role, list[tuple[object, ...]]] = defaultdict(list)
    for start, end, pk, role, node, outcome in spans:
        lane = next((i for i, time in enumerate(free_from) if time <= start), len(free_from))
        free_from[lane : lane + 1] = [end]
        label = f"{Role(role).label} {pk}{f' on {node}' if node else ''}: {outcome or 'running'}"
        hatching = "/" if outcome in (Outcome.FAILED, Outcome.ISSUE, Outcome.STOPPED) else ""
        link = reverse("attempt", args=[run.pk, pk])
        bars[Role(role)].append((start, end - start, lane, escape(label, quote=False), hatching, link))
    traces = []
    for role, own in bars.items():
        own.sort(key=lambda bar: bool(bar[4]))  # The legend copies the first bar, which should be plain.
        starts, lengths, lanes, labels, hatchings, links = zip(*own, strict=True)
        marker = {"color": ROLE_COLOURS.get(role, OTHER_COLOUR), "pattern": {"shape": hatchings, "size": 5}}
        bar = go.Bar(
            base=starts, x=lengths, y=lanes, orientation="h", width=0.8, name=role.label, marker=marker
        )
        traces.append(bar.update(hovertext=labels, hoverinfo="text", customdata=links))
    x = clock.axis | {"range": [spans[0][0] if len(spans) == MAX_BARS else 0, clock.at(clock.now)]}
    y = {"visible": False, "range": [max(len(free_from), 6), -1]}
    return _figure(traces, x, y, barmode="overlay")


def _time_use(run: Run) -> go.Figure:
    roles = figures.by_role(run)
    series = [
        ("Model", "var(--open)", [each.model for each in roles]),
        ("Lean", "var(--proved)", [each.lean for each in roles]),
        ("Queue", "var(--line-strong)", [each.queue.total_seconds() for each in roles]),
    ]
    unit = _unit(max((max(seconds, default=0) for *_, seconds in series)))
    labels = [each.role.label for each in roles]
    traces = [
        go.Bar(
            x=[each / UNITS[unit] for each in seconds],
            y=labels,
            orientation="h",
            name=name,
            marker_color=colour,
        )
        for name, colour, seconds in series
    ]
    x = {"title": {"text": unit}, "hoverformat": ".1f"}
    y = {"range": [max(len(roles), 4) - 0.5, -0.5], "showgrid": False, "ticksuffix": " "}
    return _figure(traces if roles else [], x, y, barmode="stack")


def of_run(run: Run) -> dict[str, object]:
    clock = Clock(run.created, run.ended or timezone.now())
    charts = {
        "progress": _progress(run, clock),
        "spend": _spend(run, clock),
        "attempts": _attempts(run, clock),
        "time": _time_use(run),
    }
    return {name: figure.to_dict() for name, figure in charts.items()}
