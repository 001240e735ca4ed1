"""What a caller may choose when starting or configuring a run."""

from decimal import Decimal
from typing import Annotated, Any, Self

import msgspec
from msgspec.structs import replace
from pydantic import Base64Bytes, Field, model_validator

from agents import records, sources
from agents.roles import ROLES
from ci import lexing
from dashboard.api.finding import find_run, one
from dashboard.api.shapes import Given
from marathon import choices, starting
from marathon.database import refuse_unstorable
from marathon.errors import Refused
from marathon.models import LeanEnvironment, Run

Cap = Annotated[Decimal, Field(ge=0, le=choices.MAX_BUDGET, decimal_places=8)]


class Limits(Given):
    """Bounds on one attempt. Each role has its own defaults."""

    cost: Cap | None = None
    turns: int | None = Field(None, ge=1, le=10**6)
    seconds: float | None = Field(None, ge=1, le=10**7)
    rejections: int | None = Field(None, ge=1, le=10**6)


class RoleChoices(Given):
    model: str = ""
    """Empty for the run's model."""
    effort: records.Effort = "high"
    instructions: str = ""
    stronger_model: str | None = None
    """For attempts after a failure."""
    stronger_effort: records.Effort | None = None
    limits: Limits | None = None
    """Null brings the role's defaults back."""
    staff: records.Staff = "built-in"

    def over(self, present: records.RoleSettings, role: records.RoleName) -> records.RoleSettings:
        given = self.model_dump(exclude_unset=True)
        if self.limits:
            bounds = self.limits.model_dump(exclude_none=True)
            given["limits"] = replace(present.limits or ROLES[role].limits, **bounds)
        return replace(present, **given)


class Spending(Given):
    """What is left out keeps its present value, or in a new run its default."""

    budget_usd: Cap | None = None
    workers: int | None = Field(None, ge=1, le=choices.MAX_WORKERS)
    model: str | None = None
    policy: Run.Policy | None = None
    roles: dict[records.RoleName, RoleChoices] | None = None

    def chosen(self, stored_roles: object) -> dict[str, Any]:
        given = self.model_dump(mode="json", include={"workers", "model", "policy"})
        given["budget"] = self.budget_usd
        if self.roles:
            roles = given["roles"] = msgspec.convert(stored_roles, dict[str, records.RoleSettings])
            for role, wanted in self.roles.items():
                roles[role] = wanted.over(roles.get(role, records.RoleSettings("")), role)
        return {name: value for name, value in given.items() if value is not None}


class Target(Given):
    title: str = ""
    statement: str = ""
    """In words and LaTeX."""
    context: str = ""
    """The equations and definitions that it refers to."""
    lean: str = ""
    """A named `theorem`, which no agent may then change."""


class SourceFile(Given):
    """LaTeX, Markdown, text, a PDF or an archive. The name says which."""

    path: str = Field(min_length=1)
    text: str | None = None
    base64: Base64Bytes | None = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.base64 is None):
            raise ValueError("give either text or base64")
        if self.base64 == b"":
            raise ValueError("base64 is empty, or is not base64")
        return self

    @property
    def content(self) -> bytes:
        return self.base64 or (self.text or "").encode()


class NewRun(Spending):
    """Targets are needed, unless the run builds on another."""

    model_config = {
        "json_schema_extra": {
            "examples": [
                {
                    "targets": [{"statement": "The sum of the first $n$ odd numbers is $n^2$."}],
                    "budget_usd": 5,
                }
            ]
        }
    }

    targets: list[Target] = []
    title: str = ""
    source: list[SourceFile] = []
    root: str | None = None
    """The source's main file, if it has several."""
    blueprint: str = ""
    """A Lean file to start from."""
    environment: int | None = None
    """By default, core Lean."""
    from_run: int | None = None
    from_revision: int | None = None
    """By default, that run's latest."""
    waive_approval: bool = False
    """Goes on the record. It does not cover a target that Lean finds vacuous or false."""

    def request(self) -> starting.Request:
        if self.from_revision is not None and self.from_run is None:
            raise Refused("from_revision needs from_run.")
        refuse_unstorable([file.path for file in self.source], self.root)
        files = {file.path: file.content for file in self.source}
        if len(files) < len(self.source):
            raise Refused("Two files of the source have the same path.")
        paper = sources.from_uploads(files, self.root) if files else sources.Paper()
        environments = LeanEnvironment.objects.filter(pk=self.environment or 0)
        return starting.Request(
            tuple(records.Target(**each.model_dump()) for each in self.targets),
            title=self.title,
            source=paper.files,
            macros=paper.macros,
            plan=paper.plan,
            blueprint=lexing.normalise(self.blueprint),
            environment=None
            if self.environment is None
            else one(environments, f"environment {self.environment}"),
            waive_approval=self.waive_approval,
            parent=None if self.from_run is None else find_run(self.from_run),
            parent_revision=self.from_revision,
            **self.chosen({}),
        )
