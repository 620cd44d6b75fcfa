// Every page works as a plain form. This adds dropping files, live updates and the progress bar.
"use strict";

function showThatAppIsGone() {
  document.getElementById("lost").hidden = false;
}

// The server refuses a file past its limit unread, so the browser could not show why.
function isTooLarge(input) {
  const limit = Number(input.form.dataset.limit);
  if (!input.files.length || input.files[0].size < limit) return false;
  const message = `${input.files[0].name} is over the limit of ${limit / 1e6} MB. fewrows is for small tables.`;
  const place = input.form.querySelector(".problem") ?? input.parentNode.appendChild(document.createElement("p"));
  Object.assign(place, { className: "problem", role: "alert", textContent: message });
  input.value = "";
  return true;
}

function upload(form) {
  if (!form.table.files.length || isTooLarge(form.table)) return;
  form.ariaBusy = "true";
  form.submit();
}

// A file that is dropped anywhere goes to the nearest drop area, or to the page's main one.
function dropAreaOf(event) {
  return event.target.closest?.(".drop") ?? document.querySelector(".drop.large");
}

addEventListener("dragover", (event) => {
  event.preventDefault();
  for (const area of document.querySelectorAll(".drop")) area.classList.toggle("over", area === dropAreaOf(event));
});
addEventListener("dragleave", () => document.querySelector(".drop.over")?.classList.remove("over"));
addEventListener("drop", (event) => {
  if (event.target.type === "file" && !event.target.closest(".drop")) return;
  event.preventDefault();
  const area = dropAreaOf(event);
  if (!area) return;
  area.classList.remove("over");
  area.table.files = event.dataTransfer.files;
  upload(area);
});
addEventListener("pageshow", () => document.querySelector(".drop[aria-busy]")?.removeAttribute("aria-busy"));

// The plan's form is saved and redrawn after each change, since an answer decides what is asked next.
let updating = Promise.resolve();
let isPressed = false;

const contentsOf = (form) => String(new URLSearchParams(new FormData(form)));

async function update() {
  const form = document.getElementById("plan");
  const sent = contentsOf(form);
  form.ariaBusy = "true";
  const response = await fetch(location.href, { method: "POST", body: new FormData(form) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("plan");
  if (!fresh) return location.reload();
  while (isPressed) await new Promise((resume) => setTimeout(resume, 50)); // Let a click land.
  form.ariaBusy = null;
  if (contentsOf(form) !== sent) return; // The user went on, and that change will update it.
  for (const open of form.querySelectorAll("details[open]")) page.getElementById(open.id)?.setAttribute("open", "");
  const focused = document.activeElement;
  const top = focused.getBoundingClientRect().top;
  form.replaceWith(fresh);
  const twin = focused.id && document.getElementById(focused.id);
  if (twin) {
    twin.focus({ preventScroll: true });
    scrollBy(0, twin.getBoundingClientRect().top - top);
  }
}

addEventListener("pointerdown", () => { isPressed = true; });
for (const end of ["pointerup", "pointercancel", "change"]) addEventListener(end, () => { isPressed = false; });
addEventListener("change", ({ target }) => {
  if (target.matches(".drop [type=file]")) upload(target.form);
  else if (target.closest("#plan") && !(target.type === "file" && isTooLarge(target))) {
    updating = updating.then(update).catch(showThatAppIsGone);
  }
});

async function follow(panel) {
  const step = await (await fetch(panel.dataset.progress)).json();
  if (!step.title) return location.reload();
  const [label, bar] = panel.children;
  if (label.textContent !== `${step.title}…`) label.textContent = `${step.title}…`;
  if (step.total) Object.assign(bar, { max: step.total, value: step.done });
  else bar.removeAttribute("value");
  setTimeout(() => follow(panel).catch(showThatAppIsGone), 200);
}

const panel = document.querySelector("[data-progress]");
if (panel) follow(panel).catch(showThatAppIsGone);
document.getElementById("problem")?.focus();
