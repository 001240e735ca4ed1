"""`agents.protocols.Workspace` over the record. It needs only a lease."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache

import msgspec
from django.db.models import F, Q

from agents import records
from agents.probes.flags import describe
from agents.requests import LeanReply, LeanRequest
from agents.sources.briefing import macros_in, plan_with_library
from ci.facts import Checked
from ci.report import Report
from ci.scope import Scope
from marathon.database import briefly, storable
from marathon.models import Attempt, Hint, Issue, Node, Outcome, Role, Source, Target
from marathon.record import approvals, attempts, pinning, pulls, revisions
from marathon.record.attempts import Lease
from marathon.transport import calls, delivery
from marathon.transport.requests import Check, Explore


@dataclass
class Workspace:
    lease: Lease

    @cached_property
    def attempt(self) -> Attempt:
        """As it was when first read: only for what does not change."""
        rows = Attempt.objects.select_related("run__environment", "node").defer("notebook")
        return briefly(rows.get)(pk=self.lease.attempt)

    @property
    def assignment(self) -> records.Assignment:
        return msgspec.convert(self.attempt.assignment, records.Assignment)

    @briefly
    def blueprint(self) -> Checked:
        return revisions.current(self.lease.run).checked

    @briefly
    def targets(self) -> Sequence[records.Target]:
        rows = Target.objects.filter(run=self.lease.run)
        return [records.Target(row.title, row.statement, row.context, row.lean) for row in rows]

    def source(self) -> Sequence[records.SourceFile]:
        return (
            _source(self.attempt.run.source_id)
            if self.attempt.role in (Role.BLUEPRINTER, Role.REFINER)
            else ()
        )

    def briefing(self) -> str:
        if self.attempt.role not in (Role.BLUEPRINTER, Role.REVIEWER):
            return ""
        run = self.attempt.run
        plan, macros = briefly(Source.objects.values_list("plan", "macros").get)(pk=run.source_id)
        if self.attempt.role == Role.BLUEPRINTER:
            return plan_with_library(plan, self.lean)
        found = {name: describe(each.found) for name, each in briefly(approvals.examinations)(run).items()}
        flags = [f"Lean's probes of {name}:\n{text or 'They flag nothing.'}" for name, text in found.items()]
        notation = macros_in((f"{each.statement} {each.context}" for each in self.targets()), macros)
        return "\n\n".join(filter(None, [notation, *flags]))

    @briefly
    def issues(self) -> Mapping[int, records.Issue]:
        rows = self.attempt.issues.filter(state=Issue.State.OPEN).prefetch_related("nodes", "comments")
        return {issue.number: _as_record(issue) for issue in rows.order_by("number")}

    @briefly
    def disputes(self) -> Mapping[str, records.Dispute]:
        rows = Issue.objects.filter(run=self.lease.run, state=Issue.State.OPEN).order_by("disproof")
        named = rows.values_list("nodes__name", "number", "disproof", "attempt__node__name")
        return {
            name: records.Dispute(number, bool(disproof) and name == own)
            for name, number, disproof, own in sorted(named, key=lambda row: row[0] == row[3])
            if name
        }

    @briefly
    def past_attempts(self) -> Sequence[records.PastAttempt]:
        role = self.attempt.role
        roles = (role, Role.WORKER) if role == Role.REFINER else (role,)
        # A Worker that a repair stopped may have left a draft that still serves.
        useful = Q(outcome=Outcome.FAILED) | Q(outcome=Outcome.STOPPED, role=Role.WORKER) & ~Q(notebook={})
        run = self.attempt.run
        here = Q(run=run)
        if run.parent_id:  # its dead ends are dead ends here too
            here |= Q(run=run.parent_id, role=Role.WORKER, revision__lte=run.parent_revision)
        rows = Attempt.objects.filter(useful, here, role__in=roles).order_by("pk")
        return [
            records.PastAttempt(node, message, msgspec.convert(notebook, records.Notebook))
            for node, message, notebook in rows.values_list("node__name", "message", "notebook")
        ]

    @briefly
    def hints(self) -> Sequence[str]:
        if self.attempt.role == Role.READER:
            return []  # the read-back is blind
        return list(
            Hint.objects.filter(run=self.lease.run, node=self.attempt.node).values_list("text", flat=True)
        )

    @briefly
    def notebook(self) -> records.Notebook:
        stored = Attempt.objects.values_list("notebook", flat=True).get(pk=self.lease.attempt)
        return msgspec.convert(stored, records.Notebook)

    @briefly
    def save_notebook(self, notebook: records.Notebook) -> None:
        attempts.write(self.lease, notebook=storable(notebook), phase=notebook.phase or "")

    def check(self, pull_request: records.PullRequest) -> Report:
        request = Check(self.lease.run, pull_request.change, self._scope(pull_request))
        with self._in_lean(delivery.GATE) as queue:
            return calls.call(queue, request, Report, self.lease.stop)

    def submit(self, pull_request: records.PullRequest) -> Report:
        title = pull_request.summary.strip() or f"{self.attempt}'s change"
        scope = self._scope(pull_request)
        with self._in_lean(delivery.GATE) as queue:
            return pulls.submit(self.lease, queue, pull_request.change, scope, title, pull_request.defects)

    def lean(self, request: LeanRequest) -> LeanReply:
        with self._in_lean(delivery.LEAN) as queue:
            try:
                return calls.call(queue, Explore(self.lease.run, request), LeanReply, self.lease.stop)
            except calls.Failed as error:
                return LeanReply(False, f"Lean could not answer: {error}")

    @contextmanager
    def _in_lean(self, kind: str) -> Iterator[str]:
        started = time.monotonic()
        yield self.attempt.run.environment.queue(kind)
        spent = F("lean_seconds") + (time.monotonic() - started)
        briefly(Attempt.objects.filter(pk=self.lease.attempt).update)(lean_seconds=spent)

    @briefly
    def _scope(self, pull_request: records.PullRequest) -> Scope:
        """From the attempt's record, never from what the agent says of itself."""
        role, node = self.attempt.role, self.attempt.node
        if role == Role.WORKER and node:
            return Scope(
                "sketch" if pull_request.sketch and self.assignment.may_sketch else "worker", node.name
            )
        if role == Role.BLUEPRINTER:
            return Scope("blueprinter", pinned=pinning.as_written(self.lease.run))
        if role != Role.REFINER:
            raise PermissionError(f"{self.attempt} may change nothing.")
        bounded = not self.attempt.issues.filter(state=Issue.State.OPEN, nodes=None).exists()
        named = Node.objects.filter(issues__run=self.lease.run, issues__state=Issue.State.OPEN)
        names = tuple(sorted(set(named.values_list("name", flat=True)))) if bounded else None
        return Scope("refiner", issue_nodes=names, pinned=pinning.as_standing(self.lease.run))


@lru_cache(maxsize=4)
@briefly
def _source(source_id: int) -> tuple[records.SourceFile, ...]:
    files = Source.objects.values_list("files", flat=True).get(pk=source_id)
    return msgspec.convert(files, tuple[records.SourceFile, ...])


def _as_record(issue: Issue) -> records.Issue:
    body = "\n\n".join(
        [issue.body, *(f"{each.author} comments: {each.text}" for each in issue.comments.all())]
    )
    return records.Issue(issue.title, body, tuple(node.name for node in issue.nodes.all()), issue.disproof)
