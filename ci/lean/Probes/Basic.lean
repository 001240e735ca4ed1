import Lean

/-! What every probe needs: bounded attempts at a proof. No verdict of the gate comes from here. -/

namespace Probes
open Lean Meta Elab

/-- A total function with a default. `agents/probes/junk_values.toml` explains the fields. -/
structure JunkRule where
  functions : Array Name
  types : Array Name
  arguments : Array Name
  condition : String
  description : String
  deriving FromJson

structure Request where
  node : Name
  /-- The definitions under its statement. -/
  definitions : Array Name
  probes : Array String
  junk : Array JunkRule
  deriving FromJson

structure Flag where
  id : String
  message : String
  evidence : String
  node : String
  folded : Bool := false
  deriving ToJson

structure Context extends Request where
  statement : Expr
  /-- What tactics may unfold, as they would list it. -/
  unfoldable : String

abbrev ProbeM := ReaderT Context MetaM

def isOurs (env : Environment) (name : Name) : Bool := env.contains name && !env.isImportedConst name

def nodeInfo? (name : Name) : MetaM (Option ConstantInfo) := do
  let env ← getEnv
  return env.find? (mkPrivateName env name) <|> env.find? name

def written (name : Name) : String := (privateToUserName name).toString

def shown (term : Expr) : MetaM String := return (← ppExpr term).pretty 100

/-- The processor time used so far. By the wall clock, a busy machine would miss what an idle one finds. -/
def processorMs : IO Nat := do
  let used ← Std.Internal.UV.System.getrusage
  return (used.userTime + used.systemTime).toNat

/-- Run in a copy of the state, and give up at any error or limit. Heartbeats make the usual case repeatable;
processor time catches what they do not count. -/
def bounded (heartbeats milliseconds : Nat) (action : MetaM (Option α)) : MetaM (Option α) := do
  Core.checkInterrupted
  let (cancel, done) := (← IO.CancelToken.new, ← IO.CancelToken.new)
  let deadline := (← processorMs) + milliseconds
  discard <| IO.asTask (prio := .dedicated) do
    while !(← done.isSet) && (← processorMs) < deadline do IO.sleep 25
    cancel.set
  let context := { ← readThe Core.Context with
    cancelTk? := cancel, maxHeartbeats := heartbeats * 1000, initHeartbeats := ← IO.getNumHeartbeats,
    maxRecDepth := 1024 }
  let result ← ((action.run' (← read) (← get)).run' context (← getThe Core.State)).toBaseIO
  done.set
  return result.toOption.join

def kernelAccepts (type value : Expr) : MetaM Bool := do
  let levelParams := (collectLevelParams (collectLevelParams {} type) value).params.toList
  let declaration := .thmDecl { name := `_probe, levelParams, type, value }
  return ((← getEnv).addDeclCore 5000000 0 declaration (← readThe Core.Context).cancelTk?).toBool

/-- The blueprint's own constants that a term reaches, and `sorryAx`, except through those already `seen`. -/
partial def reached (env : Environment) (term : Expr) (seen : NameSet := {}) : NameSet :=
  term.foldConsts seen fun name seen =>
    if seen.contains name then seen
    else if name == ``sorryAx then seen.insert name
    else if !isOurs env name then seen
    else ((env.find? name).bind (·.value? true)).elim (seen.insert name) (reached env · (seen.insert name))

/-- Whether the tactics prove the goal, for the kernel, with no help from a lemma that may be false. -/
def proves (goal : Expr) (tactics : String) (heartbeats := 3000) : MetaM Bool := Option.isSome <$> do
  let .ok parsed := Parser.runParserCategory (← getEnv) `tactic s!"({tactics})" | return none
  bounded heartbeats 2000 <| withLCtx {} #[] <| Term.TermElabM.run' <| Term.withDeclName `_probe do
    Core.resetMessageLog
    let hole ← mkFreshExprSyntheticOpaqueMVar goal
    let left ← Term.withoutErrToSorry <| Tactic.run hole.mvarId! (Tactic.withoutRecover (Tactic.evalTactic parsed))
    let proof ← instantiateMVars hole
    if !left.isEmpty || proof.hasMVar || (← Core.getMessageLog).hasErrors then return none
    let env ← getEnv
    if (reached env proof ((reached env goal).erase ``sorryAx)).contains ``sorryAx then return none
    return if ← kernelAccepts goal proof then some () else none

/-- The first of these that proves the goal. `DEFS` stands for the definitions under the node. -/
def firstProof (goal : Expr) (candidates : Array String) (heartbeats := 3000) : ProbeM (Option String) := do
  let unfoldable := (← read).unfoldable
  let candidates := candidates.map fun each => (each.replace "DEFS" unfoldable).replace " []" ""
  candidates.toList.eraseDups.findM? (proves goal · heartbeats)

/-- Tactics that close a goal from its hypotheses. Those of Mathlib do not parse without it, and are skipped. -/
def finishers : Array String :=
  #["omega", "simp only [DEFS] at * <;> omega", "grind [DEFS]", "simp_all [DEFS]", "nlinarith"]

/-- Unfold the blueprint's definitions at the head of a term, as long as they do not branch. -/
partial def unfoldOurs (term : Expr) : MetaM Expr := do
  let term := term.cleanupAnnotations.headBeta
  let .const name _ := term.getAppFn | return term
  if !isOurs (← getEnv) name || (← isRecursiveDefinition name) || (← isProjectionFn name) then return term
  let some unfolded ← unfoldDefinition? term (ignoreTransparency := true) | return term
  if (← isMatcherApp unfolded) then return term else unfoldOurs unfolded

/-- All the variables and hypotheses of a statement, also those that a definition hides. -/
partial def withBinders [Inhabited α] (type : Expr) (next : Array Expr → Expr → ProbeM α) (outer : Array Expr := #[]) :
    ProbeM α :=
  forallTelescope type fun binders conclusion => do
    let unfolded ← unfoldOurs conclusion
    if unfolded.isForall then withBinders unfolded next (outer ++ binders) else next (outer ++ binders) conclusion

/-- Everything that a variable or hypothesis brings with it: itself, its conjuncts and its fields. -/
partial def parts (term : Expr) (depth := 6) : MetaM (Array Expr) := do
  let env ← getEnv
  let some head := (← unfoldOurs (← inferType term)).getAppFn.constName? | return #[term]
  if depth == 0 || !isStructure env head || !(isOurs env head || [``And, ``Subtype, `Fact].contains head) then
    return #[term]
  return #[term] ++ (← (getStructureFields env head).flatMapM fun field => do
    parts (← mkProjection term field) (depth - 1))

def flag (id message evidence : String) (node : Option Name := none) : ProbeM Flag :=
  return { id, message, evidence, node := written (node.getD (← read).node) }

end Probes
