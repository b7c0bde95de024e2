"use strict";
// The model is data. A tree is a number, or a list of an operation and its arguments.
const model = JSON.parse(document.getElementById("model").textContent);
const form = document.querySelector("form");
const fields = [...form.elements];
const answers = [...document.querySelectorAll("dd")];
const message = document.getElementById("message");

const plain = (x) => (typeof x === "number" ? String(Number(x.toPrecision(15))) : x);
const inside = (risk) => (risk < 0 || risk > 1 ? NaN : Math.min(Math.max(risk, 1e-8), 1 - 1e-8));
const OPERATIONS = {
  "+": (...parts) => parts.reduce((a, b) => a + b),
  "*": (...parts) => parts.reduce((a, b) => a * b),
  "-": (a) => -a,
  "/": (a, b) => a / b,
  "^": Math.pow,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "!": (a) => a === 0,
  "&": (a, b) => a !== 0 && b !== 0,
  "|": (a, b) => a !== 0 || b !== 0,
  "%in%": (a, ...listed) => listed.map(plain).includes(plain(a)),
  pmin: Math.min,
  pmax: Math.max,
  abs: Math.abs,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  log2: Math.log2,
  log10: Math.log10,
  log1p: Math.log1p,
  logit: (risk) => Math.log(inside(risk) / (1 - inside(risk))),
  cloglog: (risk) => Math.log(-Math.log1p(-inside(risk))),
};

// NaN stands for anything undefined, and spreads to whatever uses it.
function compute(tree, inputs, named) {
  if (!Array.isArray(tree)) return tree ?? NaN;
  const [operation, first, ...rest] = tree;
  const value = (part) => compute(part, inputs, named);
  if (operation === "input") return inputs[first];
  if (operation === "name") return named.get(first);
  if (operation === "level") return rest[0][inputs[first]] ?? NaN;
  if (operation === "position") {
    const position = first.indexOf(rest.map(value).map(plain).join(", "));
    return position < 0 ? NaN : position;
  }
  if (operation === "ifelse") return Number.isNaN(value(first)) ? NaN : value(rest[value(first) ? 0 : 1]);
  const parts = [first, ...rest].map(value);
  const result = parts.some(Number.isNaN) ? NaN : Number(OPERATIONS[operation](...parts));
  // An equation may pass through infinity on its way to a risk of 0 or 1. A predictor may not.
  return named || Number.isFinite(result) ? result : NaN;
}

function predict(inputs) {
  const columns = model.columns.map((tree) => compute(tree, inputs));
  const offset = compute(model.offset, inputs);
  const sum = (coefficients) => coefficients.reduce((total, b, i) => total + b * columns[i], offset);
  const links = Object.entries(model.links).map(([name, coefficients]) => [name, sum(coefficients)]);
  return (model.equations[compute(model.stratum, inputs)] ?? []).flatMap(({ steps, outputs }) => {
    const named = new Map(links);
    for (const [name, tree] of steps) named.set(name, compute(tree, inputs, named));
    return outputs.map((tree) => compute(tree, inputs, named));
  });
}

// A comma is a decimal mark, except where it could be separating thousands.
function numberIn(text) {
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) && !/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text);
  return isNumber ? Number(text.replace(",", ".")) : NaN;
}

function read(field) {
  const text = field.value.trim();
  const value = numberIn(text);
  const isBad = text !== "" && !Number.isFinite(value);
  const isOutside = value < Number(field.dataset.low) || value > Number(field.dataset.high);
  const flag = document.getElementById(`${field.id}-flag`);
  if (flag) flag.textContent = isBad ? "Write a number, such as 1200 or 1.2." : isOutside ? "Outside the range seen." : "";
  field.setAttribute("aria-invalid", isBad);
  return { value, isOutside, name: field.labels[0].textContent };
}

function written(value, isRisk) {
  if (!isRisk) return String(Number(value.toPrecision(Math.abs(value) < 1e4 ? 4 : 6)));
  return value < 0.001 ? "below 0.1%" : value > 0.999 ? "above 99.9%" : `${(100 * value).toFixed(1)}%`;
}

function update() {
  const given = fields.map(read);
  const names = (chosen) => chosen.slice(0, 8).map(({ name }) => name).join(", ") + (chosen.length > 8 ? ", ..." : "");
  const lacking = given.filter(({ value }) => !Number.isFinite(value));
  const outside = given.filter(({ isOutside }) => isOutside);
  const values = lacking.length ? [] : predict(given.map(({ value }) => value));
  const isDefined = values.length > 0 && values.every(Number.isFinite);
  answers.forEach((answer, i) => {
    answer.textContent = isDefined ? written(values[i], answer.className === "risk") : "";
    answer.dataset.value = isDefined ? values[i] : "";
  });
  message.className = lacking.length ? "" : "warning";
  if (lacking.length) message.textContent = `Still to give: ${names(lacking)}.`;
  else if (!isDefined) message.textContent = "The model has no prediction for these values.";
  else if (outside.length) message.textContent = `Outside the range seen: ${names(outside)}. Check the unit. The prediction may be far off.`;
  else message.textContent = "";
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
document.getElementById("clear").addEventListener("click", () => {
  form.reset();
  update();
  fields[0].focus();
});
window.addEventListener("pageshow", update);
update();
