"""A run as a terminal or a script sees it."""

import math
import shutil
import time
from typing import Any, TextIO

from ci.text import printable
from marathon import steering
from marathon.database import briefly
from marathon.errors import Refused
from marathon.models import Event, Need, Run
from marathon.record import staffing

_POLL_SECONDS = 0.1
_BAR_WIDTH = 20
_SECONDS_FOR_WORKERS = 15
_UNATTENDED = "No worker is running yet. If `up` has --no-workers, start `marathon worker`."
_NEWS = (
    "pull.merged",
    "pull.rejected",
    "issue.filed",
    "issue.set_aside",
    "target.approved",
    "citation.proposed",
    "run.backoff",
    "run.held",
)


@briefly
def find(run_id: int) -> Run:
    run = Run.objects.select_related("environment").filter(pk=run_id).first()
    if run is None:
        raise Refused(f"There is no run {run_id}.")
    return run


def summary(run: Run) -> dict[str, Any]:
    return {
        "id": run.pk,
        "state": run.state,
        "nodes": {"total": run.total, "proved": run.proved, "verified": run.verified},
        "cost_usd": float(run.cost),
        "budget_usd": float(run.budget),
        "title": run.title,
        "revision": run.revision,
        "needs": run.needs or None,
        "waiting_for": _waiting_for(run),
    }


def describe(run: Run) -> str:
    counts = f"{run.proved} of {run.total} nodes proved, {run.verified} verified, ${run.cost:.2f} spent"
    lines = [f"Run {run.pk}: {run.state}. {counts}.", *_waiting_for(run).split("\n")]
    return "\n".join(map(printable, lines))


def remedy(run: Run) -> str:
    """Where the person can do what the run needs."""
    match run.needs:
        case Need.BUDGET:
            return f"To raise the cap: marathon steer {run.pk} --budget USD"
        case Need.RESUME:
            return f"To go on: marathon steer {run.pk} --resume"
        case Need.KEY:
            return f"Once that is mended: marathon status {run.pk} --wait"
    return f"Open run {run.pk} in the dashboard, which `marathon up` serves."


@briefly
def _waiting_for(run: Run) -> str:
    if run.has_ended or run.stuck or staffing.is_attended():
        return run.waiting_for
    return (
        f"No worker is running. Go on with `marathon up` or `marathon status {run.pk} --wait`, "
        "or with `marathon worker` if `up` has --no-workers."
    )


def wait(run: Run, output: TextIO) -> Run:
    """Show progress until the run ends, or can go no further without a person."""
    briefly(steering.look_again)(run)
    seen, live = run.last_event, output.isatty()
    clear = "\r\x1b[K" if live else ""
    print(f"Following run {run.pk}. After Ctrl-C, `marathon status {run.pk} --wait` goes on.", file=output)
    look_at = time.monotonic() + _SECONDS_FOR_WORKERS
    try:
        while True:
            run = find(run.pk)
            if time.monotonic() > look_at:
                look_at = math.inf
                if not briefly(staffing.is_attended)():
                    print(clear + _UNATTENDED, file=output, flush=True)
            for actor, text in _news(run, seen):
                print(
                    clear + printable(f"[{run.proved}/{run.total}] {actor}: {text}"), file=output, flush=True
                )
            seen = run.last_event
            if run.has_ended or run.stuck:
                return run
            if live:
                print(
                    clear + _progress(run)[: shutil.get_terminal_size().columns - 1],
                    end="",
                    file=output,
                    flush=True,
                )
            time.sleep(_POLL_SECONDS)
    finally:
        print(clear, end="", file=output, flush=True)


@briefly
def _news(run: Run, seen: int) -> list[tuple[str, str]]:
    if run.last_event == seen:
        return []
    events = Event.objects.filter(run=run, seq__gt=seen, seq__lte=run.last_event, kind__in=_NEWS).order_by(
        "seq"
    )
    return [(actor, text.partition("\n")[0]) for actor, text in events.values_list("actor", "summary")]


def _progress(run: Run) -> str:
    verified, proved = (_BAR_WIDTH * count // (run.total or 1) for count in (run.verified, run.proved))
    bar = ("█" * verified).ljust(proved, "▒").ljust(_BAR_WIDTH, "·")
    return printable(f"{bar} {run.proved}/{run.total}  ${run.cost:.2f}  {run.waiting_for}")
