"""A run, and what it is given."""

from decimal import Decimal
from typing import TYPE_CHECKING

import msgspec
from django.db import models
from django.utils import timezone

from agents.records import RoleSettings
from marathon.models.hosts import LeanEnvironment

if TYPE_CHECKING:
    from marathon.models.reviews import Certificate


class Source(models.Model):
    """The paper. Runs that build on one another share it."""

    name = models.TextField(blank=True)
    files = models.JSONField(default=list, help_text="agents.records.SourceFile, the root first.")
    macros = models.JSONField(default=dict)
    plan = models.TextField(blank=True, help_text="A leanblueprint's labels and graph, for the Blueprinter.")


class State(models.TextChoices):
    DRAFTING = "drafting"
    REVIEWING = "reviewing"
    APPROVAL = "approval", "Awaiting approval"
    PROVING = "proving"
    CERTIFYING = "certifying"
    PAUSED = "paused"
    COMPLETE = "complete"
    CONDITIONAL = "conditional"
    CANCELLED = "cancelled"
    FAILED = "failed"


ENDED = (State.COMPLETE, State.CONDITIONAL, State.CANCELLED, State.FAILED)


class Need(models.TextChoices):
    """What a run needs from a person."""

    APPROVAL = "approval"
    KEY = "key", "An API key"
    BUDGET = "budget", "A higher cap"
    DECISION = "decision", "A decision"
    RESUME = "resume", "To be resumed"


class Run(models.Model):
    class Policy(models.TextChoices):
        EAGER = "eager", "Any open node"
        LEAVES = "leaves", "Only nodes whose parents are proved"

    title = models.CharField(max_length=200)
    author = models.CharField(max_length=200)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True)
    environment = models.ForeignKey(LeanEnvironment, models.PROTECT, related_name="runs")
    source = models.ForeignKey(Source, models.PROTECT, related_name="runs")
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="children")
    parent_revision = models.PositiveIntegerField(null=True)

    budget = models.DecimalField(max_digits=16, decimal_places=8, help_text="The cap, in dollars.")
    workers = models.PositiveIntegerField()
    policy = models.CharField(max_length=10, choices=Policy, default=Policy.EAGER)
    model = models.CharField(max_length=200)
    roles = models.JSONField(
        default=dict, help_text="agents.records.RoleSettings, for roles that have their own."
    )
    waive_approval = models.BooleanField(default=False)

    state = models.CharField(max_length=12, choices=State, default=State.DRAFTING)
    waiting_for = models.TextField(default="Waiting for a worker process to pick up the run.")
    needs = models.CharField(max_length=10, choices=Need, blank=True)
    stuck = models.BooleanField(default=False, help_text="Nothing more happens until a person acts.")
    cost = models.DecimalField(max_digits=16, decimal_places=8, default=Decimal(0))
    drafted = models.BooleanField(
        default=False, help_text="The blueprint covers the targets that were asked for."
    )
    paused = models.BooleanField(default=False, help_text="By a person.")
    hold = models.CharField(max_length=10, choices=Need, blank=True, help_text="What model calls wait for.")
    hold_reason = models.TextField(blank=True)
    backoff_until = models.DateTimeField(null=True, help_text="No model is called before this time.")
    backoff_reason = models.TextField(blank=True)
    resumed = models.DateTimeField(default=timezone.now, help_text="Failures before this time are forgiven.")
    progressed = models.DateTimeField(default=timezone.now, help_text="When a node was last proved.")

    revision = models.PositiveIntegerField(default=0, help_text="0 until the first merge.")
    total = models.PositiveIntegerField(default=0, help_text="Proof nodes.")
    proved = models.PositiveIntegerField(default=0, help_text="Proof nodes with a proof, verified or not.")
    verified = models.PositiveIntegerField(default=0)
    last_event = models.PositiveIntegerField(default=0)

    replayed = (
        "state",
        "needs",
        "budget",
        "workers",
        "model",
        "cost",
        "revision",
        "total",
        "proved",
        "verified",
    )

    def __str__(self) -> str:
        return self.title

    def settings_of(self, role: str) -> RoleSettings:
        if role in self.roles:
            own = msgspec.convert(self.roles[role], RoleSettings)
            return own if own.model else msgspec.structs.replace(own, model=self.model)
        # Whoever reviews also reads back, unless the reader has settings of its own.
        staff = self.settings_of("reviewer").staff if role == "reader" else "built-in"
        return RoleSettings(self.model, staff=staff)

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def certificate(self) -> "Certificate | None":
        """A run that a withdrawn citation has reopened has none, though its revision is the same."""
        if self.state not in (State.COMPLETE, State.CONDITIONAL):
            return None
        return self.certificates.filter(revision=self.revision).order_by("pk").last()

    @property
    def is_backing_off(self) -> bool:
        return self.backoff_until is not None and self.backoff_until > timezone.now()

    @property
    def group(self) -> str:
        """The Channels group that hears of this run's events."""
        return f"run.{self.pk}"


class Target(models.Model):
    """A result that the person asked for, in their words."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="targets")
    title = models.TextField(blank=True)
    statement = models.TextField()
    context = models.TextField(blank=True, help_text="What the statement refers to in the source.")
    lean = models.TextField(blank=True, help_text="The statement in Lean, which pins it against agents.")

    class Meta:
        ordering = ("pk",)
