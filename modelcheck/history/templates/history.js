// The filter, and the panel that shows one run of one model. Users' text is only ever set as text.
(() => {
  const ORDER = ["error", "fail", "inconclusive", "warn", "pass", "skipped"];
  const filter = document.getElementById("filter");
  const panel = document.getElementById("run");
  const chooser = panel.querySelector("select");
  const rows = [...document.querySelectorAll(".model[data-model]")];
  const cursor = shape("rect", { width: 1, height: 10 });
  let model, row;

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
  }

  function shape(tag, attributes, ...children) {
    const made = document.createElementNS(document.querySelector("svg").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  function text(value, rule) {
    const { scale, unit } = model.rules[rule];
    return (value / scale).toLocaleString("en", { maximumSignificantDigits: 4 }) + unit;
  }

  // A rule's worst value in each run, against its limits.
  function course(rule, chosen) {
    const steps = model.runs.map((run) => {
      const [, outcome, value, limits] = run.points.find((point) => point[0] === rule) ?? [];
      const x = Date.parse(run.time.replace(" ", "T") + "Z") / 864e5;
      return { x, outcome, value: value ?? null, limits: model.limits[limits] ?? [] };
    });
    const numbers = steps.flatMap((step) => [step.value, ...step.limits]).filter((y) => y !== null);
    if (!numbers.length) return "";
    const [low, high] = [Math.min, Math.max].map((end) => numbers.reduce((a, b) => end(a, b)));
    const left = (step) => (100 * (step.x - steps[0].x)) / (steps.at(-1).x - steps[0].x || 1);
    const spot = (step, y) => `${left(step)} ${high > low ? (100 * (high - y)) / (high - low) : 50}`;
    const line = (pick) =>
      steps
        .map((step, at) => {
          if (pick(step) == null) return "";
          return `${at && pick(steps[at - 1]) != null ? "L" : "M"}${spot(step, pick(step))}h0`;
        })
        .join("");
    const dots = (outcome) =>
      steps
        .filter((step) => step.outcome === outcome)
        .map((step) => `M${spot(step, step.value ?? low)}h0`)
        .join("");
    const picture = shape(
      "svg",
      { class: "course", viewBox: "0 0 100 100", preserveAspectRatio: "none" },
      shape("path", { class: "chosen", d: `M${left(steps[chosen])} 0v100` }),
      shape("path", { class: "limits", d: line((s) => s.limits[0]) + line((s) => s.limits[1]) }),
      shape("path", { class: "value", d: line((step) => step.value) }),
      ...ORDER.slice(0, 4).map((name) => shape("path", { class: `missed ${name}`, d: dots(name) })),
    );
    const caption = `from ${text(low, rule)} to ${text(high, rule)}`;
    return element("div", "", picture, element("p", "quiet", caption));
  }

  function showRun(index) {
    const run = model.runs[index];
    const points = [...run.points].sort((a, b) => ORDER.indexOf(a[1]) - ORDER.indexOf(b[1]));
    const items = points.map(([rule, outcome, , limits, finding]) => {
      const { title, owner, state } = model.rules[rule];
      // The title is that of the newest run, whose limit may have changed since.
      const then = model.limits[limits].filter((y) => y !== null).map((y) => text(y, rule));
      const about = [
        then.length && `limit in this run: ${then.join(" and ")}`,
        state && `now ${state}`,
        owner && `owner: ${owner}`,
      ].filter(Boolean).join("; ");
      const words = [element("p", "", element("b", "", title)), element("p", "", finding)];
      return element(
        "li",
        "",
        element("span", `badge ${outcome}`, outcome),
        element("div", "", ...words, element("p", "quiet", about)),
        course(rule, index),
      );
    });
    panel.querySelector("ul").replaceChildren(...items);
    chooser.selectedIndex = index;
    for (const button of panel.querySelectorAll("[data-step]")) {
      button.disabled = !model.runs[index + Number(button.dataset.step)];
    }
    cursor.setAttribute("x", run.day);
  }

  // Without a day, the newest run. With one, the worst run of the nearest day that has any.
  function open(number, day) {
    model = JSON.parse(document.getElementById(`runs${number}`).textContent);
    row = rows[number];
    panel.querySelector("h3").textContent = model.name;
    panel.querySelector("p").textContent = model.file;
    chooser.replaceChildren();
    for (const run of model.runs) chooser.add(new Option(`${run.time} UTC, ${run.outcome}`));
    row.after(panel);
    row.querySelector("svg").append(cursor);
    panel.hidden = false;
    const cost = (run) => Math.abs(run.day - day) * ORDER.length + ORDER.indexOf(run.outcome);
    const nearest = (best, run, at) => (cost(run) <= cost(model.runs[best]) ? at : best);
    showRun(day === undefined ? model.runs.length - 1 : model.runs.reduce(nearest, 0));
  }

  document.addEventListener("click", (event) => {
    const number = event.target.closest("[data-model]")?.dataset.model;
    const days = event.target.closest(".days");
    if (days) {
      const { left, width } = days.getBoundingClientRect();
      open(number, Math.floor(((event.clientX - left) / width) * days.viewBox.baseVal.width));
    } else if (event.target.matches(".open")) {
      open(number);
      panel.scrollIntoView({ block: "nearest" });
    } else if (event.target.dataset.step) {
      showRun(chooser.selectedIndex + Number(event.target.dataset.step));
    }
  });
  chooser.addEventListener("change", () => showRun(chooser.selectedIndex));

  filter.hidden = false;
  filter.addEventListener("submit", (event) => event.preventDefault());
  filter.addEventListener("input", () => {
    const name = filter.elements.model.value.trim().toLowerCase();
    const owner = filter.elements.owner?.value;
    for (const item of document.querySelectorAll("[data-model]")) {
      const isOwned = !owner || JSON.parse(item.dataset.owners).includes(owner);
      item.hidden = !isOwned || !item.dataset.name.toLowerCase().includes(name);
    }
    panel.hidden = !row || row.hidden;
    const shown = rows.filter((item) => !item.hidden).length;
    document.getElementById("filtered").textContent =
      name || owner ? `Filtered: ${shown} of ${rows.length} models are shown.` : "";
  });
  if (rows.length === 1) open(0);
})();
