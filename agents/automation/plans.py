"""The proofs that automation tries for a node, as text, cheapest first. Nothing here runs Lean."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import islice, product

from msgspec import Struct
from msgspec.structs import replace

from ci.explore import Binder

_ALTERNATIVES = "‹alternatives›"
_WINNER = "closed by "


class Plan(Struct, frozen=True):
    """A script and, for each goal that it leaves at `_ALTERNATIVES`, tactics that close it or fail."""

    script: str
    closers: tuple[str, ...] = ()

    def traced(self) -> str:
        marked = (f'(({closer}); trace "{_WINNER}{n}")' for n, closer in enumerate(self.closers))
        return self.script.replace(_ALTERNATIVES, f"first | {' | '.join(marked)}")

    def using(self, said: str) -> str:
        """The script with only the closers that did something, by what Lean said of the traced one."""
        winners = {int(number) for number in re.findall(rf"{_WINNER}(\d+)", said)} or {0}
        chosen = [closer for n, closer in enumerate(self.closers) if n in winners]
        return self.script.replace(_ALTERNATIVES, "first | " * (len(chosen) > 1) + " | ".join(chosen))


class Context(Struct, frozen=True):
    """What the plans for one node are made from. Every binder has a name once `intro` has run."""

    intro: str
    binders: tuple[Binder, ...]
    conclusion: str
    definitions: tuple[str, ...]
    lemmas: tuple[str, ...]
    grind_lemmas: tuple[str, ...]
    instances: tuple[str, ...]
    has_mathlib: bool


def introduce(binders: Sequence[Binder]) -> tuple[tuple[Binder, ...], str]:
    named: list[Binder] = []
    for index, binder in enumerate(binders):
        taken = any(binder.name == other.name for other in named)
        fresh = not binder.introduced and (taken or not binder.name)
        name = f"{'h' if binder.is_proof else 'x'}_{index}" if fresh else binder.name
        named.append(replace(binder, name=name))
    pending = " ".join(binder.name for binder in named if not binder.introduced)
    return tuple(binder for binder in named if binder.name), pending and f"intro {pending}\n"


def instances_of(lemma: str, theirs: Sequence[Binder], ours: Sequence[Binder]) -> Iterator[str]:
    """The lemma applied to the node's own variables, those of the same names first."""
    slots: list[list[str]] = []
    for binder in theirs:
        if binder.is_proof and binder.explicit:
            break
        if not binder.name or binder.is_proof or binder.type.startswith(("Type", "Sort")):
            if binder.explicit:
                slots.append(["_"])
            continue
        fitting = sorted((b.name for b in ours if b.type == binder.type), key=lambda n: n != binder.name)
        slots.append([name if binder.explicit else f"({binder.name} := {name})" for name in fitting])
    if not all(slots):
        yield f"@{lemma}"
        return
    choices = islice(product(*slots), 500)
    for arguments in sorted(choices, key=lambda chosen: -len(set(chosen))):
        yield " ".join([lemma, *arguments])


def _hinted(tactic: str, *hints: str) -> str:
    return f"{tactic} [{', '.join(hints)}]" if hints else tactic


def _haves(instances: Sequence[str]) -> str:
    return "".join(f"have := {instance}\n" for instance in instances)


