import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from agents import probes
from ci import explore, gate
from ci.changes import Upload
from ci.facts import Checked
from ci.scope import Scope
from tests.probes.statements import FAULTY, FOLDED, SOUND, STATEMENTS, blueprint, everything, name_of, node


def load(pool, text):
    verdict = gate.submit(pool, Checked(), Upload(text), Scope("person"))
    assert verdict.report.ok, verdict.report.describe()
    return verdict.head


def raised(flags):
    return {flag.id for flag in flags if not flag.folded}


@pytest.fixture(scope="module")
def checked(pool):
    return load(pool, everything())


@pytest.fixture(scope="module")
def probed(pool, checked):
    with ThreadPoolExecutor(pool.size) as threads:
        flags = threads.map(lambda each: probes.probe(pool, checked, name_of(each)), STATEMENTS)
        return dict(zip(STATEMENTS, flags, strict=True))


@pytest.mark.parametrize(("flag", "statement"), [(flag, each) for flag in FAULTY for each in FAULTY[flag]])
def test_each_probe_fires_with_evidence(probed, flag, statement):
    flags = probed[statement]
    assert flag in raised(flags)
    assert "unprobed" not in raised(flags)
    assert all(each.evidence for each in flags)
    assert any(each.grave for each in flags) == (flag in ("vacuous", "false"))


@pytest.mark.parametrize("statement", SOUND)
def test_sound_statements_raise_no_flag(probed, statement):
    assert probed[statement] == ()


@pytest.mark.parametrize("statement", FOLDED)
def test_a_junk_value_whose_condition_holds_is_folded_away(probed, statement):
    flags = probed[statement]
    assert {(flag.id, flag.folded) for flag in flags} == {("junk-value", True)}
    assert probes.describe(flags) == ""


def test_the_evidence_of_falsity_is_a_disproof_that_the_gate_accepts(pool, checked):
    name = name_of("(p : Nat) (h : IsPrime p) : p % 2 = 1")
    flag = probes.refute(pool, checked, name)
    assert "p = 2" in flag.message
    assert explore.disprove(pool, checked, name, flag.evidence) == []


def test_the_evidence_of_vacuity_runs_as_shown(pool, checked):
    name = name_of("(c : Impossible) : fib c.size = 5")
    assert explore.run(pool, checked, probes.refute(pool, checked, name).evidence, name).ok


def test_a_lemma_under_the_target_that_assumes_its_conclusion_is_named(pool):
    text = blueprint(
        node("lemma circular (n : Nat) (h : n < 2 ^ n) : n < 2 ^ n := by\n  sorry"),
        node(
            "theorem main (n : Nat) : n < 3 ^ n := by\n  sorry_using [circular]", r"By \cref{lem:circular}."
        ),
    )
    flags = probes.probe(pool, load(pool, text), "main")
    assert [(flag.id, flag.node) for flag in flags] == [("assumed-conclusion", "circular")]


def test_a_lemma_is_probed_afresh_when_a_definition_under_it_changes(pool):
    def flagged(body):
        text = blueprint(
            node(f"def Small (n : Nat) : Prop := {body}"),
            node("lemma step (n : Nat) (h : Small n) : n < 2 ^ n := by\n  sorry"),
            node("theorem main (n : Nat) : n < 3 ^ n := by\n  sorry_using [step]", r"By \cref{lem:step}."),
        )
        return [flag.node for flag in probes.probe(pool, load(pool, text), "main")]

    assert flagged("n < 9") == []
    assert flagged("n < 2 ^ n") == ["step"]


def test_a_false_open_lemma_does_not_make_a_sound_target_look_vacuous(pool):
    wrong = node("lemma wrong (n : Nat) : n * n = 0 := by\n  sorry").replace("@[", "@[simp, ")
    main = "theorem main (n : Nat) (h : n * n = 4) : n = 2 := by\n  sorry_using [wrong]"
    head = load(pool, blueprint(wrong, node(main, r"By \cref{lem:wrong}.")))
    assert probes.probe(pool, head, "main") == ()
    assert probes.refute(pool, head, "wrong").id == "false"


def test_library_functions_are_known_by_the_list_and_their_conditions_by_the_hypotheses(pool):
    """Stand-ins with the names and the arguments that Mathlib's have."""
    text = blueprint(
        node("def Summable (f : Nat → Int) : Prop := ∃ n, ∀ m, n ≤ m → f m = 0"),
        node("def tsum (f : Nat → Int) : Int := f 0"),
        node("theorem bare (f : Nat → Int) (h : ∀ n, 0 < f n) : 0 < tsum f := by\n  sorry"),
        node(
            "theorem guarded (f : Nat → Int) (s : Summable f) (h : ∀ n, 0 ≤ f n) : 0 ≤ tsum f := by\n  sorry"
        ),
    )
    head = load(pool, text)
    [bare], [guarded] = (probes.probe(pool, head, name) for name in ("bare", "guarded"))
    assert (bare.id, bare.folded, guarded.folded) == ("junk-value", False, True)
    assert "Summable f" in bare.message


def test_the_command_lists_each_target_and_keeps_folded_flags_apart(marathon, tmp_path):
    file = tmp_path / "Blueprint.lean"
    file.write_text(
        blueprint(
            node("theorem wrong (a b : Nat) : a - b + b = a := by\n  sorry"),
            node("theorem right (a b : Nat) (h : b ≤ a) : (a - b) * b ≤ a * a := by\n  sorry"),
        )
    )
    done = marathon("probe", "--json", file)
    wrong, right = json.loads(done.stdout)["targets"]
    assert done.returncode == 1
    assert [flag["id"] for flag in wrong["flags"]] == ["false", "junk-value"]
    assert (right["name"], right["flags"], len(right["folded"])) == ("right", [], 1)


def test_the_command_refuses_a_statement_that_does_not_compile(marathon, tmp_path):
    file = tmp_path / "Blueprint.lean"
    file.write_text(blueprint(node("theorem broken : missing = 1 := by\n  sorry")))
    done = marathon("probe", "--json", file)
    assert (done.returncode, done.stdout) == (2, "")
    assert "missing" in done.stderr
