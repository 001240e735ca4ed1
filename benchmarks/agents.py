"""What an agent is sent, and how long its tools keep it waiting.

python -m benchmarks.agents [--json] [PART...]
"""

import json
import os
import statistics
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import psutil

from agents import lean, roles
from agents.records import RoleSettings, Target
from agents.requests import SearchLibrary
from agents.search import library
from agents.tools.base import Task
from benchmarks.gate_blueprint import generate
from benchmarks.harness import Figures, run_parts, served, timed
from ci.blueprint import Blueprint
from ci.environment import Environment
from ci.facts import Checked
from ci.pool import Pool
from tests.agents.desk import Desk, load
from tests.scripted import ScriptedModel, call, story

SIZES = (50, 2000)
PROMPT_SAMPLE = 200
TURNS = 30
CHECKS = 60
CHECK_SIZES = (200, 2000)  # a long paper, and ten times that


def _encoded(*parts: object) -> bytes:
    return "".join(json.dumps(part, ensure_ascii=False) for part in parts).encode()


def prompt() -> Figures:
    """The bytes of a Worker's first request, and of its own part: all but the tools and the contract."""
    figures: Figures = {}
    whole, own = {}, {}
    with Pool(Environment.core()) as pool, ScriptedModel() as model:
        model.script("worker", call("give_up", note="Only measuring."))
        for size in SIZES:
            generated = generate(size)
            desk = Desk(pool, model, load(pool, generated.skeleton.render()))
            model.calls.clear()
            for proof in generated.proofs[:PROMPT_SAMPLE]:
                desk.attempt("worker", node=proof.node)
            bodies = [request.body for request in model.requests()]
            sent = [len(_encoded(body["tools"], body["system"], *body["messages"])) for body in bodies]
            whole[size] = statistics.mean(sent)
            own[size] = statistics.mean(len(_encoded(*body["messages"])) for body in bodies)
            figures |= {f"mean_bytes_at_{size}": round(whole[size]), f"most_bytes_at_{size}": max(sent)}
    small, large = SIZES
    return figures | {"large_over_small": whole[large] / whole[small], "own_part": own[large] / own[small]}


def prefix() -> Figures:
    """Input bytes that repeat the start of the request before, in the order in which the API caches them."""
    steps = []
    for x in range(TURNS // 5):
        draft = "".join(f"have at{y} := h {x} {y}\n" for y in range(4))
        steps += [
            call("search", query=f"Int product equals zero {['iff', 'left', 'right'][x % 3]}"),
            call("run_lean", code=f"#check Int.mul_eq_zero\n#eval (List.range 20).map (· * {x})"),
            call("check_proof", tactics=f"{draft}sorry"),
            call("try_tactics", candidates=["omega", "simp only [hf] at at0 at1", "left"]),
            call("edit_proof", old="sorry", new=f"simp only [hf] at at{x % 4}\nomega"),
        ]
    steps[-1] = story.prove(story.REJECTED)
    with Pool(Environment.core()) as pool, ScriptedModel() as model:
        desk = Desk(pool, model, load(pool, story.blueprint(story.REVIEWED)))
        assert desk.attempt("worker", *steps, node=story.REJECTED).kind == "merged"
        sent = [_encoded(r.body["tools"], r.body["system"], *r.body["messages"]) for r in model.requests()]
    repeated = sum(len(os.path.commonprefix(pair)) for pair in pairwise(sent))  # noqa: RUF071
    return {"turns": len(sent), "last_bytes": len(sent[-1]), "repeated": repeated / sum(map(len, sent))}


def _processor_milliseconds() -> Counter[str]:
    """Of this process and its descendants: Lean's checkers, and all the rest."""
    used: Counter[str] = Counter()
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.Error):
            used["lean" if process.name() == "checker" else "rest"] += round(
                1000 * sum(process.cpu_times()[:2])
            )
    return used


