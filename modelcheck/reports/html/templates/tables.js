// Sorting, filtering and paging. Without this script, every row shows.
const FEW = 5; // A table of so few rows is left as it is.
const FIRST = 10;
const MORE = 200;
const collator = new Intl.Collator("en", { numeric: true });

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  const figure = /^(?:[<>=]+ )?([-+]?[\d,.]+(?:e[-+]\d+)?)%?(?: |$)/.exec(text);
  return { text, number: figure ? Number(figure[1].replaceAll(",", "")) : NaN };
}

function compare(a, b) {
  const texts = Number.isNaN(a.number) - Number.isNaN(b.number);
  return texts || a.number - b.number || collator.compare(a.text, b.text);
}

// What a row can be found by: its status and its text, but not its numbers, so that "12" finds
// store 12. A value also goes by "store=12", as the page writes it.
function namesOf(row) {
  const cells = [...row.querySelectorAll("th, .mark, .text")];
  const values = cells.map((cell) => (cell.title || cell.textContent).trim().toLowerCase());
  const pairs = cells.map((cell, at) => `${(cell.dataset.label ?? "status").toLowerCase()}=${values[at]}`);
  return { values, pairs };
}

// The rows that hold every word of the query. Those with a name that it spells in full come first.
function search(items, query) {
  query = query.toLowerCase().replace(/\s*=\s*/g, "=").trim();
  if (!query) return items;
  const words = query.split(/,?\s+|,$/).filter(Boolean);
  const spelt = new Set([query, ...query.split(", "), ...words]);
  const holds = ({ values, pairs }, word) =>
    values.some((value) => value.includes(word)) ||
    (query.includes("=") && pairs.some((pair) => ` ${pair}`.includes(` ${word}`)));
  const exact = ({ values, pairs }) => [...values, ...pairs].filter((name) => spelt.has(name)).length;
  return items
    .filter((item) => words.every((word) => holds((item.names ??= namesOf(item.row)), word)))
    .map((item) => [exact(item.names), item])
    .sort((a, b) => b[0] - a[0])
    .map(([, item]) => item);
}

function enliven(table) {
  const body = table.tBodies[0];
  const worstFirst = [...body.querySelectorAll("tr:not(.remark)")].map((row) => ({
    row,
    lines: row.nextElementSibling?.matches(".remark") ? [row, row.nextElementSibling] : [row],
  }));
  if (worstFirst.length <= FEW) return;
  let items = worstFirst;
  let shown = worstFirst;
  let most = FIRST;

  const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const count = make("span", { className: "quiet" });
  const more = make("button", { textContent: "Show more" });
  // Hidden rows stay in the table, where printing finds them.
  const show = () => {
    const found = search(items, filter.value);
    for (const { lines } of shown) for (const line of lines) line.classList.add("off");
    shown = found.slice(0, most);
    for (const { lines } of shown) for (const line of lines) line.classList.remove("off");
    body.prepend(...shown.flatMap(({ lines }) => lines));
    const among = found.length < items.length ? `, filtered from ${items.length.toLocaleString("en")}` : "";
    count.textContent = `${shown.length} of ${found.length.toLocaleString("en")} shown${among}`;
    more.hidden = found.length <= most;
  };
  filter.oninput = show;
  more.onclick = () => {
    most += MORE;
    show();
  };
  if (items.length > FIRST) {
    const tools = make("div", { className: "tools" });
    tools.append(filter, count, more);
    table.parentElement.before(tools);
  }

  const headings = [...table.tHead.querySelectorAll("th")];
  for (const heading of headings) {
    // A real button would not wrap like the text around it, nor repeat on each printed page.
    heading.replaceChildren(make("span", { role: "button", tabIndex: 0, textContent: heading.textContent }));
    heading.onclick = () => {
      const ascending = heading.ariaSort !== "ascending";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = ascending ? "ascending" : "descending";
      items = [...worstFirst];
      // A leading status sorts by how bad it is, which is the order that the rows came in.
      if (!heading.matches(".status:first-child")) {
        for (const item of items) item.key = sortKey(item.row.cells[heading.cellIndex]);
        items.sort((a, b) => compare(a.key, b.key));
      }
      if (!ascending) items.reverse();
      show();
    };
    heading.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      heading.click();
    };
  }

  addEventListener("beforeprint", () => {
    for (const { lines } of worstFirst) body.append(...lines);
  });
  addEventListener("afterprint", show);
  show();
}

document.documentElement.classList.remove("loading");
document.querySelectorAll("table.rows").forEach(enliven);

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
});
