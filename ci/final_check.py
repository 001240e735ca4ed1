"""A fresh, independent check of a whole blueprint, which ends in a certificate.

Nothing here trusts the incremental gate: `lean` compiles the file, `leanchecker` replays it, and the
statements are read back from the compiled module.
"""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ci.blueprint import Blueprint
from ci.certificate import STANDARD_AXIOMS, Approval, Certificate, Problem, Statement, recheck_steps
from ci.checker import Checker
from ci.elaboration import read_meaning
from ci.environment import Environment, Installation
from ci.facts import Checked, Meaning
from ci.process import LeanFailure, Limits, Process
from ci.report import Failure


class _Position(Struct):
    line: int


class _Message(Struct):
    severity: str
    pos: _Position
    data: str


class _Built(Struct):
    meaning: Meaning
    statement: str | None
    axioms: tuple[str, ...]


def as_compiled(installation: Installation, blueprint: Blueprint) -> Blueprint:
    return Blueprint(installation.full_header(blueprint.header), blueprint.items)


def certify(
    environment: Environment,
    checked: Checked,
    approvals: Mapping[str, Approval],
    assumed: Mapping[str, str] | None = None,
) -> Certificate:
    """`approvals` covers each target, and each lemma that is `assumed` (a map to its reference)."""
    installation = environment.prepare()
    assumed = assumed or {}
    blueprint = as_compiled(installation, checked.blueprint)
    failure: Failure | None = None
    built: dict[str, _Built] = {}
    try:
        with tempfile.TemporaryDirectory(prefix="marathon-") as folder:
            problems = _compile(installation, blueprint, Path(folder))
            if not problems:
                problems, built = _replay_and_read_back(installation, checked, Path(folder))
    except LeanFailure as error:
        failure, problems = error.kind, [Problem(None, str(error))]

    targets: tuple[Statement, ...] = ()
    cited: tuple[Statement, ...] = ()
    if built:
        named = (built.get(item.name) for item in blueprint.items)
        facts = (
            replace(f, meaning=b and read_meaning(b.meaning))
            for f, b in zip(checked.facts, named, strict=True)
        )
        cold = Checked(checked.blueprint, tuple(facts))
        problems += _disagreements(checked, cold, built, assumed)
        targets = tuple(_statement(cold, built, name, approvals, assumed) for name in blueprint.targets)
        cited = tuple(_statement(cold, built, name, approvals, assumed) for name in built if name in assumed)
        problems += _unapproved((*targets, *cited), approvals)
    if not blueprint.targets:
        problems.append(Problem(None, "The blueprint has no target."))
    return Certificate(
        ok=not problems,
        conditional=bool(cited),
        sha256=hashlib.sha256(blueprint.render().encode()).hexdigest(),
        toolchain=installation.toolchain,
        lean_version=installation.version,
        lean_commit=installation.commit,
        libraries=installation.libraries,
        checked_at=datetime.now(UTC).replace(microsecond=0),
        targets=targets,
        assumed=cited,
        axioms=tuple(sorted({axiom for target in targets for axiom in target.axioms})),
        problems=tuple(problems),
        failure=failure,
        recheck=recheck_steps(conditional=bool(cited)),
    )


def _limits(blueprint: Blueprint) -> Limits:
    limits = Limits.configured()
    return replace(limits, seconds=limits.seconds * (5 + len(blueprint.nodes) / 10))


def _compile(installation: Installation, blueprint: Blueprint, folder: Path) -> list[Problem]:
    (folder / "Blueprint.lean").write_bytes(blueprint.render().encode())
    limits = _limits(blueprint)
    options: list[str | Path] = [
        "-DautoImplicit=false",
        "-Dweak.blueprint.checkCyclicUses=false",
        f"--root={folder}",
    ]
    options += ["-o", folder / "Blueprint.olean", folder / "Blueprint.lean"]
    command = installation.sandboxed([installation.lean, "--json", *options], writable=folder)
    code, output = Process(command, limits).finish(limits.seconds)
    if code:
        lines = (line for line in output.split("\n") if line.startswith("{"))
        messages = (msgspec.json.decode(line, type=_Message) for line in lines)
        errors = [Problem(blueprint.node_at(m.pos.line), m.data) for m in messages if m.severity == "error"]
        if not errors:
            raise LeanFailure("crash", output[-500:])
        return errors
    return []