def _added(check: Callable[[dict[str, object]], str], tactics: str, label: str) -> Figures:
    """Every draft differs, so that Lean has to judge each."""
    for number in range(3):
        check({"tactics": f"have {label}_warm := {number}\n{tactics}"})
    before = _processor_milliseconds()
    drafts = ({"tactics": f"have {label} := {number}\n{tactics}"} for number in range(CHECKS))
    times, answers = zip(*(timed(partial(check, draft)) for draft in drafts), strict=True)
    assert all("passes every check" in answer for answer in answers), answers[0]
    used = _processor_milliseconds() - before
    return {
        f"{label}_lean_ms": used["lean"] / CHECKS,
        f"{label}_added_ms": 1000 * statistics.mean(times) - used["lean"] / CHECKS,
        f"{label}_added_processor_ms": used["rest"] / CHECKS,
    }


def _checks(url: str, size: int) -> Figures:
    from marathon import starting, steering
    from marathon.outside import tokens
    from marathon.outside.client import PATH, Answer, Client
    from marathon.record.attempts import Lease
    from marathon.work.workspace import Workspace

    def claim(role: str) -> Answer:
        while (answer := client.call("claim", {"role": role})).refusal == "NoWork":
            pass
        return answer

    generated = generate(size, hard=False)
    request = starting.Request(
        (Target("Bounds", "The bounds hold."),),
        blueprint=generated.skeleton.render(),
        roles={role: RoleSettings("", staff="outside") for role in roles.ROLES},
        waive_approval=True,
    )
    run = starting.start(request, "benchmark")
    client = Client(url + PATH, tokens.make(run, "benchmark", ["reviewer", "worker"], "benchmark"))
    claim("reviewer")
    verdicts = [{"node": name, "faithful": True, "comment": "Yes."} for name in generated.skeleton.targets]
    client.call("submit_review", {"assessments": verdicts, "missing_claims": []})
    claim("worker")
    token = run.agent_tokens.get()
    workspace = Workspace(Lease(run.pk, token.attempt_id, token.fence))
    task = Task(workspace.assignment, workspace)
    parents = "".join(f"have := ({name} a b c).1\n" for name in workspace.blueprint().uses(task.node))
    definitions = ", ".join(workspace.blueprint().definitions_under(task.node))
    tactics = f"{parents}exact ⟨by simp [{definitions}], by omega, by omega⟩"
    figures = _added(
        lambda draft: roles.call_tool(task, "check_proof", draft).text, tactics, f"built_in_{size}"
    )
    figures |= _added(lambda draft: client.call("check_proof", draft).text, tactics, f"mcp_{size}")
    steering.cancel(run, "benchmark")
    return figures


def check() -> Figures:
    """`check_proof` through Postgres, Celery and Redis, less the processor time of Lean."""
    os.environ["MARATHON_AUTOMATION_SECONDS"] = "0"
    with served(workers=True) as url:
        return {key: value for size in CHECK_SIZES for key, value in _checks(url, size).items()}


def _queries(pool: Pool, imports: Checked, name: str) -> Figures:
    times, missed = [], []
    for case in json.loads(Path(__file__).with_name(f"search_{name}.json").read_text("utf-8")):
        seconds, reply = timed(partial(lean.serve, pool, imports, SearchLibrary(case["query"], 10)))
        times.append(1000 * seconds)
        hits = [line.split()[0].partition(".{")[0] for line in reply.text.split("\n") if line[:1].strip()]
        if set(hits).isdisjoint(case["intended"]):
            missed.append(case["query"])
    return {
        f"{name}_median_ms": statistics.median(times),
        f"{name}_slowest_ms": max(times),
        f"{name}_found": f"{len(times) - len(missed)} of {len(times)}",
        f"{name}_missed": missed,
    }


def search() -> Figures:
    """Each query once, over Init, Std and Lean, with the types of its ten hits printed."""
    imports = Checked(Blueprint("import Architect\nimport Std\nimport Lean"))
    with Pool(Environment.core()) as pool, tempfile.TemporaryDirectory() as folder:
        building, count = timed(lambda: library.build(pool, imports, Path(folder, "index.sqlite")))
        lean.serve(pool, imports, SearchLibrary("warm up", 10))
        figures = _queries(pool, imports, "queries") | _queries(pool, imports, "held_out")
    return {"declarations": count, "index_s": building} | figures


if __name__ == "__main__":
    run_parts(__doc__, prompt, prefix, check, search)
