"""Nodes made from the parts that an agent supplies, so that labels and placeholders cannot be wrong."""

import re
from typing import Annotated

from agents.tools.base import ToolError, filled
from ci import lexing
from ci.changes import tactic_body
from ci.item import Item, cited_labels, without_placeholder

Title = Annotated[str, filled("One line.")]
Statement = Annotated[str, filled("LaTeX for exactly what the Lean says.")]
Argument = Annotated[str, filled("LaTeX for the argument. It must \\cref exactly the lemmas that it uses.")]


def placeholder(proof: str) -> str:
    """The tactic of an open node: it lists the lemmas and theorems that the prose cites."""
    labels = [label for label in cited_labels(proof) if label.startswith(("lem:", "thm:"))]
    names = ", ".join(label[4:].replace("-", "_") for label in labels)
    return f"sorry_using [{names}]" if names else "sorry"


def make_node(lean: str, title: str, statement: str, proof: str, tactics: str | None = None) -> Item:
    """A lemma or theorem comes as its statement alone, and is left open unless `tactics` are given."""
    declared = Item.declared(lean)
    if declared.kind is None:
        raise ToolError(f"This is not a named definition, lemma or theorem:\n{lean}")
    if declared.is_proof_node:
        if not proof:
            raise ToolError(f"`{declared.name}` needs `proof`: its argument in prose.")
        lean = f"{_without_body(declared.name, lean)} {tactic_body(tactics or placeholder(proof))}"
    return Item.node(declared.kind, declared.name, lean, title=title, statement=statement, proof=proof)


def _without_body(name: str, lean: str) -> str:
    lean = without_placeholder(lean)
    outside, brackets = lexing.mask(lean), 1
    while brackets:
        outside, brackets = re.subn(r"[(\[{⟨][^()\[\]{}⟨⟩]*[)\]}⟩]", " ", outside)
    if outside.count(":=") > len(re.findall(r"\b(?:let|have)I?\b", outside)):
        raise ToolError(f"Give `{name}` as its statement only: `lean` must stop before `:=`.")
    return lean