def _replay_and_read_back(
    installation: Installation, checked: Checked, folder: Path
) -> tuple[list[Problem], dict[str, _Built]]:
    """Side by side: each uses one core. What was read counts only if the replay passed."""
    with ThreadPoolExecutor(1) as thread:
        read = thread.submit(copy_context().run, _read_back, installation, checked, folder)
        problems = _replay(installation, _limits(checked.blueprint), folder)
        return problems, {} if problems else read.result()


def _replay(installation: Installation, limits: Limits, folder: Path) -> list[Problem]:
    command = installation.sandboxed([installation.root / "bin" / "leanchecker", "Blueprint"], [folder])
    code, output = Process(command, limits).finish(limits.seconds)
    if code not in (0, 1):  # it was killed, which says nothing of the file
        raise LeanFailure("crash", output[-500:])
    return [Problem(None, f"The kernel's replay failed: {output[-2000:]}")] if code else []


def _read_back(installation: Installation, checked: Checked, folder: Path) -> dict[str, _Built]:
    nodes = [
        {"name": checked.facts_of(name).outline.name, "is_proof": item.is_proof_node}
        | {"constants": checked.meaning(name).constants}
        for name, item in checked.blueprint.nodes.items()
    ]
    checker = Checker(installation, "import Blueprint", _limits(checked.blueprint), False, folder)
    try:
        checker.load_header()
        return dict(
            zip(checked.blueprint.nodes, checker.ask(list[_Built], op="audit", nodes=nodes), strict=True)
        )
    finally:
        checker.process.kill()


def _disagreements(
    warm: Checked, cold: Checked, built: Mapping[str, _Built], assumed: Mapping[str, str]
) -> Iterator[Problem]:
    for name, node in built.items():
        allowed = {*STANDARD_AXIOMS, "sorryAx"} if name in assumed else set(STANDARD_AXIOMS)
        if name in assumed and name in cold.blueprint.targets:
            yield Problem(name, "A target cannot be assumed.")
        if extra := sorted(set(node.axioms) - allowed):
            yield Problem(
                name, "It is not proved." if extra == ["sorryAx"] else f"It rests on {', '.join(extra)}."
            )
        if node.statement is None or cold.meaning(name).shape != warm.meaning(name).shape:
            yield Problem(name, "In a fresh Lean process it means something other than what the gate saw.")


def _statement(
    cold: Checked,
    built: Mapping[str, _Built],
    name: str,
    approvals: Mapping[str, Approval],
    assumed: Mapping[str, str],
) -> Statement:
    item = cold.item(name)
    beneath = cold.reach([name], cold.needs)
    return Statement(
        name=name,
        title=item.title,
        statement=item.statement,
        lean=cold.declaration(name),
        elaborated=built[name].statement or "",
        fingerprint=cold.fingerprint(name),
        approval=approvals.get(name),
        axioms=tuple(sorted({axiom for node in (name, *beneath) for axiom in built[node].axioms})),
        assumes=tuple(node for node in beneath if node in assumed),
        reference=assumed.get(name, ""),
    )


def _unapproved(statements: tuple[Statement, ...], approvals: Mapping[str, Approval]) -> Iterator[Problem]:
    for statement in statements:
        if statement.approval is None or statement.approval.fingerprint != statement.fingerprint:
            yield Problem(statement.name, "Its statement, as compiled, has not been approved.")
    for name in approvals.keys() - {statement.name for statement in statements}:
        yield Problem(None, f"`{name}` was approved, but is no longer in the blueprint.")
