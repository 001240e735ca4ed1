"""Lean at a point of a blueprint, for questions that change nothing."""

from typing import Literal

from msgspec import Struct

from ci import lexing
from ci.changes import tactic_body
from ci.checker import Remark
from ci.elaboration import Elaboration, read_meaning
from ci.facts import Checked, Facts, Meaning, Outline
from ci.item import Item
from ci.pool import Pool
from ci.process import LeanFailure
from ci.report import Failure, Finding
from ci.skeleton import Skeleton

# Library search would offer these lemmas, so they must be there although nothing names them.
_SEARCHES = ("exact?", "apply?", "rw?")


class Message(Struct, frozen=True):
    """`line` counts from 1 in the text that was run, and `column` from 0."""

    severity: Literal["information", "warning", "error"]
    line: int
    column: int
    text: str


class Output(Struct, frozen=True):
    messages: tuple[Message, ...] = ()
    failure: Failure | None = None
    # Lean's own processor time, which does not depend on how busy the machine is.
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        return not self.failure and all(message.severity != "error" for message in self.messages)


class Binder(Struct, frozen=True):
    """`introduced` is true left of the colon. `name` is empty when the statement gives none."""

    name: str
    type: str
    introduced: bool
    explicit: bool
    is_proof: bool
    # Of the binder's type, if it is inductive.
    constructors: int
    recursive: bool


class Binders(Struct, frozen=True):
    binders: tuple[Binder, ...]
    conclusion: str


class _Judged(Struct):
    findings: list[Remark]
    outline: Outline = Outline()
    meaning: Meaning | None = None


def _skeleton(pool: Pool, checked: Checked, before: str | None) -> Skeleton:
    # Automation and agents ask many questions in a row at the same point.
    recent: dict[str | None, Skeleton] = vars(checked).setdefault("skeletons", {})
    if (skeleton := recent.get(before)) is None:
        if len(recent) > 8:
            recent.clear()
        skeleton = recent[before] = Skeleton.above(checked, before, pool.installation.identity)
    return skeleton


def run(pool: Pool, checked: Checked, text: str, before: str | None = None, seconds: float = 30) -> Output:
    """Run any commands just above a node, or at the end of the file. No rule of the gate applies."""
    skeleton = _skeleton(pool, checked, before)
    searches = any(search in text for search in _SEARCHES)
    place = skeleton.place(skeleton.entries if searches else skeleton.named(frozenset(lexing.words(text))))
    try:
        with pool.checker(skeleton.header, free=True) as checker:
            if not checker.imported:
                return Output(tuple(Message("error", 1, 0, f.message) for f in checker.header_findings))
            fields = place.load(checker)
            started = checker.process.cpu_seconds()
            try:
                messages = checker.ask(tuple[Message, ...], seconds, op="run", text=text, **fields)
            finally:
                if checker.process.alive:
                    seconds = checker.process.cpu_seconds() - started
            return Output(messages, seconds=seconds)
    except LeanFailure as failure:
        return Output((Message("error", 1, 0, str(failure)),), failure.kind, seconds)


def judge(pool: Pool, checked: Checked, text: str, before: str | None = None) -> Facts:
    """The gate's verdict on the Lean of one node, as if it stood just above `before`."""
    facts, prove = Elaboration(pool).step(_skeleton(pool, checked, before), Item(lexing.normalise(text)))
    return prove() if prove else facts


def binders(pool: Pool, checked: Checked, name: str) -> Binders | None:
    """Every variable and hypothesis of a proof node, in order. None if Lean cannot say."""
    skeleton = _skeleton(pool, checked, name)
    item = checked.item(name)
    place = skeleton.place_of_stub(item, checked.facts_of(name).outline)
    try:
        with pool.checker(skeleton.header, free=True) as checker:
            found = checker.ask(list[Binders], op="binders", text=item.text, **place.load(checker))
    except LeanFailure:
        return None
    return found[0] if found else None


def disprove(pool: Pool, checked: Checked, node: str, tactics: str) -> list[Finding]:
    """Why the tactics do not prove the negation of the node's statement: nothing, if they do."""
    skeleton = Skeleton.through(checked, node, pool.installation.identity)
    name = f"disproof_{checked.fingerprint(node)[:8]}"
    text = f"@[blueprint] theorem {name} : ¬ type_of% @{node} {tactic_body(tactics)}"
    place = skeleton.place(skeleton.named(frozenset(lexing.words(text))))
    try:
        with pool.checker(skeleton.header) as checker:
            request = place.load(checker) | {"text": text, "bare": True}
            read = checker.ask(_Judged, op="read", **request)
            judged = checker.ask(_Judged, op="elaborate", audit=True, **request)
    except LeanFailure as failure:
        return [Finding("compilation", str(failure))]
    # The first line is ours, so lines are made to count in the author's tactics.
    placed = (remark.placed(text) for remark in dict.fromkeys(read.findings + judged.findings))
    findings = [Finding(f.check, f.message, node, max(1, f.line - 1), max(1, f.line - 1)) for f in placed]
    if findings or judged.meaning is None or read.outline.placeholder:
        return findings or [Finding("well-formedness", "A disproof must be complete.", node)]
    meaning = read_meaning(judged.meaning)
    return [
        Finding("soundness", f"A disproof cannot rest on `{used}`, which is not verified.", node)
        for used in meaning.proof_uses
        if used not in checked.verified and used not in meaning.statement_uses
    ]
