// What was entered in a form with `data-draft`, and not sent, outlives a reload for as long as the tab does.

const FIELDS = "form[data-draft] :is(textarea, select, input:is([type=text], [type=number], [type=checkbox]))";
const sent = new WeakSet();
const keyOf = (field) => `draft ${location.pathname}${location.search} ${field.ariaLabel ?? field.name}`;
const partOf = (field) => (field.type === "checkbox" ? "checked" : "value");

function served(field) {
  if (field.options) return ([...field.options].find((each) => each.defaultSelected) ?? field.options[0])?.value;
  return field.type === "checkbox" ? field.defaultChecked : field.defaultValue;
}

export const markSent = (form) => sent.add(form);

function save() {
  for (const field of document.querySelectorAll(FIELDS)) {
    const draft = { served: served(field), entered: field[partOf(field)] };
    if (sent.has(field.form) || draft.entered === draft.served) sessionStorage.removeItem(keyOf(field));
    else sessionStorage.setItem(keyOf(field), JSON.stringify(draft));
  }
}

export function keepDrafts() {
  for (const field of document.querySelectorAll(FIELDS)) {
    const draft = JSON.parse(sessionStorage.getItem(keyOf(field)));
    // An edit of text that has changed since would undo that change unseen.
    if (!draft || draft.served !== served(field)) continue;
    field[partOf(field)] = draft.entered;
    field.closest("details")?.toggleAttribute("open", true);
  }
  document.addEventListener("input", ({ target }) => sent.delete(target.form));
  addEventListener("pagehide", save);
}
