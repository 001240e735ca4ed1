import Probes.Junk

namespace Probes
open Lean Meta

private def all : List (String × ProbeM (Array Flag)) := [
  ("vacuous", vacuity), ("false", falsity), ("trivial", triviality), ("assumed-conclusion", assumedConclusion),
  ("degenerate-definition", degenerateDefinitions), ("junk-value", junkValues)]

def run (request : Request) (cancel : IO.CancelToken) : MetaM (Array Flag) :=
  let configured (context : Core.Context) := { context with
    cancelTk? := cancel
    options := Elab.async.set context.options false |>.setBool `debug.skipKernelTC false |>.setBool `pp.funBinderTypes false }
  withTheReader Core.Context configured do
    let some info ← nodeInfo? request.node | throwError "there is no node {request.node}"
    let unfoldable ← request.definitions.filterM fun name => do
      let some (.defnInfo definition) ← nodeInfo? name | return false
      return !isInstanceCore (← getEnv) definition.name && !(definition.type.getForallBody matches .sort (.succ _))
    let context := { request with statement := info.type, unfoldable := ", ".intercalate (unfoldable.toList.map written) }
    (all.filter (request.probes.contains ·.1)).toArray.flatMapM fun (id, probe) => ReaderT.run (r := context) <|
      tryCatchRuntimeEx probe fun error => do
        return #[← flag "unprobed" s!"The `{id}` probe did not finish: {← error.toMessageData.toString}" ""]

end Probes
