"""`marathon check`."""

import json

import pytest

from ci.text import MAX_BLUEPRINT_BYTES, MAX_TEXT_BYTES
from tests.ci.writing import OPEN, file, node, planned

STEP = "lemma step : 1 < 2"
GOAL = planned("theorem goal : 1 < 3", "step")


@pytest.fixture
def saved(tmp_path):
    def save(name, *items):
        (tmp_path / name).write_text(file(*items), encoding="utf-8")
        return tmp_path / name

    return save


def test_each_file_gets_a_line_and_one_fault_makes_the_exit_code_one(marathon, saved):
    good, bad = saved("good é.lean", node(f"{STEP} {OPEN}"), GOAL), saved("bad.lean", GOAL)
    done = marathon("check", "--json", good, bad)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, first["file"], first["ok"], second["ok"]) == (1, str(good), True, False)
    assert first["nodes"][1] == {"name": "goal", "kind": "theorem", "open": True, "uses": ["step"]}
    assert len(first["checks"]) == 9


def test_a_change_is_judged_against_its_base(marathon, saved):
    base = saved("base.lean", node(f"{STEP} {OPEN}"), GOAL)
    head = saved("head.lean", node(f"{STEP} := by\n  omega"), GOAL)
    assert (
        marathon("check", "--base", base, "--role", "worker", head).stdout == f"{head}: ok, 2 nodes, 1 open\n"
    )
    assert "[scope] step" in marathon("check", "--base", base, "--role", "refiner", head).stdout


def test_bad_input_names_its_cause(marathon, tmp_path):
    wide = tmp_path / "wide.lean"
    wide.write_text("import Architect", encoding="utf-16")
    for arguments, cause in [
        ([tmp_path / "missing.lean"], "missing.lean: No such file"),
        ([wide], "wide.lean is not UTF-8"),
        (["--role", "worker", wide], "--base and --role"),
    ]:
        done = marathon("check", *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr


def test_a_blueprint_may_be_larger_than_any_other_text(marathon, saved, tmp_path):
    large = saved("large.lean", node(f"{STEP} {OPEN}"), GOAL)
    large.write_text(large.read_text() + " " * MAX_TEXT_BYTES)
    assert marathon("probe", large).stdout.startswith("goal:")
    large.write_text(" " * (MAX_BLUEPRINT_BYTES + 1))
    assert "larger than 32 MB" in marathon("check", large).stderr
