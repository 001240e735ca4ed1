"""What agents are told of a source, beyond its text."""

import re
from collections.abc import Callable, Iterable, Mapping

from agents.requests import LeanReply, LeanRequest, Scratch
from agents.sources.plan import lean_names
from ci.certificate import STANDARD_AXIOMS

_COMMAND = re.compile(r"\\[A-Za-z@]+")
_AXIOMS = re.compile(r"'(\S+)' (?:does not depend on any axioms|depends on axioms: \[([^\]]*)\])")


def plan_with_library(plan: str, lean: Callable[[LeanRequest], LeanReply]) -> str:
    """The plan, and which of its Lean names the environment already has with a complete proof."""
    if not (names := lean_names(plan)):
        return plan
    printed = lean(Scratch("\n".join(f"#print axioms {name}" for name in names))).text
    done = [
        name
        for name, axioms in _AXIOMS.findall(printed)
        if set(re.findall(r"[^\s,]+", axioms)).issubset(STANDARD_AXIOMS)
    ]
    if not done:
        return f"{plan}\n\nThe Lean environment proves none of these Lean names."
    return (
        f"{plan}\n\nThe Lean environment already has these, with complete proofs. Use them by name, and "
        f"make no node for them or for what only they need: {', '.join(done)}"
    )


def macros_in(texts: Iterable[str], macros: Mapping[str, str]) -> str:
    """For a reader who does not see the source."""
    used: dict[str, str] = {}
    pending = _COMMAND.findall(" ".join(texts))
    for name in pending:
        if name in macros and name not in used:
            used[name] = macros[name]
            pending += _COMMAND.findall(macros[name])
    lines = [f"{name} = {body}" for name, body in used.items()]
    return "\n".join(["The author's macros in the targets:", *lines]) if lines else ""
