// Behaviour that every page has.

import { watchNeeds } from "./attention.js";
import { toggleTheme } from "./colours.js";
import { keepDrafts, markSent } from "./drafts.js";
import { goLive } from "./live.js";

const RESEND_AFTER_MS = 5000;

goLive();
watchNeeds();
keepDrafts();
document.getElementById("theme").onclick = toggleTheme;
document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

if (document.querySelector("textarea.mono")) import("./editor.js");

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
}

document.addEventListener("click", (event) => closeMenus(event.target));

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  const form = event.target;
  if (form.ariaBusy || (question && !confirm(question))) event.preventDefault();
  if (event.defaultPrevented || form.method !== "post") return;
  markSent(form);
  // A double click must not start two runs.
  form.ariaBusy = true;
  setTimeout(() => (form.ariaBusy = null), RESEND_AFTER_MS);
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus(null);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form?.matches(".decision") || event.target.form?.requestSubmit();
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea")) {
    event.preventDefault();
    search.focus();
  }
});
