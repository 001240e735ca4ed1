// Writing Lean in a text box: \alpha-style input, and the gate's feedback without leaving the page.

import { complain, get, getDocument, replaceRegion } from "./live.js";

const table = JSON.parse(await get(new URL("../vendor/lean-abbreviations/abbreviations.json", import.meta.url)));
const abbreviations = Object.keys(table).sort((a, b) => a.length - b.length);
const completion = (typed) => abbreviations.find((each) => each.startsWith(typed));

/** An abbreviation ends at the first character that cannot continue it. */
function abbreviationIn(box, ending) {
  const typed = box.value.slice(0, box.selectionStart).match(/\\([^\s\\]+)$/)?.[1];
  if (!typed || completion(typed + ending) || !completion(typed)) return null;
  const [before, after = ""] = table[completion(typed)].split("$CURSOR");
  return { before, after, start: box.selectionStart - typed.length - 1 };
}

function expand(box, ending) {
  const found = abbreviationIn(box, ending);
  if (!found) return false;
  const { before, after, start } = found;
  box.setSelectionRange(start, box.selectionEnd);
  document.execCommand("insertText", false, before + after); // Unlike setRangeText, this can be undone.
  box.setSelectionRange(start + before.length, start + before.length);
  return true;
}

for (const box of document.querySelectorAll("textarea.mono")) {
  box.addEventListener("keydown", (event) => {
    const ending = { Enter: "\n", Tab: "\t" }[event.key] ?? event.key;
    if (ending.length > 1 || (event.ctrlKey && event.key !== "Enter") || event.metaKey) return;
    if (expand(box, ending) && event.key === "Tab") event.preventDefault();
  });
  box.addEventListener("blur", () => {
    const found = abbreviationIn(box, " ");
    if (found) box.setRangeText(found.before + found.after, found.start, box.selectionEnd, "end");
  });
  box.dataset.abbreviations = "on";
}

const form = document.querySelector("form[data-checked]");
form?.addEventListener("submit", async (event) => {
  const progress = document.getElementById("checking");
  const isBusy = !progress.hidden;
  progress.hidden = false;
  if (event.submitter?.value === "submit") return;
  event.preventDefault();
  if (isBusy) return;
  try {
    const page = await getDocument(location.href, { method: "POST", body: new FormData(form) });
    for (const id of ["feedback", "standing"]) replaceRegion(document.getElementById(id), page.getElementById(id));
  } catch (error) {
    complain(error);
    const textContent = "The server gave no answer. Your text is kept: check it again.";
    document.getElementById("feedback").prepend(Object.assign(document.createElement("p"), { className: "notice bad", textContent }));
  } finally {
    progress.hidden = true;
  }
});
