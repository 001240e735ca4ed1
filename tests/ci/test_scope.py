"""Each role's contract, and the edits that the harness makes for it."""

import pytest

from ci import gate
from ci.changes import Delete, Edits, Proof, Put, Upload
from ci.scope import Scope
from tests.ci.writing import OPEN, edges, failed, file, judge, load, node, planned

DOUBLE = node("def double (n : Nat) : Nat := n + n")
EQ = "lemma double_eq (n : Nat) : double n = 2 * n"
BOUND = "lemma bound (n : Nat) : n ≤ double n"
GOAL = "theorem goal (n : Nat) : n ≤ double n + 1"
FAR = "theorem far : 3 < 4"
NODES = {
    "double": DOUBLE,
    "double_eq": node(f"{EQ} {OPEN}"),
    "bound": node(f"{BOUND} := by\n  rw [double_eq]\n  omega", "double_eq"),
    "goal": planned(GOAL, "bound"),
    "far": node(f"{FAR} {OPEN}"),
}
HELPER = "lemma helper (n : Nat) : n + n = 2 * n"
BY_HELPER = node(f"{EQ} := by\n  exact helper n", "helper")
DIRECT = node(f"{EQ} := by\n  grind [double]")


@pytest.fixture(scope="module")
def base(pool):
    return load(pool, *NODES.values())


def upload(header="import Architect", **replaced):
    return Upload(file(*filter(None, (NODES | replaced).values()), header=header))


def above(*items):
    return "\n\n".join(items)


WORKER_FAULTS = {
    "a changed statement": upload(double_eq=DIRECT.replace("2 * n", "n * 2")),
    "a term proof": upload(double_eq=node(f"{EQ} := (Nat.two_mul n).symm")),
    "another proof too": upload(double_eq=DIRECT, far=node(f"{FAR} := by\n  omega")),
    "a new option": upload(double_eq="set_option maxRecDepth 900 in\n" + DIRECT),
    "a new import": upload("import Architect\nimport Std", double_eq=DIRECT),
    "reordered nodes": upload(double=above(NODES["far"], DOUBLE), double_eq=DIRECT, far=""),
    "an open lemma": upload(double_eq=above(node(f"{HELPER} {OPEN}"), BY_HELPER)),
    "a lemma proved by a term": upload(double_eq=above(node(f"{HELPER} := (Nat.two_mul n).symm"), BY_HELPER)),
    "a lemma with an attribute": upload(double_eq=above(node(f"@[simp] {HELPER} := by\n  omega"), BY_HELPER)),
    "a lemma too far above": upload(double=above(node(f"{HELPER} := by\n  omega"), DOUBLE),
        double_eq=BY_HELPER),
    "a dotted lemma": upload(
        double_eq=above(node(f"{HELPER} := by\n  omega"), BY_HELPER).replace("helper", "Nat.helper")
    ),
    "no proof at all": upload(),
}  # fmt: skip


@pytest.mark.parametrize("change", WORKER_FAULTS.values(), ids=WORKER_FAULTS)
@pytest.mark.parametrize("name", ["double_eq", None])
def test_a_worker_is_held_to_its_node(pool, base, change, name):
    assert "scope" in failed(gate.submit(pool, base, change, Scope("worker", name)))


def test_a_workers_lemma_is_the_only_other_thing_checked(pool, base):
    change = upload(double_eq=above(node(f"{HELPER} := by\n  omega"), BY_HELPER))
    verdict = gate.submit(pool, base, change, Scope("worker"))
    assert verdict.report.ok
    assert verdict.report.rechecked == ("helper", "double_eq")
    assert verdict.head.verified == {"double", "helper", "double_eq", "bound"}


def test_a_new_name_cannot_break_a_later_proof(pool):
    later = node("theorem later (a b : Nat) : a + b = b + a := by\n  rw [add_comm]")
    base = load(pool, "open Nat (add_comm)", node(f"theorem first : True {OPEN}"), later)
    capture = node("lemma add_comm (a b : Nat) : a + b = b + a := by\n  omega")
    change = Proof("first", "have := _root_.add_comm\ntrivial", (capture,), mend_citations=True)
    findings = gate.submit(pool, base, change, Scope("worker")).report.findings
    assert ("compilation", "later") in {(finding.check, finding.node) for finding in findings}


