import Checker.Finding

/-! What may be written in a blueprint. Syntax with a `soundness` finding is never elaborated. -/

namespace Checker
open Lean Parser

def glueKinds : List SyntaxNodeKind :=
  [``Command.open, ``Command.section, ``Command.end, ``Command.variable, ``Command.include,
   ``Command.omit, ``Command.universe, ``Command.set_option, ``Command.notation, ``Command.mixfix]

def placeholderTokens := ["sorry", "sorry_using", "admit", "stop"]

def searchTokens := ["exact?", "exact?%", "apply?", "rw?", "rw??", "try?", "hint", "library_search"]

def refusedTokens : List (List String × String) := [
  (["native_decide", "bv_decide", "bv_decide?", "bv_check"],
    "trusts compiled code. Use `decide`, `decide +kernel` or an argument."),
  (["unsafe", "eval%", "idbg"], "runs code while the file is checked. Remove it."),
  (["include_str"], "reads a file. Write the text out.")]

def refusedAttributes :=
  ["implemented_by", "extern", "export", "csimp", "init", "macro", "tactic", "simproc", "sevalproc",
   "delab", "app_delab", "app_unexpander"]

def freeOptionFamilies : List Name :=
  [`linter, `pp, `backward, `grind, `aesop, `mathlib, `blueprint, `push_neg, `cbv]

def freeOptions : List Name :=
  [`relaxedAutoImplicit, `maxSynthPendingDepth, `synthInstance.maxSize, `exponentiation.threshold,
   `tactic.hygienic, `tactic.customEliminators, `simprocs, `smartUnfolding, `quotPrecheck, `lang.lemmaCmd,
   `genSizeOf, `genSizeOfSpec, `genInjectivity, `structureDiamondWarning, `warn.classDefReducibility]

def judgeOption (name value : Syntax) : Option Finding :=
  let option := name.getId.replacePrefix `weak .anonymous
  if [`maxHeartbeats, `synthInstance.maxHeartbeats, `maxRecDepth].contains option then
    -- Zero means no limit, and so does a number that overflows the kernel's counter.
    if value.isNatLit?.any fun limit => 0 < limit && limit ≤ 10 ^ 12 then none
    else unsound name s!"`{option}` must be a finite limit, from 1 to 10^12."
  else if [`autoImplicit, `warningAsError].contains option then
    if firstToken value == "false" then none else unsound name s!"`{option}` must stay off."
  else if freeOptions.contains option || freeOptionFamilies.contains option.getRoot then none
  else unsound name s!"The option `{option}` is not among those known to be safe. Remove it."

