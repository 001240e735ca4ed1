"""Answers to `agents.requests`, in the process that has Lean. Nothing here changes a blueprint."""

import json
import re
import textwrap
from collections import deque
from collections.abc import Iterable
from itertools import chain

from agents import metaprograms
from agents.requests import Disprove, LeanReply, LeanRequest, Scratch, SearchLibrary, TryTactics
from agents.search.library import search_library
from agents.showing import paragraphs
from ci import changes, explore, gate, lexing
from ci.blueprint import Blueprint
from ci.errors import ChangeError
from ci.explore import Message
from ci.facts import Checked, Facts
from ci.pool import Pool
from ci.scope import Scope

TRIAL_SECONDS = 60
_SORRY = re.compile(r"(?<![\w.'])sorry(?![\w'])")
_EXPECTS_TERM = re.compile(r"(?::=|[(⟨,]|<\||\b(?:exact|from)|\bfun\b[^\n]*(?:=>|↦))\s*\Z")

# A draft grows a few nodes at a time, and Lean is asked only about those.
_recent_drafts: deque[tuple[Facts, ...]] = deque(maxlen=4)


def serve(pool: Pool, checked: Checked, request: LeanRequest) -> LeanReply:
    if not checked.blueprint.header and not checked.blueprint.items:
        checked = Checked(Blueprint(pool.installation.default_header))
    try:
        match request:
            case Scratch():
                return _scratch(pool, checked, request)
            case TryTactics():
                return _try_tactics(pool, checked, request)
            case Disprove():
                return _disprove(pool, checked, request)
            case SearchLibrary():
                return search_library(pool, checked.blueprint.header, request.query, request.limit)
    except ChangeError as error:
        return LeanReply(False, str(error))


def _require(checked: Checked, node: str | None) -> None:
    if node and node not in checked.blueprint.nodes:
        raise ChangeError(f"The node `{node}` has been removed from the blueprint.")


def _scratch(pool: Pool, checked: Checked, request: Scratch) -> LeanReply:
    _require(checked, request.node)
    if request.draft:
        known = chain.from_iterable(_recent_drafts.copy())
        checked = gate.submit(pool, checked, request.draft, Scope("person"), known).head
        _recent_drafts.append(checked.facts)
    # The blueprint's imports are in force. Blanking these lines keeps the others at their numbers.
    code = re.sub(r"(?m)^import +[\w.]+ *$", "", request.code)
    output = explore.run(pool, checked, code, request.node)
    return LeanReply(output.ok, paragraphs([_said(output.messages), "No errors." * output.ok]))


def _said(messages: Iterable[Message]) -> str:
    kinds = {"information": "", "warning": " warning:", "error": " error:"}
    return "\n".join(f"line {m.line}:{kinds[m.severity]} {m.text.strip()}" for m in messages)


def _try_tactics(pool: Pool, checked: Checked, request: TryTactics) -> LeanReply:
    """One elaboration reaches the goal, however many candidates there are."""
    draft = request.draft
    _require(checked, draft.node)
    hole = _SORRY.search(lexing.mask(draft.tactics))
    if hole is None:
        return LeanReply(False, "The proof has no `sorry`. Put one where the candidates should be tried.")
    before, after = draft.tactics[: hole.start()], draft.tactics[hole.end() :]
    blocks = (f"(\n{textwrap.indent(textwrap.dedent(tactic), '  ')}\n)" for tactic in request.tactics)
    trial = " ".join(["marathon_try", *(json.dumps(block, ensure_ascii=False) for block in blocks)])
    trial = f"(by {trial})" if _EXPECTS_TERM.search(before) else trial
    node = changes.with_body(checked, draft.node, changes.tactic_body(before + trial + after))
    text = paragraphs([metaprograms.source("TryEach"), *draft.lemmas, node.text])
    output = explore.run(pool, checked, text, draft.node, TRIAL_SECONDS)

    results = [m.text.removeprefix("tried:") for m in output.messages if m.text.startswith("tried:")]
    if not results:
        errors = [message.text for message in output.messages if message.severity == "error"]
        return LeanReply(False, paragraphs(["Lean did not reach the first `sorry`.", *errors[:3]]))
    goal, *outcomes = json.loads(results[0])
    # A failed `grind` prints hundreds of lines after its goal. `check_proof` still shows them.
    outcomes = [outcome.partition("\n[grind] Goal diagnostics")[0] for outcome in outcomes]
    tried = (f"`{tactic}` {outcome}" for tactic, outcome in zip(request.tactics, outcomes, strict=True))
    return LeanReply(True, paragraphs([f"Goal:\n{goal}", *tried]))


def _disprove(pool: Pool, checked: Checked, request: Disprove) -> LeanReply:
    _require(checked, request.node)
    findings = explore.disprove(pool, checked, request.node, request.proof)
    faults = paragraphs(f"line {finding.node_line}: {finding.message}" for finding in findings)
    return LeanReply(not findings, faults or request.proof)
