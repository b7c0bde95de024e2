// Keeps the form on the server as it changes, shows the controls that apply, and follows long work.
import { showColumns } from "./columns.js";

const STOPPED = "honestfit has stopped. Start it again, and open the address that it prints.";

function showWhatApplies(form) {
  for (const part of form.querySelectorAll("[data-when]")) {
    const [name, ...values] = part.dataset.when.split(" ");
    part.hidden = part.disabled = !values.includes(form.elements[name].value);
  }
}

function keepDrafts(form) {
  let sending = Promise.resolve(); // one at a time, so that the last change is the one kept
  let waiting = false;
  const send = () => {
    waiting = false;
    const body = new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));
    return fetch(form.dataset.draft, { method: "POST", body }).catch(() => {});
  };
  form.addEventListener("input", () => {
    if (!waiting) sending = sending.then(send);
    waiting = true;
  });
}

function upload(input) {
  const help = document.getElementById(`${input.id}-help`);
  help.role = "alert";
  if (input.files[0].size < input.dataset.limit) {
    help.textContent = "Opening the file…";
    input.form.requestSubmit();
  } else {
    help.className = "refusal";
    help.textContent = `That file is over the limit of ${input.dataset.limit / 1e9} GB. Keep only the rows and columns in use.`;
    input.value = "";
  }
}

async function follow(busy) {
  const [bar, stage] = [busy.querySelector("progress"), document.getElementById("stage")];
  try {
    for (;;) {
      const { over, words, share } = await (await fetch(busy.dataset.progress)).json();
      if (over) return location.reload();
      stage.textContent = words;
      if (share === null) bar.removeAttribute("value");
      else bar.value = share;
    }
  } catch {
    stage.textContent = STOPPED;
  }
}

const form = document.getElementById("work");
if (form) {
  showWhatApplies(form);
  form.addEventListener("input", () => showWhatApplies(form));
  if (document.getElementById("columns")) showColumns(form);
  keepDrafts(form);
  for (const input of form.querySelectorAll("[type=file]")) {
    input.addEventListener("change", () => input.files.length && upload(input));
  }
  const refusal = document.getElementById("refusal");
  refusal?.scrollIntoView({ block: "center" });
  refusal?.focus();
}
if (document.getElementById("busy")) follow(document.getElementById("busy"));
