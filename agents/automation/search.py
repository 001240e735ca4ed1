"""Putting plans to Lean until one proves the node, or the time is spent."""

import re
from collections.abc import Iterable
from itertools import chain, islice

from agents.automation.plans import Context, Plan, by_cases, direct, instances_of, introduce, last_resorts
from ci import explore
from ci.changes import Proof, tactic_body
from ci.explore import Output
from ci.facts import Checked
from ci.pool import Pool

# About a second of work: a tactic that will succeed seldom needs more, and one that loops is cut short.
HEARTBEATS = 15_000
PLAN_SECONDS = 10
PRUNING_SECONDS = 1.5
INSTANCES_PER_LEMMA = 6
# The first library search in a process builds an index, and loses that work if it is interrupted.
LIBRARY_SEARCH_SECONDS = 60


class Search:
    """Attempts at one node. `left` counts Lean's processor time, so a busy machine proves no less."""

    def __init__(self, pool: Pool, checked: Checked, node: str, seconds: float) -> None:
        self.pool, self.checked, self.node = pool, checked, node
        self.left = seconds

    def run(self, tactics: str, seconds: float = PLAN_SECONDS, heartbeats: int = HEARTBEATS) -> Output:
        limits = f"set_option linter.all false in set_option maxHeartbeats {heartbeats} in "
        text = f"{limits}{self.checked.signature(self.node)} {tactic_body(tactics)}"
        output = explore.run(self.pool, self.checked, text, self.node, seconds)
        if output.failure == "timeout" and output.seconds < seconds / 3:  # The machine was busy, not Lean.
            return explore.run(self.pool, self.checked, text, self.node, 20 * seconds)
        return output

    def proves(self, tactics: str) -> Output | None:
        if self.left <= 0:
            return None
        output = self.run(tactics)
        self.left -= output.seconds
        return output if _is_proof(output) else None

    def first(self, plans: Iterable[Plan]) -> str | None:
        for plan in dict.fromkeys(plans):
            if output := self.proves(plan.traced()):
                return plan.using(" ".join(message.text for message in output.messages))
        return None

    def from_library(self, intro: str) -> str | None:
        output = self.run(f"{intro}exact?", LIBRARY_SEARCH_SECONDS, 5 * HEARTBEATS)
        for message in output.messages if _is_proof(output) else ():
            if found := re.match(r"Try this:\s*(?:\[apply\]\s*)?(.+)", message.text, re.DOTALL):
                tactics = intro + " ".join(found[1].split())
                # A printed term does not always read back.
                if _is_proof(self.run(tactics)):
                    return tactics
        return None

    def pruned(self, tactics: str) -> str:
        """Drop the `have` lines that the proof does without, in runs of halving length."""
        self.left = PRUNING_SECONDS
        lines = dict(enumerate(tactics.split("\n")))
        pending = [[n for n, line in lines.items() if line.lstrip().startswith("have := ")]]
        while pending and (run := pending.pop(0)):
            shorter = {n: line for n, line in lines.items() if n not in run}
            if self.proves("\n".join(shorter.values())):
                lines = shorter
            elif len(run) > 1:
                pending += [run[len(run) // 2 :], run[: len(run) // 2]]
        return "\n".join(lines.values())


def prove(pool: Pool, checked: Checked, node: str, seconds: float) -> Proof | None:
    """A proof for the gate to judge, or None if none is found in about this much of Lean's time."""
    search = Search(pool, checked, node, seconds)
    if (context := _context(search)) is None:
        return None
    tactics = (
        search.first(direct(context))
        or search.from_library(context.intro)
        or search.first(chain(by_cases(context), last_resorts(context)))
    )
    if tactics is None:
        return None
    return Proof(node, search.pruned(tactics), mend_citations=True, fingerprint=checked.fingerprint(node))


def _is_proof(output: Output) -> bool:
    return output.ok and not any("declaration uses" in message.text for message in output.messages)


def _context(search: Search) -> Context | None:
    pool, checked, node = search.pool, search.checked, search.node
    if (found := explore.binders(pool, checked, node)) is None:
        return None
    binders, intro = introduce(found.binders)
    lemmas = checked.uses(node)
    definitions = [
        name
        for name in checked.definitions_under(node)
        if checked.facts_of(name).outline.keyword in ("def", "abbrev")
    ]
    instances = [
        instance
        for lemma in lemmas
        if (theirs := explore.binders(pool, checked, lemma))
        for instance in islice(instances_of(lemma, theirs.binders, binders), INSTANCES_PER_LEMMA)
    ]
    # One hint that a tactic refuses would fail it whole, so each is tried by itself first.
    trials = [f"have : True := by grind only [{name}]" for name in lemmas]
    trials += [f"have := {instance}" for instance in instances]
    script = "".join(f'first | ({t}); clear this | trace "refused {n}"\n' for n, t in enumerate(trials))
    output = search.run(f"{intro}{script}sorry") if trials else Output()
    said = {message.text for message in output.messages}
    # An error inside a term is logged and not thrown.
    first_line = checked.signature(node).count("\n") + 2 + bool(intro)
    faulty = {message.line - first_line for message in output.messages if message.severity == "error"}
    usable = [f"refused {n}" not in said and n not in faulty for n in range(len(trials))]
    return Context(
        intro=intro,
        binders=binders,
        conclusion=found.conclusion,
        definitions=tuple(definitions),
        lemmas=lemmas,
        grind_lemmas=tuple(name for name, ok in zip(lemmas, usable, strict=False) if ok),
        instances=tuple(i for i, ok in zip(instances, usable[len(lemmas) :], strict=True) if ok),
        has_mathlib=pool.installation.has_mathlib and "Mathlib" in checked.blueprint.header,
    )
