"""An operator's Lake project, whose git dependency has its own `lemma`, notation and tactics."""

import json
import os
import subprocess

import pytest

from ci import export, final_check, mathlib, toolchain
from ci.environment import Environment
from ci.errors import SetupError
from ci.pool import Pool
from tests.ci.test_certificate import approve, lake, write
from tests.ci.writing import failed, file, judge, load, node

LIBRARY = """import Lean
open Lean

syntax (name := lemma) (priority := default + 1) declModifiers
  group("lemma " declId declSig declVal) : command

@[macro «lemma»] def expandLemma : Macro := fun stx =>
  let body := (stx[1].modifyArg 0 (mkAtomFrom · "theorem")).setKind ``Parser.Command.theorem
  pure <| (stx.setArg 1 body).setKind ``Parser.Command.declaration

notation "ℕ" => Nat
macro "crush" : tactic => `(tactic| (intros; omega))
macro "cheat" : tactic => `(tactic| sorry)
elab "perform " doSeq : tactic => pure ()
axiom oracle : False

open Elab Tactic in
elab "unchecked" : tactic => do
  let name := (← Term.getDeclName?).get! ++ `forged
  let value := mkConst ``True.intro
  withOptions (debug.skipKernelTC.set · true) do
    addDecl <| .thmDecl { name, levelParams := [], type := ← getMainTarget, value }
  (← getMainGoal).assign (mkConst name)
"""
HEADER = "import Paper\nimport Architect"
NODES = (
    node("lemma step (n : ℕ) : triple n = n + n + n := by\n  unfold triple\n  crush"),
    node("theorem goal (n : ℕ) : n ≤ triple n := by\n  rw [step]\n  crush", "step"),
)


def package(folder, name, source, more=""):
    lakefile = (
        f'name = "{name.lower()}"\ndefaultTargets = ["{name}"]\n{more}\n[[lean_lib]]\nname = "{name}"\n'
    )
    write(folder, {"lakefile.toml": lakefile.encode(), f"{name}.lean": source.encode()})
    (folder / "lean-toolchain").write_text(toolchain.BUNDLED)


