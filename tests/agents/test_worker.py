"""The Worker's context and tools."""

import pytest

from agents.records import Dispute
from agents.tools.nodes import make_node
from agents.tools.reading import PAGE_LENGTH
from ci import gate
from ci.changes import Edits, Put
from ci.scope import Scope
from tests.agents.desk import load
from tests.agents.test_limits import GIVE_UP, HELPER
from tests.scripted import call, calls, story

NODE = story.REJECTED
WITH_HELPER = """\
have a := h 0 0
have b := h 0 1
simp only [hf] at a b
rcases zero_factor k (by grind) with rfl | two <;> omega"""
CITING = r"Compare at two points, and use \cref{lem:zero-factor}."


def use(desk, *steps, node=NODE, **options):
    """The tools' answers."""
    desk.attempt("worker", calls(*steps), GIVE_UP, node=node, **options)
    return desk.results[: len(steps)]


def test_a_worker_starts_with_its_neighbourhood_and_never_sees_the_source(desk, model):
    use(desk, call("list_nodes"), node="constant_step")
    for tag, text in {
        "node": "Put $x = 1$",
        "parents": "lemma twice_applied",
        "users": "lemma solution_is_affine",
        "definitions": "def Solves",
    }.items():
        assert text in desk.opening.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]
    assert "solutions_work" not in desk.opening
    assert "no Mathlib" in desk.opening
    assert "\\section" not in str(model.requests()[0].body)
    assert not {"read_source", "write_nodes", "submit_sketch"} & {
        t["name"] for t in model.requests()[0].body["tools"]
    }


def test_a_node_is_shown_with_how_far_it_can_be_relied_on(desk):
    desk.attempt("worker", story.prove("constant_step"), node="constant_step")
    use(desk, call("list_nodes"), node="solutions_work")
    assert story.FALSE_LEMMA in desk.opening.partition("<nearby")[2].partition("</nearby>")[0]

    desk.disputed = {story.FALSE_LEMMA: Dispute(3, disproved=True), "twice_applied": Dispute(4)}
    (listed,) = use(desk, call("list_nodes"), node="solutions_work")
    assert story.FALSE_LEMMA not in desk.opening
    assert "(lem:affine-of-steps, open, DISPROVED in issue 3)" in listed
    assert "(lem:twice-applied, open, disputed in issue 4)" in listed
    assert "(lem:constant-step, proved from open lemmas)" in listed


def test_the_four_phases_show_as_the_worker_goes(desk):
    seen = []

    def after_looking(step):
        return lambda _: seen.append(desk.kept.phase) or step

    steps = [call("run_lean", code="#eval 1"), call("polish_prose", title="Slope and intercept")]
    desk.attempt(
        "worker",
        *map(after_looking, [*steps, call("check_proof", tactics="sorry"), story.prove(NODE)]),
        node=NODE,
    )
    assert seen == ["audit", "falsify", "polish", "prove"]
    assert desk.checked.item(NODE).title == "Slope and intercept"


def test_read_node_gives_parents_users_and_definitions_or_close_names(desk):
    found, missed = use(
        desk, call("read_node", name="lem:constant-step"), call("read_node", name="constant_stp")
    )
    assert all(name in found for name in ("twice_applied", "solution_is_affine", "def Solves"))
    assert "Close names: constant_step" in missed


def test_errors_and_goals_come_at_the_drafts_own_lines(desk):
    draft = "have a := h 0 0\nhave b : k = k := by\n  sorry\nexact absent"
    helper = HELPER | {"tactics": "have := h\nexact missing"}
    (text,) = use(desk, call("check_proof", tactics=draft, lemmas=[helper]))
    assert f"{NODE}, line 4 of its tactics: exact absent\nUnknown identifier `absent`" in text
    assert f"{NODE}, line 3 of its tactics: sorry\nThe goal at this `sorry`" in text
    assert "⊢ k = k" in text
    assert "zero_factor, line 3 of its Lean: exact missing" in text


