"""Targets and cited results, and a person's decisions on them."""

from datetime import datetime
from typing import Annotated

from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from agents.probes.flags import Flag
from dashboard.access import Request
from dashboard.api.finding import find_node, find_run
from dashboard.api.issues import IssueText, in_full
from dashboard.api.shapes import Given, record
from dashboard.rendering.nodes import signature_of
from dashboard.rendering.targets import Card, cards
from marathon.record import approvals, citations

router = Router(tags=["review"])


class Approval(BaseModel):
    by: str
    at: datetime
    waived: bool
    reason: str


class UnderReview(BaseModel):
    """A target or a cited result. A target that was removed has no text and an empty fingerprint."""

    model_config = ConfigDict(use_attribute_docstrings=True)

    name: str
    fingerprint: str
    """Of the elaborated statement and every definition under it."""
    awaits_approval: bool
    approval: Approval | None
    citation: str
    statement: str
    lean: str
    definitions: dict[str, str]
    """The Lean of each definition under the statement."""
    flags: list[Annotated[Flag, *record(Flag)]] | None
    """What Lean's probes found. Null until they have run, and it cannot be approved before."""
    read_back: str | None
    """What a model that saw only the Lean says that it asserts."""
    open_issues: list[int]


class Consent(Given):
    fingerprints: dict[str, str] = Field(min_length=1)
    """By name, as they were read. If one has changed since, nothing is approved."""
    reason: str = ""
    """Needed for a statement that is flagged vacuous or false."""


class Objection(Given):
    name: str
    comment: str


class Citation(Given):
    reference: str
    reason: str = ""


def _under_review(card: Card) -> UnderReview:
    node, given = card.node, card.approval
    return UnderReview(
        name=node.name,
        fingerprint=node.fingerprint,
        awaits_approval=node.awaits_approval,
        approval=Approval(by=given.author, at=given.created, waived=given.waived, reason=given.reason)
        if given
        else None,
        citation=node.citation,
        statement=card.text.item.statement if card.text else "",
        lean=signature_of(card.text.version) if card.text else "",
        definitions={each.item.name: each.item.code for each in card.definitions},
        flags=card.flags if card.is_probed else None,
        read_back=card.examination.read_back if card.examination else None,
        open_issues=[issue.number for issue in card.issues],
    )


@router.get("/runs/{int:run_id}/review", response=list[UnderReview])
def read_review(request: Request, run_id: int) -> list[UnderReview]:
    run = find_run(run_id)
    nodes = list(run.nodes.exclude(fingerprint="", awaits_approval=False).order_by("pk"))
    return [_under_review(card) for card in cards(run, nodes, None)]


@router.post("/runs/{int:run_id}/review/approve", response={204: None})
def approve(request: Request, run_id: int, body: Consent) -> None:
    approvals.approve(find_run(run_id), body.fingerprints, request.user.username, body.reason)


@router.post("/runs/{int:run_id}/review/send-back", response={201: IssueText})
def send_back(request: Request, run_id: int, body: Objection) -> IssueText:
    """The comment becomes an issue for the Refiner."""
    return in_full(approvals.send_back(find_run(run_id), body.name, body.comment, request.user.username))


@router.put("/runs/{int:run_id}/citations/{path:name}", response={204: None})
def propose_citation(request: Request, run_id: int, name: str, body: Citation) -> None:
    """Propose to assume an open lemma. It then awaits approval like a target."""
    citations.propose(find_node(find_run(run_id), name), body.reference, body.reason, request.user.username)


@router.delete("/runs/{int:run_id}/citations/{path:name}", response={204: None})
def withdraw_citation(request: Request, run_id: int, name: str) -> None:
    """The lemma returns to the queue."""
    citations.withdraw(find_node(find_run(run_id), name), request.user.username)
