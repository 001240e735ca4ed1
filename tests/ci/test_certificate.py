"""The final check trusts nothing that the gate said, and its export stands alone."""

import hashlib
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from msgspec.structs import replace

from ci import export, toolchain
from ci.blueprint import Blueprint
from ci.certificate import Approval
from ci.environment import Environment
from ci.final_check import certify
from tests.ci.writing import OPEN, load, node

CORE = Environment.core()
STEP = "lemma step (n : Nat) : 0 < size n"
NODES = [
    node("lemma small : 2 < 5 := by\n  omega"),
    node("structure Box where\n  side : Fin 5 := ⟨2, small⟩\n  deriving DecidableEq, Repr"),
    node("lemma by_match (n : Nat) : (match n with | 0 => 1 | _ + 1 => 2) > 0 := by\n  split <;> omega"),
    node("private def size (n : Nat) : Nat := match n with\n  | 0 => ({} : Box).side\n"
        "  | k + 1 => size k + 1"),
    node(f"{STEP} := by\n  have := by_match n\n  cases n <;> simp [size]", "by_match"),
    node("theorem goal (n : Nat) : size n ≠ 0 := by\n  have := step n\n  omega", "step"),
]  # fmt: skip


def approve(checked, *more):
    names = (*checked.blueprint.targets, *more)
    return {name: Approval(checked.fingerprint(name), "admin", "2027-01-01T00:00:00Z") for name in names}


def write(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def lake(folder, *words):
    root = toolchain.bundled()
    return toolchain.run([root / "bin" / "lake", *words], folder, root)


@pytest.fixture(scope="module")
def finished(pool):
    return load(pool, *NODES)


def test_a_finished_blueprint_is_certified_and_its_export_builds(finished, tmp_path):
    certificate = certify(CORE, finished, approve(finished))
    assert (certificate.ok, certificate.conditional, certificate.problems) == (True, False, ())
    files = export.project(CORE, finished, certificate)
    document = json.loads(files["certificate.json"])
    assert document["sha256"] == hashlib.sha256(files["Blueprint.lean"]).hexdigest()
    [target] = document["targets"]
    assert (target["fingerprint"], target["approval"]["by"]) == (finished.fingerprint("goal"), "admin")
    assert "propext" in target["axioms"]
    write(tmp_path, files)
    assert "sorry" not in lake(tmp_path, "build")
    lake(tmp_path, "build", "Challenge")
    assert list(Blueprint.parse(files["Challenge.lean"].decode()).nodes) == ["small", "Box", "size", "goal"]


def test_an_approval_of_something_else_is_no_approval(finished):
    certificate = certify(CORE, finished, {"goal": Approval("other", "admin", "2027-01-01T00:00:00Z")})
    assert [(p.node, "approved" in p.message) for p in certificate.problems] == [("goal", True)]


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("cases n <;> simp [size]", "exact sorryAx _ false", "step"),
        ("cases n <;> simp [size]", "skip", "step"),
        ("size k + 1", "size k + 2", "size"),
    ],
)
def test_a_file_that_is_not_what_the_gate_saw_names_the_node(finished, old, new, culprit):
    tampered = replace(finished, blueprint=Blueprint.parse(finished.blueprint.render().replace(old, new)))
    certificate = certify(CORE, tampered, approve(finished))
    assert not certificate.ok
    assert culprit in {problem.node for problem in certificate.problems}


def test_a_cited_result_makes_the_certificate_conditional_and_its_export_states_it(pool, tmp_path):
    checked = load(pool, *NODES[:2], NODES[3], node(f"{STEP} {OPEN}"), NODES[5])
    certificate = certify(CORE, checked, approve(checked, "step"), {"step": "Folklore"})
    assert (certificate.ok, certificate.conditional) == (True, True)
    assert certificate.targets[0].assumes == ("step",)
    assert [(cited.name, cited.reference) for cited in certificate.assumed] == [("step", "Folklore")]
    files = export.project(CORE, checked, certificate)
    assert "step" in Blueprint.parse(files["Challenge.lean"].decode()).nodes
    assert "comparator.json" not in files and "cannot confirm" in certificate.recheck[-1]
    write(tmp_path, files)
    assert lake(tmp_path, "build").count("declaration uses") == 1
    lake(tmp_path, "build", "Challenge")


def test_a_replay_that_is_killed_is_a_crash_and_blames_no_proof(finished):
    with ThreadPoolExecutor(1) as thread:
        certifying = thread.submit(certify, CORE, finished, approve(finished))
        while not certifying.done():
            with suppress(psutil.Error):
                for child in psutil.Process().children(recursive=True):
                    if child.name() == "leanchecker":
                        child.kill()
            time.sleep(0.01)
    certificate = certifying.result()
    assert (certificate.ok, certificate.failure) == (False, "crash")
    assert [problem.node for problem in certificate.problems] == [None]