def test_tactics_cannot_smuggle_a_command(pool, base):
    change = Proof("far", "omega\n\naxiom cheat : False")
    assert "soundness" in failed(gate.submit(pool, base, change, Scope("worker")))


def test_a_sketch_may_leave_lemmas_open_but_not_restate_its_node(pool, base):
    def sketch(signature):
        change = Proof("double_eq", "exact helper n", (node(f"{signature} {OPEN}"),), mend_citations=True)
        return gate.submit(pool, base, change, Scope("sketch"))

    assert sketch(HELPER).report.ok
    assert failed(sketch("lemma helper (k : Nat) : double k = 2 * k")) == {"scope"}


def test_orphans_fail_a_file_but_are_retired_for_a_proof(pool, base):
    tactics = "unfold double\n  omega"
    as_file = upload(goal=node(f"{GOAL} := by\n  {tactics}"))
    assert failed(gate.submit(pool, base, as_file, Scope("worker"))) == {"lemma-closeness"}
    change = Proof("goal", "unfold double\nomega", mend_citations=True)
    verdict = gate.submit(pool, base, change, Scope("worker"))
    assert verdict.report.ok
    assert verdict.report.retired == ("double_eq", "bound")
    assert verdict.head.item("goal").proof == "Clear. See \\emph{On lemmas}."


def _with_a_spare_lemma(pool, earlier_tactics):
    """Only `last` needs `spare`, which `earlier` names too."""
    return load(
        pool,
        node(f"lemma spare (n : Nat) : n * 7 / 7 = n {OPEN}"),
        node(f"theorem earlier (n : Nat) : n + 0 = n := by\n  {earlier_tactics}"),
        planned("theorem last (n : Nat) : 0 + n = n", "spare"),
    )


def test_unused_hints_go_with_the_lemma_that_is_retired(pool):
    base = _with_a_spare_lemma(pool, "simp only [spare (n + 1), Nat.add_zero]")
    verdict = gate.submit(pool, base, Proof("last", "simp [spare]", mend_citations=True), Scope("worker"))
    assert (verdict.report.ok, verdict.report.retired, verdict.report.downgraded) == (True, ("spare",), ())
    assert verdict.head.body("earlier") == ":= by\n  simp only [Nat.add_zero]"
    assert judge(pool, verdict.head.blueprint.render()).head.verified == {"earlier", "last"}


MENTION = "(guard_expr spare = spare); omega"


def test_an_earlier_proof_that_breaks_without_a_retired_lemma_is_reopened(pool):
    base = _with_a_spare_lemma(pool, MENTION)
    report = gate.submit(pool, base, Proof("last", "omega", mend_citations=True), Scope("worker")).report
    assert (report.ok, report.retired, report.downgraded) == (True, ("spare",), ("earlier",))


def test_a_worker_is_told_not_to_name_a_lemma_that_it_orphans(pool):
    change = Proof("last", MENTION, mend_citations=True)
    report = gate.submit(pool, _with_a_spare_lemma(pool, "rfl"), change, Scope("worker")).report
    assert "Nothing needs spare any more" in report.describe()


def test_a_proof_of_a_node_restated_meanwhile_is_sent_back(pool, base):
    report = gate.submit(pool, base, Proof("far", "omega", fingerprint="old"), Scope("worker")).report
    assert "restated" in report.describe()


def test_the_harness_keeps_proofs_that_survive_and_downgrades_those_that_break(pool, base):
    def restate(conclusion, *more):
        lemma = node(f"lemma double_eq (n : Nat) : {conclusion} {OPEN}")
        verdict = gate.submit(pool, base, Edits((Put(lemma), *more)), Scope("refiner"))
        assert verdict.report.ok, verdict.report.describe()
        assert not verdict.report.reopens_review
        return verdict

    kept = restate("double n = n * 2", Put(planned(BOUND, "double_eq")))
    assert (kept.report.downgraded, kept.head.body("bound")) == ((), base.body("bound"))
    broken = restate("n ≤ n")
    assert broken.report.downgraded == ("bound",)
    assert edges(broken.head) == edges(base)
    assert "far" not in broken.report.rechecked


