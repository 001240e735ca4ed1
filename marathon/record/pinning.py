"""Targets that a person wrote in Lean, which no agent may change."""

from ci.blueprint import Blueprint
from ci.item import Item
from marathon.models import Target
from marathon.record import revisions


def _declarations(lean: str) -> list[Item]:
    return [Item.declared(item.code) for item in Blueprint.parse(lean).items]


def states_theorem(lean: str) -> bool:
    return any(item.kind == "theorem" for item in _declarations(lean))


def as_written(run_id: int) -> tuple[str, ...]:
    return tuple(Target.objects.filter(run=run_id).exclude(lean="").values_list("lean", flat=True))


def as_standing(run_id: int) -> tuple[str, ...]:
    """The pinned declarations as the blueprint has them now, since a person may have edited them."""
    names = [item.name for lean in as_written(run_id) for item in _declarations(lean)]
    checked = revisions.current(run_id).checked
    return tuple(checked.declaration(name) for name in names if name in checked.blueprint.nodes)