def publish(folder, tag="v1"):
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add a library"], ["tag", tag]):
        subprocess.run([*git, *words], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    top = tmp_path_factory.mktemp("with space")
    package(top / "tactics", "Tactics", LIBRARY)
    revision = publish(top / "tactics")
    requirement = f'[[require]]\nname = "tactics"\ngit = "{top / "tactics"}"\nrev = "v1"\n'
    package(top / "paper", "Paper", "import Tactics\ndef triple (n : ℕ) := 3 * n\n", requirement)
    (top / "paper" / "token.txt").write_text("secret")
    return Environment.of_project(top / "paper"), top, revision


@pytest.fixture(scope="module")
def warm(project):
    with Pool(project[0], 1) as pool:
        yield pool


def test_the_librarys_lemma_notation_and_tactics_work(warm):
    assert warm.installation.default_header == HEADER
    assert load(warm, *NODES, header=HEADER).verified == {"step", "goal"}


@pytest.mark.parametrize("tactic", ["cheat", "exact oracle.elim", "unchecked", "perform pure ()"])
def test_a_librarys_tactic_cannot_forge_a_proof(warm, tactic):
    assert "soundness" in failed(
        judge(warm, file(node(f"theorem goal : 1 = 2 := by\n  {tactic}"), header=HEADER))
    )


def test_the_export_pins_its_libraries_and_builds_with_the_project_gone(project, warm, tmp_path):
    environment, top, revision = project
    checked = load(warm, *NODES, header=HEADER)
    certified = final_check.certify(environment, checked, approve(checked))
    assert certified.ok
    files = export.project(environment, checked, certified)
    assert revision in files["lakefile.toml"].decode()
    assert revision in [library["revision"] for library in json.loads(files["certificate.json"])["libraries"]]
    assert not any("token" in path for path in files)
    write(tmp_path, files)
    gone = top.rename(top.with_name("gone"))
    try:
        assert "sorry" not in lake(tmp_path, "build")
    finally:
        gone.rename(top)


def test_a_project_with_its_own_architect_still_has_lemma(tmp_path):
    architect = (toolchain.SOURCES / "Architect.lean").read_text().replace("import LemmaKeyword", "")
    package(tmp_path / "own", "Architect", architect)
    environment = Environment.of_project(tmp_path / "own")
    with Pool(environment, 1) as pool:
        user = node("theorem goal : True := by\n  exact step", "step")
        checked = load(pool, node("lemma step : True := by\n  trivial"), user)
    write(tmp_path / "out", export.project(environment, checked, None))
    assert "'goal' does not depend on any axioms" in lake(tmp_path / "out", "build")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("leanprover/lean4:v4.9.0", "4.9.0 is not supported"), ("leanprover/lean4:v4.99.0", "Install elan")],
)
def test_another_toolchain_gets_a_clear_message(tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(toolchain, "elan", lambda: None)
    package(tmp_path, "Paper", "")
    (tmp_path / "lean-toolchain").write_text(name)
    with pytest.raises(SetupError, match=cause):
        Environment.of_project(tmp_path).prepare()


def test_a_folder_that_is_no_project_is_named(tmp_path):
    with pytest.raises(SetupError, match="no lakefile"):
        Environment.of_project(tmp_path)


@pytest.fixture
def elan(tmp_path, monkeypatch):
    """Stands in for elan, and answers with the bundled toolchain."""
    script = tmp_path / "bin" / "elan"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\necho '{toolchain.bundled()}'\n")
    script.chmod(0o755)
    monkeypatch.setattr(toolchain, "elan", lambda: script)


def stand_in_mathlib(source, cache_works):
    """A local repository with Mathlib's shape, whose `cache get` builds it, or does nothing."""
    package(source, "Mathlib", "def one := 1", '[[lean_exe]]\nname = "cache"\nroot = "Cache"\n')
    fetch = 'discard <| IO.Process.run { cmd := "lake", args := #["build", "Mathlib"] }'
    (source / "Cache.lean").write_text(f"def main : IO Unit := {fetch if cache_works else 'pure ()'}")
    publish(source, mathlib.DEFAULT_TAG)
    return source


def test_a_mathlib_that_would_have_to_be_rebuilt_is_refused(tmp_path, elan):
    source = stand_in_mathlib(tmp_path / "mathlib", cache_works=False)
    with pytest.raises(SetupError, match="Confirming that nothing must be rebuilt failed"):
        mathlib.create(tmp_path / "new", mathlib.DEFAULT_TAG, print, str(source))


def test_mathlib_needs_elan_and_a_release_tag(tmp_path, monkeypatch):
    monkeypatch.setattr(toolchain, "elan", lambda: None)
    with pytest.raises(SetupError, match="Install elan"):
        mathlib.create(tmp_path, mathlib.DEFAULT_TAG, print)
    with pytest.raises(SetupError, match="not a Mathlib release tag"):
        mathlib.create(tmp_path, 'v1"', print)


def test_the_command_creates_and_registers_mathlib(tmp_path, elan, marathon):
    """Git is told to take Mathlib from the local repository."""
    source = stand_in_mathlib(tmp_path / "mathlib", cache_works=True)
    done = marathon(
        "mathlib",
        ELAN_HOME=str(tmp_path),
        PATH=os.defpath,
        GIT_CONFIG_COUNT="1",
        GIT_CONFIG_KEY_0=f"url.{source}.insteadOf",
        GIT_CONFIG_VALUE_0=mathlib.REPOSITORY,
    )
    assert done.returncode == 0, done.stderr
    assert "Downloading Mathlib's prebuilt files" in done.stderr
    assert Environment.of_project(done.stdout.strip()).prepare().default_header.startswith("import Mathlib")