REFINER_FAULTS = {
    "a proof": upload(far=node(f"{FAR} := by\n  omega")),
    "a rewritten proof": upload(bound=NODES["bound"].replace("omega", "grind")),
    "a needless downgrade": upload(bound=planned(BOUND, "double_eq")),
    "a proof under a new name": upload(
        bound=NODES["bound"].replace("bound", "limit"), goal=planned(GOAL, "limit")
    ),
}


@pytest.mark.parametrize("change", REFINER_FAULTS.values(), ids=REFINER_FAULTS)
def test_a_refiner_never_writes_or_discards_a_proof(pool, base, change):
    assert failed(gate.submit(pool, base, change, Scope("refiner"))) == {"scope"}


def test_a_refiner_stays_joined_to_its_issues(pool, base):
    edit = Edits((Put(node(f"theorem far : 3 < 5 {OPEN}")),))
    assert failed(gate.submit(pool, base, edit, Scope("refiner", issue_nodes=("bound",)))) == {"scope"}
    assert gate.submit(pool, base, edit, Scope("refiner", issue_nodes=("far",))).report.ok
    under = Edits((Put(DOUBLE.replace("n + n", "2 * n")),))
    assert gate.submit(pool, base, under, Scope("refiner", issue_nodes=("goal",))).report.ok


@pytest.mark.parametrize(
    ("edit", "reopens"),
    [
        (Put(DOUBLE.replace("n + n", "n + n + 0")), True),
        (Put(node(f"theorem more : 1 < 2 {OPEN}")), True),
        (Delete("far"), True),
        (Put(node("instance odd : LT Nat := ⟨fun _ _ => True⟩"), before="far"), True),
        (Put(DOUBLE.replace("(n : Nat) : Nat := n + n", "(k : Nat) : Nat := k + k")), False),
        (Put(NODES["far"].replace("A claim.", "Three is less than four.")), False),
    ],
)
def test_review_reopens_exactly_when_a_targets_meaning_changes(pool, base, edit, reopens):
    report = gate.submit(pool, base, Edits((edit,)), Scope("refiner")).report
    assert (report.ok, report.reopens_review) == (True, reopens)


@pytest.mark.parametrize(
    "edit", [Put(DOUBLE.replace("n + n", "2 * n")), Put(planned(GOAL + " + 1", "bound"))]
)
def test_a_pinned_target_cannot_change(pool, base, edit):
    scope = Scope("refiner", pinned=(f"{GOAL} := by sorry",))
    assert gate.submit(pool, base, Edits((Delete("far"),)), scope).report.ok
    assert failed(gate.submit(pool, base, Edits((edit,)), scope)) == {"scope"}


def test_a_blueprinter_adds_placeholders_and_leaves_inherited_nodes(pool, base):
    def draft(text):
        return failed(gate.submit(pool, base, Edits((Put(text),)), Scope("blueprinter")))

    assert draft(planned("theorem more : 1 < 2", "bound")) == set()
    assert draft(node("theorem more : 1 < 2 := by\n  omega")) == {"scope"}
    assert draft(node(f"theorem far : 3 < 5 {OPEN}")) == {"scope"}


@pytest.mark.parametrize("role", ["person", "worker"])
def test_a_placeholder_is_no_proof_and_a_bare_sorry_shows_the_goal(pool, base, role):
    def verdict(tactics):
        return gate.submit(pool, base, Proof("goal", tactics), Scope(role)).report

    unfinished = verdict("sorry")
    assert "⊢ n ≤ double n + 1" in unfinished.describe()
    assert {finding.node for finding in unfinished.findings} == {"goal"}, "what it cites may yet be used"
    assert "dependency-parity" not in unfinished.describe()
    assert [finding.check for finding in verdict("sorry_using [bound]").findings] == ["scope"]