def _closers(context: Context) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Two families, kept apart because a `simp` that loops takes the other alternatives down with it."""
    definitions = context.definitions
    grinding = (_hinted("grind", *definitions, *context.grind_lemmas), _hinted("grind", *definitions))
    simplifying = (
        _hinted("simp_all", *definitions, *context.lemmas) + " <;> omega",
        _hinted("simp_all", *definitions) + " <;> " + _hinted("grind", *context.grind_lemmas),
    )
    return ("rfl", *dict.fromkeys(grinding)), ("rfl", *simplifying[::-1])


def direct(context: Context) -> Iterator[Plan]:
    intro, haves = context.intro, _haves(context.instances)
    definitions, lemmas = context.definitions, context.lemmas
    if haves:
        yield Plan(f"{intro}{haves}{_ALTERNATIVES}", ("omega", "grind"))
    yield Plan(intro + _ALTERNATIVES, ("omega", "rfl"))
    if not any(binder.introduced for binder in context.binders):
        yield Plan("decide")
    if lemmas:
        yield Plan(intro + _hinted("grind", *context.grind_lemmas))
    yield Plan(intro + _hinted("simp_all", *definitions, *lemmas))
    yield Plan(intro + _hinted("grind", *definitions, *context.grind_lemmas))
    if haves:
        yield Plan(intro + haves + _hinted("grind", *definitions))
    if context.has_mathlib:
        closers = (
            "positivity",
            "ring1",
            "linarith",
            _hinted("norm_num", *definitions) + " <;> done",
            "tauto",
        )
        yield Plan(f"{intro}{haves}{_ALTERNATIVES}", closers)


def by_cases(context: Context) -> Iterator[Plan]:
    data = [binder for binder in context.binders if not binder.is_proof and binder.constructors]
    inductions = {}
    for binder in context.binders:
        if binder.recursive:
            others = [b.name for b in data if b is not binder and b.name not in binder.type.split()]
            general = f" generalizing {' '.join(others)}" if others and not binder.is_proof else ""
            inductions[f"induction {binder.name}{general}"] = binder
    splits = [*_recursions(context), *inductions]
    if plain := [f"cases {binder.name}" for binder in data if not binder.recursive][:3]:
        splits.append(" <;> ".join(plain))
    grinding, simplifying = _closers(context)
    for split in splits:
        yield Plan(f"{context.intro}{split} <;> {_ALTERNATIVES}", grinding)
    for split, binder in inductions.items():
        if context.instances and binder.type in ("Nat", "ℕ"):
            yield Plan(
                context.intro + _step(split, binder.name, context.instances), grinding[:1] + grinding[-1:]
            )
    for split in splits:
        yield Plan(f"{context.intro}{split} <;> {_ALTERNATIVES}", simplifying)


def _recursions(context: Context) -> list[str]:
    """Induction along each function that the statement applies to variables alone, latest function first."""
    stated = " ; ".join([context.conclusion, *(binder.type for binder in context.binders)])
    variable = "|".join(re.escape(binder.name) for binder in context.binders)
    found: list[str] = []
    for name in context.definitions[::-1]:
        calls = re.findall(rf"(?<![\w.]){re.escape(name)}(?: (?:{variable})(?![\w.']))+(?! [\w(\[])", stated)
        if calls or name.split(".")[-1] in stated:
            found += [f"fun_induction {call}" for call in dict.fromkeys(calls[::-1] or [name])][:2]
    return found


def _step(split: str, variable: str, instances: Sequence[str]) -> str:
    """Induction on a number, with the cited lemmas applied at each number that a case speaks of."""

    def at(*values: str) -> str:
        word = re.compile(rf"(?<=\s){re.escape(variable)}(?=\)|\s|$)")
        applied = dict.fromkeys(word.sub(value, instance) for value in values for instance in instances)
        return textwrap.indent(_haves(list(applied)) + _ALTERNATIVES, "  ")

    return f"{split} with\n| zero =>\n{at('0')}\n| succ {variable} ih =>\n{at(variable, f'({variable} + 1)')}"


def last_resorts(context: Context) -> Iterator[Plan]:
    intro, haves = context.intro, _haves(context.instances)
    grinding, simplifying = _closers(context)
    yield Plan(f"{intro}{haves}{_ALTERNATIVES}", simplifying)
    if context.definitions:
        unfold = _hinted("simp only", *context.definitions)
        yield Plan(f"{intro}{haves}{unfold} at * <;> {_ALTERNATIVES}", ("omega", "grind"))
    for binder in context.binders:
        if binder.recursive and not binder.is_proof:
            yield Plan(f"{intro}induction {binder.name} <;> {_ALTERNATIVES}", grinding + simplifying[1:])
    if context.has_mathlib:
        yield Plan(f"{intro}{haves}{_ALTERNATIVES}", ("nlinarith", "field_simp <;> ring1", "gcongr <;> done"))
        yield Plan(f"{intro}{haves}aesop")
