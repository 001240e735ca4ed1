"""Changes submitted to the gate."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from marathon.models.attempts import Attempt
from marathon.models.blueprints import Node
from marathon.models.runs import Run


class PullRequest(models.Model):
    """One submission and its verdict. A mended change is a new pull request of the same attempt."""

    class State(models.TextChoices):
        CHECKING = "checking", "In the gate"
        MERGED = "merged"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"

    run = models.ForeignKey(Run, models.CASCADE, related_name="pull_requests", db_index=False)
    number = models.PositiveIntegerField()
    title = models.TextField()
    author = models.CharField(max_length=200)
    role = models.CharField(max_length=12, help_text="The scope that the gate holds it to.")
    attempt = models.ForeignKey(Attempt, models.CASCADE, null=True, related_name="pull_requests")
    node = models.ForeignKey(Node, models.CASCADE, null=True, related_name="pull_requests")
    change = models.JSONField(help_text="A ci.changes.Change.")
    scope = models.JSONField(help_text="A ci.scope.Scope.")
    defects = models.JSONField(default=list, help_text="A Refiner's agents.records.Defect for each issue.")
    base = models.PositiveIntegerField(help_text="The revision that it was judged against.")
    created = models.DateTimeField(default=timezone.now)

    state = models.CharField(max_length=10, choices=State, default=State.CHECKING)
    decided = models.DateTimeField(null=True)
    report = models.JSONField(null=True, help_text="The gate's report.")
    retired = ArrayField(models.TextField(), default=list)
    downgraded = ArrayField(models.TextField(), default=list)

    replayed = ("number", "state")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_pull_per_number")]

    def __str__(self) -> str:
        return f"pull request {self.number}"

    @property
    def headline(self) -> str:
        """An agent's title may go on to explain the change, as a commit message does."""
        return self.title.partition("\n")[0]

    @property
    def description(self) -> str:
        return self.title.partition("\n")[2].strip()
