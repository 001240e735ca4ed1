"""A paper and a nearly finished blueprint of any size, drawn afresh from a seed.

The proofs are quick, so that a timing shows Marathon's own work and not Lean's.
"""

import io
import random
import zipfile
from dataclasses import dataclass

from ci.changes import tactic_body
from ci.item import Item, Kind, label_for
from ci.repair import placeholder_body

OPEN_LEMMAS = 4
NODES_PER_TARGET = 75
_SENTENCES = (
    r"Fix $\varepsilon > 0$, and let $\op{A} \subseteq \mathbb{Z}/p\mathbb{Z}$ have density $\delta$.",
    r"By partial summation, $\sum_{n \le x} \Lambda(n)/n = \log x + O(1)$, uniformly in the modulus.",
    r"The \emph{minor arcs} contribute at most \[ \int_0^1 |S(\alpha)|^2 \, d\alpha \ll N \log N. \]",
    r"We may assume, as Erd\H{o}s did, that no element of the sieve divides another.",
    r"Hence $\lVert f * g \rVert_\infty \le \lVert f \rVert_2 \lVert g \rVert_2$, by Cauchy--Schwarz.",
)


def _prose(dice: random.Random, sentences: int) -> str:
    return " ".join(f"{dice.choice(_SENTENCES)} Put $k = {dice.randrange(10**6)}$." for _ in range(sentences))


def paper(results: int, seed: int) -> bytes:
    """A zip of LaTeX files: 3 KB for each result, with its proof."""
    dice, sections = random.Random(seed), {}
    for number in range(results):
        kind = "theorem" if number % 10 == 0 else "lemma"
        earlier = dice.randrange(number + 1)
        sections.setdefault(f"part{number // 15}", [rf"\section{{Part {number // 15}}}"]).append(
            rf"""{_prose(dice, 5)} \begin{{equation}}\label{{eq:{number}}} x_{{{number}}} = 1 \end{{equation}}

\begin{{{kind}}}\label{{res:{number}}} Assume \eqref{{eq:{earlier}}}. {_prose(dice, 3)} \end{{{kind}}}
\begin{{proof}} By \ref{{res:{earlier}}}. % check this
{_prose(dice, 18)} \end{{proof}}"""
        )
    root = [
        r"\documentclass{amsart}\newtheorem{theorem}{Theorem}[section]\newtheorem{lemma}[theorem]{Lemma}",
        r"\newcommand{\op}[1]{\mathcal{#1}}\begin{document}",
        *(rf"\input{{{name}}}" for name in sections),
        r"\end{document}",
    ]
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, parts in {"main": root, **sections}.items():
            zipped.writestr(f"{name}.tex", "\n\n".join(parts))
    return archive.getvalue()


@dataclass(frozen=True)
class Development:
    """Each of `open` is a lemma with no parent, which `omega` proves."""

    text: str
    open: list[str]


def statement(name: str, constant: int, kind: Kind = "lemma") -> str:
    return f"{kind} {name} (a b : Nat) : a ≤ a + b + {constant}"


def development(size: int, seed: int) -> Development:
    dice = random.Random(seed)
    names: list[str] = []
    unused: list[str] = []
    items, left_open = [], []
    for number in range(size):
        prose = {"title": f"Sieve estimate {number}", "statement": _prose(dice, 3)}
        if number % 12 == 0 and number < size - 1:
            lean = f"def level_{number} (n : Nat) : Nat := n + {dice.randrange(10**4)}"
            items.append(Item.node("definition", f"level_{number}", lean, **prose))
            continue
        kind: Kind = "theorem" if (size - 1 - number) % NODES_PER_TARGET == 0 else "lemma"
        name = f"sieve_{number}"
        is_open = kind == "lemma" and number > (len(left_open) + 0.5) * size / (OPEN_LEMMAS + 1)
        is_open &= len(left_open) < OPEN_LEMMAS
        parents = {*dice.sample(names, min(len(names), dice.randrange(3))), *unused[-dice.randint(1, 2) :]}
        parents = sorted({*parents, *unused} if kind == "theorem" else () if is_open else parents)
        tactics = "".join(f"have := {parent} a b\n" for parent in parents) + "omega"
        body = placeholder_body([]) if is_open else tactic_body(tactics)
        cited = "".join(rf" See \cref{{{label_for('lemma', parent)}}}." for parent in parents)
        lean = f"{statement(name, dice.randrange(10**4), kind)} {body}"
        items.append(Item.node(kind, name, lean, **prose, proof=_prose(dice, 6) + cited))
        unused = [each for each in unused if each not in parents] + [name] * (kind == "lemma")
        names += [name] * (kind == "lemma")
        left_open += [name] * is_open
    return Development("\n\n".join(["import Architect", *(item.text for item in items)]) + "\n", left_open)
