"""Running a search tactic in a person's draft. The gate refuses one, and asks for what it finds."""

import re

from msgspec.structs import replace

from agents.requests import LeanReply, TryTactics
from ci import lexing
from ci.changes import Proof
from marathon.models import Run
from marathon.transport import calls, delivery
from marathon.transport.requests import Explore

_HOLE = re.compile(r"(?<![\w.'])(?:sorry|(exact|apply|rw|try)\?)(?![\w'?%])")
_WAIT_SECONDS = 120


def first_search(run: Run, draft: Proof) -> str:
    """The goal at the draft's first search and what that finds, unless a `sorry` comes before it."""
    found = _HOLE.search(lexing.mask(draft.tactics))
    if not (found and found[1]):
        return ""
    holed = replace(draft, tactics=f"{draft.tactics[: found.start()]}sorry{draft.tactics[found.end() :]}")
    request = Explore(run.pk, TryTactics(holed, (found[0],)))
    return calls.ask(run.environment.queue(delivery.LEAN), request, LeanReply, _WAIT_SECONDS).text
