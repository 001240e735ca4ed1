import Probes.Counterexample

/-! Statements that say nothing: `vacuous`, `trivial` and `assumed-conclusion`. -/

namespace Probes
open Lean Meta

/-- The same statement, with a name that a tactic can write for each of its binders. -/
def withPlainNames (type : Expr) (used : List Name := []) : Expr := match type with
  | .forallE name domain body info =>
    let name := if name.hasMacroScopes || used.contains name then .mkSimple s!"h_{used.length}" else name
    .forallE name domain (withPlainNames body (name :: used)) info
  | other => other

private def adding (proofs : Array Expr) : MetaM String :=
  String.join <$> proofs.toList.mapM fun proof => return s!"have := {(← ppExpr proof).pretty 10000}; "

/-- Tactics that introduce the binders, and bring out what their fields say. -/
def opening (binders : Array Expr) : MetaM String := do
  let names ← binders.toList.mapM fun binder => toString <$> binder.fvarId!.getUserName
  let hidden ← (← binders.flatMapM (parts ·)).filterMapM fun part => do
    if (← whnfR (← inferType part)).isAppOf ``Fin then return ← mkAppM ``Fin.isLt #[part]
    return if !part.isFVar && (← isProof part) then some part else none
  return (if names.isEmpty then "" else s!"intro {" ".intercalate names}; ") ++ (← adding hidden)

/-- The instances of a universal hypothesis at 0, at 1 and at the variables in scope. -/
private partial def instancesOf (proof : Expr) (terms : Array Expr) (depth := 2) : MetaM (Array Expr) := do
  let .forallE _ domain _ _ ← unfoldOurs (← inferType proof) | return #[]
  if depth == 0 || (← isProp domain) then return #[]
  let numbers ← #[0, 1].filterMapM fun n => observing? (mkNumeral domain n)
  let fitting ← terms.filterM fun term => do withReducible (isDefEq (← inferType term) domain)
  let next ← (fitting.take 2).filterMapM fun term => observing? do mkAdd term (← mkNumeral domain 1)
  (numbers ++ fitting.take 3 ++ if depth == 2 then next else #[]).flatMapM fun value => do
    let deeper ← instancesOf (proof.app value) terms (depth - 1)
    return if deeper.isEmpty then #[proof.app value] else deeper

def vacuity : ProbeM (Array Flag) := do
  let goal? ← withBinders (← read).statement fun binders conclusion => do
    if binders.isEmpty || (← unfoldOurs conclusion).isFalse then return none
    return withPlainNames (← mkForallFVars binders (mkConst ``False))
  let some goal := goal? | return #[]
  let candidates ← forallTelescope goal fun binders _ => do
    let given ← binders.flatMapM (parts ·)
    let (proofs, terms) := (← given.filterM (isProof ·), ← given.filterM (notM <| isProof ·))
    let start ← opening binders
    let instances ← adding ((← proofs.flatMapM (instancesOf · terms)).take 40)
    let cheap := #[start ++ "contradiction", "decide +kernel"]
    if proofs.isEmpty then return cheap.push (start ++ "omega")
    let outright ← proofs.filterMapM fun proof => do
      let claim ← inferType proof
      if claim.hasFVar then return none
      let name ← shown proof
      return (← counterexample? claim 300).map (s!"{start}exact absurd {name} (by {·.2})")
    let divisors ← proofs.filterMapM fun proof => do
      unless (← inferType proof).isAppOf ``Dvd.dvd do return none
      return s!"(try have := Nat.le_of_dvd (by omega) {← shown proof}); "
    let numbers ← binders.filterM fun each => return [``Nat, ``Int].any (← inferType each).isConstOf
    let byCases ← (numbers.take 2).mapM fun each => do
      let name ← shown each
      if (← inferType each).isConstOf ``Nat then return s!"{start}induction {name} <;> grind [DEFS, Nat.mul_eq_zero]"
      return s!"{start}have := Int.natAbs_mul_self (a := {name}); grind [DEFS]"
    let informed := start ++ instances ++ String.join divisors.toList
    return cheap ++ outright ++ finishers.map (start ++ ·) ++ (finishers.take 3).map (informed ++ ·) ++ byCases
  let some tactics ← firstProof goal candidates | return #[]
  let message := "The hypotheses contradict one another, so the statement holds whatever it concludes."
  return #[← flag "vacuous" message s!"example : {← shown goal} := by\n  {tactics}"]

def triviality : ProbeM (Array Flag) := do
  let statement := (← read).statement
  let some tactics ← firstProof statement #["intros; rfl", "intros; trivial", "intros; simp"] 1500 | return #[]
  let tactic := (tactics.splitOn " ").getLast!
  return #[← flag "trivial" s!"`{tactic}` alone proves it. Check that it says all that was meant."
    s!"example : {← shown statement} := by\n  {tactics}"]

/-- A part of a hypothesis that is the claim itself, up to the names of its variables. -/
private partial def assumed (claim : Expr) (given : Array Expr) : MetaM (Option (Array Expr)) := do
  let claim ← unfoldOurs claim
  for proof in given do
    let found ← commitWhen do
      let (holes, _, stated) ← forallMetaTelescope (← unfoldOurs (← inferType proof))
      let stated ← unfoldOurs stated
      let mirrored ← stated.eq?.mapM fun (_, left, right) => mkEq right left
      unless ← (stated :: mirrored.toList).anyM fun each => withReducible (isDefEq each claim) do return false
      holes.allM fun hole => do
        if !(← isProof hole) then return (← instantiateMVars hole).isFVar
        given.anyM fun other => do withReducible (isDefEq (← inferType other) (← inferType hole))
    if found then return some #[proof]
  match_expr claim with
  | And a b => OptionT.run do return (← OptionT.mk (assumed a given)) ++ (← OptionT.mk (assumed b given))
  | Exists type body =>
    -- Only a record can smuggle in a witness together with its proof.
    let fields := given.filter fun proof => !proof.isFVar && ![``And.left, ``And.right].any proof.isAppOf
    assumed (body.beta #[← mkFreshExprMVar type]) fields
  | _ => if claim.isForall then forallTelescope claim fun more rest => assumed rest (given ++ more) else return none

def assumedConclusion : ProbeM (Array Flag) := do
  let context ← read
  Option.toArray <$> bounded 2000 1000 (ReaderT.run (r := context) <| withBinders context.statement fun binders conclusion => do
    if conclusion.isFalse then return none
    let some proofs ← assumed conclusion (← (← binders.flatMapM (parts ·)).filterM (isProof ·)) | return none
    let lines ← proofs.toList.mapM fun proof => return s!"{← shown proof} : {← shown (← inferType proof)}"
    let how := if proofs.all (·.isFVar) then "is one of its hypotheses" else "is a part of what it assumes"
    some <$> flag "assumed-conclusion" s!"The conclusion of `{written context.node}` {how}."
      ("\n".intercalate (lines ++ [s!"⊢ {← shown conclusion}"])))

end Probes
