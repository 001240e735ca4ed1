"""Starting a run: from a paper, from an uploaded blueprint, or from an earlier run."""

from decimal import Decimal

import msgspec
from django.conf import settings
from django.db import connection, transaction
from msgspec import Struct

from agents import records
from agents.prices import DEFAULT_MODEL
from ci.blueprint import Blueprint
from ci.changes import Upload
from ci.gate import past_limits
from ci.scope import Scope
from ci.text import MAX_BLUEPRINT_BYTES
from marathon import choices, environments, titles
from marathon.control import standing
from marathon.database import refuse_unstorable
from marathon.errors import Refused
from marathon.models import LeanEnvironment, Role, Run, Source, Target
from marathon.record import attempts, inheriting, pinning, pulls
from marathon.record.events import emit, locked
from marathon.transport import delivery

MAX_TARGETS = 200
MAX_TARGET_LENGTH = 200_000


class Request(Struct, frozen=True):
    """With a `parent`, the targets add to that run's, and its source and title serve unless given."""

    targets: tuple[records.Target, ...]
    title: str = ""
    source: tuple[records.SourceFile, ...] = ()
    macros: dict[str, str] = {}
    plan: str = ""
    blueprint: str = ""
    environment: LeanEnvironment | None = None
    model: str = DEFAULT_MODEL
    budget: Decimal = Decimal(50)
    workers: int = 16
    policy: str = Run.Policy.EAGER.value
    roles: dict[str, records.RoleSettings] = {}
    waive_approval: bool = False
    parent: Run | None = None
    parent_revision: int | None = None  # by default, its latest


def start(request: Request, by: str) -> Run:
    _validate(request)
    parent = request.parent
    inherited = inheriting.prepare(parent, request.parent_revision) if parent else None
    environment = parent.environment if parent else request.environment or environments.core()
    old = (
        [records.Target(t.title, t.statement, t.context, t.lean) for t in parent.targets.all()]
        if parent
        else []
    )
    known = {(target.statement.strip(), target.lean.strip()) for target in old}
    new = [
        target for target in request.targets if (target.statement.strip(), target.lean.strip()) not in known
    ]
    with transaction.atomic():
        run = Run.objects.create(
            pk=_next_number(),
            title=_title(request),
            author=by,
            environment=environment,
            source=parent.source if parent and not request.source else _store_source(request),
            parent=parent,
            parent_revision=inherited.revision if inherited else None,
            budget=request.budget,
            workers=request.workers,
            policy=request.policy,
            model=request.model,
            roles=msgspec.to_builtins(request.roles),
            waive_approval=request.waive_approval,
            drafted=bool(inherited and inherited.drafted and not new and not request.blueprint.strip()),
        )
        Target.objects.bulk_create(Target(run=run, **msgspec.structs.asdict(target)) for target in old + new)
        with locked(run.pk) as run:
            emit(run, "run.started", by, "Started the run" + ", waiving approval" * request.waive_approval)
            if inherited:
                inheriting.carry_over(run, inherited)
            if request.blueprint.strip():
                change = (
                    inheriting.extension(inherited, request.blueprint)
                    if inherited
                    else Upload(request.blueprint)
                )
                importer = attempts.enqueue(run, Role.IMPORTER, environment.queue(delivery.GATE))
                scope = Scope("person", pinned=tuple(target.lean for target in new if target.lean))
                pulls.record(run, importer, change, scope, "Upload the blueprint", by)
            if run.drafted:
                standing.released(run)
    return run


def start_again(failed: Run, blueprint: str, by: str) -> Run:
    """With all that a run was given, but for the blueprint that the gate refused."""
    if not blueprint.strip():
        raise Refused("The blueprint is empty.")
    kept = ("title", "environment", "model", "budget", "workers", "policy", "parent", "parent_revision")
    request = Request(
        targets=tuple(msgspec.convert(list(failed.targets.values()), list[records.Target])),
        source=msgspec.convert(failed.source.files, tuple[records.SourceFile, ...]),
        macros=failed.source.macros,
        plan=failed.source.plan,
        blueprint=blueprint,
        roles=msgspec.convert(failed.roles, dict[str, records.RoleSettings]),
        **{name: getattr(failed, name) for name in kept},
    )
    return start(request, by)


def start_example(by: str) -> Run:
    folder = settings.EXAMPLES_DIR / "fibonacci"
    target = records.Target("", (folder / "targets.txt").read_text("utf-8"))
    blueprint = (folder / "Blueprint.lean").read_text("utf-8")
    return start(Request((target,), title="Example: Fibonacci numbers", blueprint=blueprint), by)


def _validate(request: Request) -> None:
    refuse_unstorable(
        request.targets, request.title, request.source, request.macros, request.plan, request.blueprint
    )
    choices.validate(request.budget, request.workers, request.model, request.policy, request.roles)
    if not (request.targets or request.parent):
        why = " The blueprint's theorems are reviewed against it." if request.blueprint.strip() else ""
        raise Refused(f"Give at least one target.{why}")
    if request.title.strip() and not titles.shorten(request.title):
        raise Refused(
            f"The title's first word is longer than a title may be: {titles.MAX_LENGTH} characters."
        )
    if len(request.targets) > MAX_TARGETS:
        raise Refused(f"A run takes at most {MAX_TARGETS} targets.")
    for target in request.targets:
        if not (target.statement.strip() or target.lean.strip()):
            raise Refused("A target is empty. Say what is to be proved.")
        if len(target.statement) + len(target.context) + len(target.lean) > MAX_TARGET_LENGTH:
            raise Refused(
                f"A target is longer than {MAX_TARGET_LENGTH} characters. Give the paper as the source."
            )
        if target.lean and not pinning.states_theorem(target.lean):
            raise Refused("A target written in Lean must state a named `theorem`.")
    if len(request.blueprint) > MAX_BLUEPRINT_BYTES:
        raise Refused(f"The blueprint is larger than {MAX_BLUEPRINT_BYTES >> 20} MB.")
    blueprint = Blueprint.parse(request.blueprint)
    for finding in past_limits(blueprint):
        raise Refused(f"{finding.node}: {finding.message}" if finding.node else finding.message)
    # A target is mostly near the end, and reading every node would take as long again.
    if request.blueprint.strip() and not any(item.kind == "theorem" for item in reversed(blueprint.items)):
        raise Refused(
            'The blueprint has no target: no `theorem` carries a `@[blueprint "thm:..."]` attribute.'
        )
    if (
        request.parent
        and request.environment
        and request.environment.identity != request.parent.environment.identity
    ):
        raise Refused(
            f"Run {request.parent.pk} was checked in another Lean environment, and a run from it must be too."
        )


def _next_number() -> int:
    """After a crash a sequence skips 32 numbers, unless its last value was set. People read these."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock('marathon_run'::regclass::bigint)")
        cursor.execute("SELECT setval(s, nextval(s)) FROM pg_get_serial_sequence('marathon_run', 'id') AS s")
        return int(cursor.fetchone()[0])


def _title(request: Request) -> str:
    if title := titles.shorten(request.title) or (request.parent and request.parent.title):
        return title
    first = request.targets[0]
    return titles.from_target(first.title or first.statement or first.lean) or "Untitled run"


def _store_source(request: Request) -> Source:
    name = request.source[0].path if request.source else ""
    files = msgspec.to_builtins(request.source)
    return Source.objects.create(name=name, files=files, macros=request.macros, plan=request.plan)