/-- Lean runs the value of a tactic's configuration, so it must be data and not a program. -/
partial def isPlainData (stx : Syntax) : Bool :=
  let numeric (stx : Syntax) := (stx.find? fun part => part.isIdent || part.isOfKind strLitKind).isNone
  if stx.isOfKind ``Term.app then
    (stx[0].isOfKind ``Term.dotIdent || stx[0].getId == `some) && numeric stx[1] && isPlainData stx[1]
  else
    let scaffolding := [nullKind, groupKind, choiceKind, numLitKind, scientificLitKind, strLitKind,
      hygieneInfoKind, ``Term.dotIdent, ``Term.paren, ``Term.hygienicLParen, ``Term.quotedName, nameLitKind,
      ``Term.structInst, ``Term.structInstFields, ``Term.structInstField, ``Term.structInstLVal,
      ``Term.structInstFieldDef, ``Term.optEllipsis, ``«term{}», ``«term[_]», ``«term_+_», ``«term_*_»,
      ``«term_^_»]
    stx.isAtom || stx.isIdent || (scaffolding.contains stx.getKind && stx.getArgs.all isPlainData)

def judgeConfiguration (item : Syntax) : Option Finding :=
  let names := (parts item).map (·.getId)
  if names.contains `native && !item.isOfKind ``Tactic.negConfigItem && !names.contains `false then
    unsound item "Native evaluation trusts compiled code. Use `decide +kernel`."
  else if item.isOfKind ``Tactic.valConfigItem && !isPlainData item[3] then
    unsound item "A tactic's configuration is run as code, so it may hold only numbers, flags and names."
  else none

def judgeModifiers (modifiers : Syntax) : Array Finding :=
  (parts modifiers).filter (·.isAtom) |>.filterMap fun atom =>
    let word := firstToken atom
    if ["noncomputable", "private"].contains word then none
    else
      let report := if ["unsafe", "partial", "meta"].contains word then unsound else malformed
      report atom s!"`{word}` is not allowed. Modifiers are `noncomputable`, `private` and `local`."

def judgeNotation (env : Environment) (symbols : Syntax) : Option Finding :=
  let tokens := (parts symbols).filterMap (·.isStrLit?) |>.map (·.trimAscii.toString)
  -- Text can only be captured from its first token on; `unicode("a", "b")` gives that two spellings.
  let spellings := if firstToken symbols == "unicode(" then tokens.take 2 else tokens.take 1
  let taken (token : String) := ((getTokenTable env).find? token).isSome ||
    env.contains token.toName || env.contains (mkPrivateName env token.toName)
  match spellings.find? taken with
  | some token => unsound symbols s!"`{token}` already has a meaning. Give this notation a new symbol."
  | none =>
    -- A symbol such as `n < n` would pass for a formula.
    if tokens.isEmpty || spellings.any (·.contains ' ') then
      unsound symbols "A notation starts with a symbol of its own, which has no space inside."
    else none

def inCategory (env : Environment) (category : Name) (stx : Syntax) : Bool :=
  -- An atom's kind is its spelling, and Mathlib has a command of the kind `lemma`.
  !stx.isAtom && (getParserCategory? env category).any (·.kinds.contains stx.getKind)

partial def isDoBlock (stx : Syntax) : Bool :=
  if stx.isOfKind groupKind || stx.isOfKind nullKind then stx.getArgs.any isDoBlock
  else stx.isOfKind ``Term.doSeqIndent || stx.isOfKind ``Term.doSeqBracketed

/-- A tactic or a term of any library that takes a `do` block takes it in order to run it. -/
def embedsProgram (env : Environment) (stx : Syntax) : Bool :=
  stx.getKind.getPrefix != `Lean.Parser.Term && [`tactic, `term, `conv].any (inCategory env · stx)
    && stx.getArgs.any isDoBlock

/-- The rules for one piece of syntax, wherever it stands. -/
def judgePart (env : Environment) (stx : Syntax) : Array Finding := Id.run do
  if stx.isAtom then
    let token := firstToken stx
    if searchTokens.contains token then
      return #[⟨"compilation", s!"`{token}` is a search, not a proof. Write what it finds.", offsetOf stx⟩]
    return refusedTokens.toArray.filterMap fun (tokens, why) =>
      if tokens.contains token then unsound stx s!"`{token}` {why}" else none
  match stx.getKind with
  | ``Command.set_option | ``Term.set_option | ``Tactic.set_option => (judgeOption stx[1] stx[3]).toArray
  | ``Tactic.posConfigItem | ``Tactic.valConfigItem => (judgeConfiguration stx).toArray
  | ``Command.declModifiers => judgeModifiers (mkNullNode (stx.getArgs.extract 2))
  | ``Command.sectionHeader => judgeModifiers stx
  | ``Command.notation => (judgeNotation env stx[7]).toArray
  | ``Command.mixfix => (judgeNotation env stx[7]).toArray
  | ``Command.computedFields => #[unsound stx "Computed fields swap in compiled code. Use a definition."]
  | ``Term.attrInstance =>
    let name := firstToken stx[1]
    if refusedAttributes.contains name || name.startsWith "builtin_"
        || ["_elab", "_parser", "formatter", "parenthesizer"].any (name.endsWith ·) then
      #[unsound stx s!"The attribute `{name}` runs or swaps code. Remove it."]
    else #[]
  | _ =>
    -- Libraries have `set_option` in syntax categories of their own.
    if stx[0].getAtomVal == "set_option" then
      (judgeOption ((stx.find? (·.isIdent)).getD stx) (stx.getArgs.find? (·.isNatLit?.isSome) |>.getD stx)).toArray
    else if embedsProgram env stx then
      #[unsound stx s!"`{firstToken stx}` runs code while the file is checked. Remove it."]
    else #[]

/-- The rules for everything inside one command. -/
def judgeCommand (env : Environment) (command : Syntax) : Array Finding :=
  let inside := parts command
  inside.flatMap (judgePart env) ++ (inside.extract 1).filterMap fun stx =>
    if inCategory env `command stx && !command.isOfKind choiceKind then
      unsound stx "A command cannot stand inside another. Remove it."
    else none

def unfinished (stx : Syntax) : Array Finding :=
  (parts stx).filter (fun part => part.isAtom && placeholderTokens.contains (firstToken part)) |>.map fun atom =>
    malformed atom s!"`{firstToken atom}` leaves this unfinished. Prove what is left. Only an open node has a placeholder: \
      `by`, then `sorry` or `sorry_using [...]` alone on the next line."

def comments (stx : Syntax) : Array Finding :=
  let prose := (parts stx).filter isBlueprintAttribute |>.flatMap parts |>.filterMap (·.getPos?)
  let message := "Comments are not allowed. Put explanations in the node's `statement` or `proof`."
  (parts stx).filterMap fun part =>
    if part.isOfKind ``Command.docComment && !part.getPos?.any prose.contains then malformed part message
    else if part.isAtom || part.isIdent then do
      let after := (← part.getTrailing?).trimLeft
      guard !after.isEmpty
      some ⟨"well-formedness", message, after.startPos.byteIdx⟩
    else none

end Checker
