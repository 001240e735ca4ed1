// Text that was typed and not sent outlives a reload, or a visit to another page, for as long as the tab does.

const sent = new WeakSet();
const boxes = () => document.querySelectorAll("form textarea");
const keyOf = (box) => `draft ${location.pathname} ${box.ariaLabel ?? box.name}`;

export const markSent = (form) => sent.add(form);

function save() {
  for (const box of boxes()) {
    if (sent.has(box.form) || box.value === box.defaultValue) sessionStorage.removeItem(keyOf(box));
    else sessionStorage.setItem(keyOf(box), JSON.stringify({ served: box.defaultValue, typed: box.value }));
  }
}

export function keepDrafts() {
  for (const box of boxes()) {
    const draft = JSON.parse(sessionStorage.getItem(keyOf(box)));
    // An edit of text that has changed since would undo that change unseen.
    if (draft?.served !== box.defaultValue) continue;
    box.value = draft.typed;
    box.closest("details")?.toggleAttribute("open", true);
  }
  document.addEventListener("input", ({ target }) => sent.delete(target.form));
  addEventListener("pagehide", save);
}
