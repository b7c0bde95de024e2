// The table of columns. Only one page of rows exists at a time, so thousands of columns cost nothing.
const PAGE = 25;
const SHAPES = { "": "Straight line", curve: "Curve", log: "Logarithm", categories: "Categories" };
const PARTS = { outcome: "Outcome", time: "Follow-up", by: "Centres", weights: "Weights", cluster: "Clusters" };

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en");

// Users' text only ever becomes a text node.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function showColumns(form) {
  const columns = JSON.parse(byId("described").textContent);
  if (columns.length > PAGE) columns.sort((a, b) => !a.warning - !b.warning);
  const fields = [...form.querySelectorAll("[name^=predictors-]")];
  const suggested = columns.filter((column) => column.suggested).map((column) => column.name);
  const models = fields.map((field) => new Set(field.value ? JSON.parse(field.value) : suggested));
  const shapes = new Map(Object.entries(JSON.parse(form.elements.shapes.value || "{}")));
  const alls = [...byId("columns").querySelectorAll("thead input")];
  let [found, start, parts] = [columns, 0, new Map()];

  const free = (some) => some.filter((column) => !parts.has(column.name));
  const set = (model, name, ticked) => (ticked ? model.add(name) : model.delete(name));

  function store() {
    form.elements.shapes.value = JSON.stringify(Object.fromEntries(shapes));
    const counts = models.map((model, i) => {
      fields[i].value = JSON.stringify([...model]);
      const ticks = free(found).map((column) => model.has(column.name));
      alls[i].checked = ticks.length > 0 && !ticks.includes(false);
      alls[i].indeterminate = ticks.includes(true) && ticks.includes(false);
      return counted(free(columns).filter((column) => model.has(column.name)).length);
    });
    if (models.length) byId("ticked").textContent = `Predictors ticked: ${counts.join(" and ")}`;
  }

  function tick(column, model, i) {
    const isFree = !parts.has(column.name);
    const box = make("input", { type: "checkbox", checked: isFree && model.has(column.name), disabled: !isFree });
    box.ariaLabel = models.length > 1 ? `Use ${column.name} in model ${i + 1}` : `Use ${column.name}`;
    box.oninput = () => (set(model, column.name, box.checked), store());
    return make("td", { className: "tick" }, box);
  }

  function shape(column) {
    if (parts.has(column.name)) return make("span", { className: "badge" }, parts.get(column.name));
    if (column.kind === "Categories") return "Categories";
    const options = Object.entries(SHAPES).map(([value, label]) => new Option(label, value));
    const menu = make("select", { ariaLabel: `${column.name} enters as` }, ...options);
    menu.value = shapes.get(column.name) ?? "";
    menu.oninput = () => (shapes.set(column.name, menu.value), store());
    return menu;
  }

  function row(column) {
    const small = (text, className = "help") => make("div", { className }, text);
    return make(
      "tr",
      {},
      ...models.map((model, i) => tick(column, model, i)),
      make("th", { scope: "row" }, column.name, small(column.label)),
      make("td", { className: "read" }, column.kind, small(column.summary), small(column.warning, "warning")),
      make("td", { className: "missing" }, column.missing === null ? "" : counted(column.missing)),
      ...(models.length ? [make("td", {}, shape(column))] : []),
    );
  }

  function draw() {
    const shown = found.slice(start, start + PAGE);
    byId("columns").querySelector("tbody").replaceChildren(...shown.map(row));
    byId("pager").hidden = found.length > 0 && columns.length <= PAGE;
    byId("showing").textContent = found.length
      ? `Columns ${counted(start + 1)} to ${counted(start + shown.length)} of ${counted(found.length)}`
      : "No column has that name.";
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + PAGE >= found.length;
    store();
  }

  function noteParts() {
    parts = new Map();
    for (const [name, part] of Object.entries(PARTS)) {
      const control = byId(name);
      if (!control?.value || control.matches(":disabled")) continue;
      const names = name === "cluster" ? control.value.split(",").map((each) => each.trim()) : [control.value];
      names.forEach((each) => parts.set(each, part));
    }
    draw();
  }

  function offerEvents(chosen) {
    const values = columns.find((column) => column.name === byId("outcome").value)?.values ?? [];
    const words = new Set(["", ...values, chosen]);
    byId("event").replaceChildren(...[...words].map((word) => new Option(word || "Automatic", word)));
    byId("event").value = chosen;
  }

  alls.forEach((all, i) => {
    all.oninput = () => (free(found).forEach((column) => set(models[i], column.name, all.checked)), draw());
  });
  byId("search").oninput = ({ target }) => {
    const wanted = target.value.toLowerCase();
    found = columns.filter((column) => `${column.name} ${column.label}`.toLowerCase().includes(wanted));
    start = 0;
    draw();
  };
  byId("search").onkeydown = (event) => void (event.key === "Enter" && event.preventDefault());
  byId("previous").onclick = () => ((start -= PAGE), draw());
  byId("next").onclick = () => ((start += PAGE), draw());
  form.addEventListener("input", ({ target }) => {
    if (target.name in PARTS || target.name === "model") noteParts();
    if (target.name === "outcome" && models.length) offerEvents("");
  });
  if (models.length) offerEvents(byId("event").dataset.value);
  noteParts();
}
