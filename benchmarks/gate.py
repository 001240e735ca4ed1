"""The gate against `lean -j2 FILE`, which is half of what the published gate does for each pull request.

python -m benchmarks.gate [--json] [PART...]
"""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from benchmarks.gate_blueprint import Generated, generate
from benchmarks.harness import Figures, run_parts, timed
from ci import changes, gate
from ci.changes import Edits, Proof, Put, Upload
from ci.environment import Environment
from ci.facts import Checked
from ci.pool import Pool
from ci.process import MEGABYTE
from ci.scope import Scope

PROOF_NODES = 150
LARGE_PROOF_NODES = 2000
LARGE_SAMPLE = 60
MEMORY_CHECKS = 2000


def _saved(text: str, name: str) -> Path:
    path = Path(os.environ["MARATHON_HOME"]).parent / name
    path.write_text(text, encoding="utf-8")
    return path


@cache
def _baseline(hard: bool = True) -> float:
    installation = Environment.core().prepare()
    file = _saved(generate(PROOF_NODES, hard=hard).finished.render(), "Finished.lean")
    command = [installation.lean, "-j2", file]
    variables = {"LEAN_PATH": str(installation.checker)}
    return timed(lambda: subprocess.run(command, env=variables, check=True, capture_output=True))[0]


def _load(pool: Pool, text: str) -> Checked:
    verdict = gate.submit(pool, Checked(), Upload(text), Scope("person"))
    assert verdict.report.ok, verdict.report.describe()
    return verdict.head


def _replay(generated: Generated, proofs: list[Proof]) -> tuple[float, list[float]]:
    """Seconds to load the skeleton, then from submission to merged for each proof, one at a time."""
    from agents.records import Target
    from marathon import starting
    from marathon.record import approvals, pulls

    def wait_until(done: Callable[[], bool]) -> None:
        while not done():
            time.sleep(0.05)
            run.refresh_from_db()

    # The run is never approved, so nothing proves its nodes but these pull requests.
    request = starting.Request((Target("Bounds", "The bounds hold."),), blueprint=generated.skeleton.render())
    run = starting.start(request, "benchmark")
    load, _ = timed(lambda: wait_until(lambda: run.drafted))
    wait_until(lambda: all(found.flags is not None for found in approvals.examinations(run).values()))
    times = []
    for proof in proofs:
        started = time.perf_counter()
        report = pulls.submit_as_worker(run, proof, "benchmark")
        times.append(time.perf_counter() - started)
        assert report.ok and proof.node in report.rechecked, report.describe()
    return load, times


def merges() -> Figures:
    """A whole run's Worker pull requests through Celery and Postgres; then a sample on a large blueprint."""
    from marathon.services.session import running

    baseline = _baseline()
    small, large = generate(PROOF_NODES), generate(LARGE_PROOF_NODES)
    with running():
        _, times = _replay(small, small.proofs)
        _, large_times = _replay(large, large.proofs[:LARGE_SAMPLE])
    median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
    return {
        "baseline_s": baseline,
        "median_s": median,
        "p95_s": p95,
        "baseline_over_median": baseline / median,
        "baseline_over_p95": baseline / p95,
        "large_nodes": len(large.skeleton.nodes),
        "large_median_s": statistics.median(large_times),
        "large_over_small": statistics.median(large_times) / median,
    }


def _check_command(*arguments: str | Path) -> list[float]:
    """The seconds that each line of `marathon check` takes to arrive."""
    command = [sys.executable, "-m", "marathon", "check", "--json", *arguments]
    times, last = [], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        for line in child.stdout or ():
            assert json.loads(line)["ok"], line
            times.append(time.perf_counter() - last)
            last += times[-1]
    return times


def command() -> Figures:
    """`marathon check`: cold on finished files with slow and with quick proofs, and warm on changes."""
    figures: Figures = {}
    for name, hard in (("cold", True), ("cold_quick_proofs", False)):
        file = _saved(generate(PROOF_NODES, hard=hard).finished.render(), "Cold.lean")
        figures[f"{name}_over_baseline"] = sum(_check_command(file)) / _baseline(hard)
    generated = generate(PROOF_NODES)
    with Pool(Environment.core()) as pool:
        base = _load(pool, generated.skeleton.render())
    heads = [_saved(changes.apply(base, p).render(), f"{p.node}.lean") for p in generated.proofs[:30]]
    times = _check_command("--base", _saved(base.blueprint.render(), "Base.lean"), "--role", "worker", *heads)
    median = statistics.median(times[1:])
    return figures | {"warm_median_s": median, "baseline_over_warm_median": _baseline() / median}


def loading() -> Figures:
    """The first check of a skeleton, in milliseconds a node."""
    figures: Figures = {}
    for size in (PROOF_NODES, 500, LARGE_PROOF_NODES):
        skeleton = generate(size).skeleton
        with Pool(Environment.core()) as pool:
            seconds, _ = timed(lambda: _load(pool, skeleton.render()))  # noqa: B023
            figures[f"ms_per_node_at_{len(skeleton.nodes)}"] = 1000 * seconds / len(skeleton.nodes)
    return figures


def repairs() -> Figures:
    """A Refiner restates one lemma of the finished file, twenty times over."""
    rechecked, users, times = [], [], []
    with Pool(Environment.core()) as pool:
        base = _load(pool, generate(PROOF_NODES, hard=False).finished.render())
        lemmas = [item for item in base.blueprint.items if item.kind == "lemma"]
        for item in random.Random(0).sample(lemmas, 20):
            change = Edits((Put(item.text.replace("b ≤ b + c", "b ≤ c + b")),))
            report = gate.submit(pool, base, change, Scope("refiner", issue_nodes=(item.name,))).report
            assert report.ok, report.describe()
            rechecked.append(len(report.rechecked))
            users.append(1 + len(base.users(item.name)))
            times.append(report.seconds)
    return {"rechecked": sum(rechecked), "edited_and_users": sum(users), "median_s": statistics.median(times)}


def memory() -> Figures:
    """The checkers' own memory while they judge pull requests that all differ."""
    generated = generate(PROOF_NODES, hard=False)
    samples = {}
    with Pool(Environment.core()) as pool:
        base = _load(pool, generated.skeleton.render())
        for number in range(1, MEMORY_CHECKS + 1):
            proof = generated.proofs[number % len(generated.proofs)]
            fresh = Proof(proof.node, f"have := {number}\n{proof.tactics}", proof.lemmas, proof=proof.proof)
            assert gate.submit(pool, base, fresh, Scope("worker")).report.ok
            if number in (250, 500, 1000, MEMORY_CHECKS):
                samples[f"mb_after_{number}"] = pool.memory() / MEGABYTE
    return {**samples}


if __name__ == "__main__":
    run_parts(__doc__, merges, command, loading, repairs, memory)
