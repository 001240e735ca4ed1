"""Running the search tactics in a person's draft. The gate refuses them, and asks for what they find."""

import re

from agents.requests import LeanReply, Scratch
from ci import lexing
from ci.changes import Proof, tactic_body
from marathon.models import Run
from marathon.transport import calls, delivery
from marathon.transport.requests import Explore

_SEARCH = re.compile(r"(?<![\w.'])(?:exact|apply|rw|try)\?")
_WAIT_SECONDS = 120


def suggestions(run: Run, draft: Proof, declaration: str) -> str:
    """All that Lean says of a draft that has a search, run as scratch code. Otherwise nothing."""
    if not _SEARCH.search(lexing.mask(draft.tactics)):
        return ""
    code = "\n\n".join([*draft.lemmas, f"{declaration} {tactic_body(draft.tactics)}"])
    request = Explore(run.pk, Scratch(code, draft.node))
    said = calls.ask(run.environment.queue(delivery.LEAN), request, LeanReply, _WAIT_SECONDS).text
    return re.sub(r"(?m)^line \d+: |^No errors\.$", "", said).strip()  # The lines are not the editor's.