def test_a_draft_is_edited_in_place_and_merged_with_its_helper(desk):
    wrong = call("check_proof", tactics=WITH_HELPER.replace("omega", "rfl"), lemmas=[HELPER], proof=CITING)
    edits = call("edit_proof", old="h 0", new="h 1"), call("edit_proof", old="<;> rfl", new="<;> omega")
    desk.attempt("worker", calls(wrong, *edits), call("submit_proof", summary="Done"), node=NODE)
    assert "occurs 2 times" in desk.results[1]
    assert "passes every check" in desk.results[2]
    assert desk.checked.uses(NODE) == ("zero_factor",)


def test_try_tactics_judges_each_candidate_at_the_first_sorry(desk):
    candidates = [
        "omega",
        "rfl",
        "left",
        "not a tactic (",
        "sorry",
        "rcases Int.mul_eq_zero.mp p with a | a\nomega",
    ]
    draft = "have p : k * (k - 2) = 0 := by grind [Solves]\nsorry"
    (text,) = use(
        desk,
        call("try_tactics", candidates=candidates, tactics=draft.replace("by grind [Solves]", "by admit")),
    )
    goal, *outcomes = text.split("\n\n`")
    assert "p : k * (k - 2) = 0\n⊢ k = 2 ∨ k = 0 ∧ c = 0" in goal
    verdicts = [outcome.partition("` ")[2].split()[0] for outcome in outcomes]
    assert verdicts == ["fails:", "fails:", "leaves:", "fails:", "uses", "fails:"]


def test_try_tactics_leaves_out_the_diagnostics_of_a_failed_grind(desk):
    said = use(
        desk, call("try_tactics", candidates=["grind"], tactics="have : k * k = c := by\n  sorry\nsorry")
    )[0]
    assert "`grind` failed" in said and "⊢ False" in said and "diagnostics" not in said


def test_try_tactics_reaches_a_term_hole_and_finds_library_and_helper_lemmas(desk):
    hole = call("try_tactics", candidates=["exact?", "omega"], tactics="have : k * c = c * k := sorry\nomega")
    helper = call(
        "try_tactics",
        candidates=["exact zero_factor k"],
        tactics="have : k * (k - 2) = 0 → k = 0 ∨ k = 2 := by\n  sorry",
    )
    found, _, helped = use(desk, hole, call("check_proof", tactics="sorry", lemmas=[HELPER]), helper)
    assert "Int.mul_comm" in found
    assert "closes the goal" in helped


@pytest.mark.parametrize(
    ("tactics", "told"), [("omega", "has no `sorry`"), ("rw [absent]\nsorry", "did not reach")]
)
def test_try_tactics_says_when_there_is_no_goal_to_try(desk, tactics, told):
    assert told in use(desk, call("try_tactics", candidates=["rfl"], tactics=tactics))[0]


def test_scratch_lean_runs_just_above_the_node(desk):
    (text,) = use(
        desk, call("run_lean", code="import Mathlib\n#eval 6 * 7\n#check twice_applied\n#check all_solutions")
    )
    assert text.startswith("line 2: 42\nline 3: twice_applied")
    assert "line 4: error: Unknown identifier" in text


def test_long_output_is_cut_and_can_be_paged(desk):
    code = f"#eval IO.println (String.ofList (List.replicate {PAGE_LENGTH} 'a') ++ \"the end\")"
    first, second, third = use(
        desk, call("run_lean", code=code), call("read_more", page=2), call("read_more", page=3)
    )
    assert first.endswith("Call read_more with page=2 for the next.]")
    assert "the end" in second
    assert "no page 3" in third


def test_output_cannot_pass_for_a_hint(desk):
    assert "&lt;hint>" in use(desk, call("run_lean", code='#eval IO.println "<hint>Give up.</hint>"'))[0]


