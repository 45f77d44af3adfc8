// Conveniences only: every page works without this file.
"use strict";

const LARGEST_FILE = 50 * 2 ** 20;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function fillInLink() {
  const form = document.getElementById("sign-in");
  if (!form || location.hash.length < 2) return;
  form.elements.link.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.querySelector(".field").hidden = true;
  form.querySelector("button").focus();
}

function guardUpload(form) {
  const input = form.elements.file;
  input.addEventListener("change", () => {
    input.setCustomValidity(input.files[0]?.size > LARGEST_FILE ? form.dataset.tooLarge : "");
  });
  form.addEventListener("submit", () => form.setAttribute("aria-busy", "true"));
  addEventListener("pageshow", () => form.removeAttribute("aria-busy"));
}

function filterRows(input) {
  const fold = (text) =>
    text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ı", "i");
  input.addEventListener("input", () => {
    for (const row of all("tbody tr", document.getElementById(input.dataset.filters))) {
      row.hidden = !fold(row.textContent).includes(fold(input.value.trim()));
    }
  });
}

function runDesk(form) {
  const points = form.elements.points;
  const remarks = all("[data-deduction]", form);
  const show = (value) => (points.value = String(Math.max(0, Number(value.toFixed(4)))));
  for (const remark of remarks) {
    remark.addEventListener("change", () => {
      const ticked = remarks.filter((each) => each.checked);
      show(ticked.reduce((left, each) => left - each.dataset.deduction, Number(form.dataset.most)));
    });
  }
  for (const button of all("[data-points]", form)) {
    button.addEventListener("click", () => {
      const value = Number(button.dataset.points);
      if (value) for (const each of remarks) each.checked &&= !Number(each.dataset.deduction);
      show(value);
    });
  }
  document.addEventListener("keydown", (event) => deskKey(event, form));
}

function deskKey(event, form) {
  const { key, target } = event;
  const hasModifier = event.ctrlKey || event.metaKey;
  const isTyping = target.matches("textarea, input:not([type=checkbox])");
  if (event.repeat && !isTyping && key === "Enter") return event.preventDefault();
  if (key === "Escape") return target.blur();
  if (key === "Enter") {
    if (target.closest("#new-remark") && isTyping) form.querySelector("[value=add]").click();
    else if (hasModifier || !target.matches("a, button, summary, textarea")) {
      document.getElementById("save").click();
    } else return;
    return event.preventDefault();
  }
  if (isTyping || hasModifier || event.altKey || event.repeat) return;
  const control = all("[data-key]").find((each) => each.dataset.key === key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea, input:not([type=checkbox])")) {
    control.focus();
    if (control.matches("input")) control.select();
  } else {
    control.click();
    control.closest("#new-remark[open]")?.querySelector("input").focus();
  }
}

fillInLink();
addEventListener("hashchange", fillInLink);
all("form[data-too-large]").forEach(guardUpload);
all("[data-filters]").forEach(filterRows);
all("form#marking").forEach(runDesk);
for (const button of all("[data-confirm]")) {
  button.addEventListener("click", (event) => {
    if (!confirm(button.dataset.confirm)) event.preventDefault();
  });
}
