"""Work under a lease: who did it, and what was said."""

from __future__ import annotations

from decimal import Decimal

import msgspec
from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents import records
from marathon.models.blueprints import Node
from marathon.models.runs import Run


class Role(models.TextChoices):
    BLUEPRINTER = "blueprinter"
    REVIEWER = "reviewer", "Target-Reviewer"
    WORKER = "worker"
    REFINER = "refiner"
    READER = "reader"
    AUTOMATION = "automation"
    PROBER = "prober", "Probes"
    IMPORTER = "importer"
    PERSON = "person"
    CERTIFIER = "certifier"


AGENT_ROLES = (Role.BLUEPRINTER, Role.REVIEWER, Role.WORKER, Role.REFINER, Role.READER)
PROVING_ROLES = (Role.WORKER, Role.AUTOMATION)
# After this many, the attempt may be what kills its process, and with it the work of every other run.
MAX_LAPSES = 5


class Outcome(models.TextChoices):
    MERGED = "merged"
    CLEAN = "clean", "Clean verdict"
    ISSUE = "issue", "Filed an issue"
    CITATION = "citation", "Proposed a citation"
    READ_BACK = "read_back", "Read back"
    PROBED = "probed"
    CERTIFIED = "certified"
    FAILED = "failed"
    STOPPED = "stopped"


class AttemptQuerySet(models.QuerySet["Attempt"]):
    def live(self) -> AttemptQuerySet:
        return self.filter(ended=None)


class Attempt(models.Model):
    """One goal, tried once. It returns to the queue, with its transcript, whenever its lease is lost."""

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        SUSPENDED = "suspended", "Waiting for a repair"
        ENDED = "ended"

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    role = models.CharField(max_length=12, choices=Role)
    node = models.ForeignKey(Node, models.CASCADE, null=True, related_name="attempts")
    issues = models.ManyToManyField("Issue", related_name="repairs", help_text="A Refiner's goal.")
    revision = models.PositiveIntegerField(help_text="The revision that it started from.")
    model = models.CharField(max_length=200, blank=True)
    assignment = models.JSONField(null=True, help_text="An agent's agents.records.Assignment.")

    queue = models.CharField(max_length=40)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    phase = models.CharField(max_length=40, blank=True)
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    message = models.TextField(blank=True, help_text="Why it ended so.")
    notebook = models.JSONField(default=dict, help_text="An agent's agents.records.Notebook.")

    fence = models.PositiveIntegerField(
        default=0, help_text="Rises with each lease; older ones cannot write."
    )
    holder = models.CharField(max_length=200, blank=True)
    lease_until = models.DateTimeField(null=True)
    lapses = models.PositiveIntegerField(default=0, help_text="Leases that ran out since it last got on.")

    queued = models.DateTimeField(default=timezone.now)
    started = models.DateTimeField(null=True)
    ended = models.DateTimeField(null=True)
    cost = models.DecimalField(max_digits=16, decimal_places=8, default=Decimal(0))
    model_seconds = models.FloatField(default=0)
    lean_seconds = models.FloatField(default=0)

    objects = AttemptQuerySet.as_manager()

    replayed = ("role", "node_id", "state", "outcome", "fence", "cost")

    class Meta:
        indexes = [
            models.Index(fields=["run"], condition=Q(ended=None), name="live_attempts"),
            models.Index(fields=["run", "role", "ended"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["node", "role"], condition=Q(ended=None), name="one_live_attempt_per_node"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_role_display()} {self.pk}"

    @property
    def is_at_gate(self) -> bool:
        """Whether all that is left of it is a recorded pull request, which any gate worker can finish."""
        return self.queue.startswith("gate.")


class Turn(models.Model):
    """One message of a transcript."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="turns", db_index=False)
    number = models.PositiveIntegerField()
    # Text, because jsonb reorders keys and the API refuses a history that was edited.
    data = models.TextField(help_text="An agents.records.Turn, as JSON.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("number",)
        constraints = [models.UniqueConstraint(fields=["attempt", "number"], name="one_turn_per_number")]

    @property
    def record(self) -> records.Turn:
        return msgspec.json.decode(self.data, type=records.Turn)


class Hint(models.Model):
    """A person's advice, for the running and later attempts on a node, or for those that have no node."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="hints")
    node = models.ForeignKey(Node, models.CASCADE, null=True, related_name="hints")
    author = models.CharField(max_length=200)
    text = models.TextField()
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("pk",)