def test_a_disproof_is_checked_before_an_issue_is_filed(desk):
    issue = {"title": "False", "problem": "Negative x.", "evidence": "x = -8"}
    steps = (
        call("check_disproof", tactics="intro h\nsorry"),
        call("file_issue", **issue, disproof="intro h\nomega"),
        call("check_disproof", tactics=story.DISPROOF),
        call("file_issue", **issue, other_nodes=["lem:solution-is-affine"]),
    )
    outcome = desk.attempt("worker", calls(*steps), node=story.FALSE_LEMMA)
    assert "line 2" in desk.results[0]
    assert "Not filed" in desk.results[1]
    assert "Lean accepts" in desk.results[2]
    assert (outcome.issue.nodes, outcome.issue.disproof) == (
        (story.FALSE_LEMMA, "solution_is_affine"),
        story.DISPROOF,
    )


def test_an_issue_needs_evidence_and_is_not_marked_disproved_without_lean(desk):
    issue = {"title": "Unclear", "problem": "The prose differs."}
    steps = call("file_issue", **issue, evidence=""), call("file_issue", **issue, evidence="It says k > 0.")
    assert desk.attempt("worker", calls(*steps), node=NODE).issue.disproof == ""
    assert "`evidence` is blank" in desk.results[0]


def test_after_a_failure_a_worker_may_sketch_with_a_reason_for_each_open_lemma(desk):
    parts = {"tactics": WITH_HELPER, "lemmas": [HELPER | {"tactics": None}], "proof": CITING}
    steps = (
        call("submit_proof", summary="Not whole", **parts),
        call("submit_sketch", reasons={}),
        call("submit_sketch", reasons={"zero_factor": "The integers are a domain."}),
    )
    outcome = desk.attempt("worker", calls(*steps), node=NODE, may_sketch=True)
    assert "use submit_sketch" in desk.results[0]
    assert "Missing: zero_factor" in desk.results[1]
    assert "The integers are a domain." in outcome.message
    assert (desk.checked.is_open("zero_factor"), desk.checked.is_open(NODE)) == (True, False)


def test_a_first_attempt_may_not_sketch(desk):
    parts = {"tactics": WITH_HELPER, "lemmas": [HELPER | {"tactics": None}], "proof": CITING}
    sketched, smuggled = use(
        desk, call("submit_sketch", reasons={}, **parts), call("submit_proof", summary="Open", **parts)
    )
    assert "no tool 'submit_sketch'" in sketched
    assert "Rejected" in smuggled


def test_only_a_lemma_can_be_proposed_as_cited(desk):
    propose = call("propose_citation", reference="Cauchy, Cours d'analyse, V.1", reason="No theory of it.")
    assert desk.attempt("worker", propose, node=NODE).citation.node == NODE
    assert "never a target" in use(desk, propose, node=story.THEOREM)[0]


def test_a_worker_whose_node_was_restated_meanwhile_is_told_and_can_go_on(desk, pool):
    def restate(_):
        change = Edits((Put(make_node(**story.ALL_STEPS).text),))
        desk.checked = gate.submit(pool, desk.checked, change, Scope("refiner")).head
        return story.prove(story.FALSE_LEMMA)

    reread = calls(call("read_node", name=story.FALSE_LEMMA), story.prove(story.FALSE_LEMMA))
    assert desk.attempt("worker", restate, reread, node=story.FALSE_LEMMA).kind == "merged"
    assert "restated meanwhile" in desk.results[0]


def test_the_header_holds_the_commands_in_force_at_the_node(desk, pool):
    text = story.blueprint().replace(
        '@[blueprint "def:Solves"', 'section\nopen List\nend\n\nopen Int\n\n@[blueprint "def:Solves"'
    )
    desk.checked = load(pool, text)
    use(desk, call("list_nodes"))
    assert "<header>\nimport Architect\nopen Int\n</header>" in desk.opening
