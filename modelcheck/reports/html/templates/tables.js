// Sorting, filtering and paging. Without this script, every row shows.
const FIRST = 10;
const MORE = 200;
const collator = new Intl.Collator("en", { numeric: true });

function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  const figure = /^(?:[<>=]+ )?([-+]?[\d,.]+(?:e[-+]\d+)?)(?: [^\d]|$| [-\d.e]+ to )/.exec(text);
  return { text, number: figure ? Number(figure[1].replaceAll(",", "")) : NaN };
}

function compare(a, b) {
  const texts = Number.isNaN(a.number) - Number.isNaN(b.number);
  return texts || a.number - b.number || collator.compare(a.text, b.text);
}

for (const table of document.querySelectorAll("table.sortable")) {
  const body = table.tBodies[0];
  const worstFirst = [...body.querySelectorAll("tr:not(.remark)")].map((row) => ({
    row,
    remarks: row.nextElementSibling?.matches(".remark") ? [row.nextElementSibling] : [],
    // The status and the names, without the numbers: "12" should find store 12.
    text: [...row.querySelectorAll("td:first-child, th")].map((cell) => cell.textContent).join(" ").toLowerCase(),
  }));
  let rows = worstFirst;
  let most = FIRST;

  const filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  const count = make("span", { className: "quiet" });
  const more = make("button", { textContent: "Show more" });
  const show = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const found = rows.filter(({ text }) => words.every((word) => text.includes(word)));
    const shown = found.slice(0, most);
    body.replaceChildren(...shown.flatMap(({ row, remarks }) => [row, ...remarks]));
    count.textContent = `${shown.length} of ${found.length.toLocaleString("en")} shown`;
    more.hidden = found.length <= most;
  };
  filter.oninput = show;
  more.onclick = () => {
    most += MORE;
    show();
  };
  if (rows.length > FIRST) {
    const tools = make("div", { className: "tools" });
    tools.append(filter, count, more);
    table.parentElement.before(tools);
  }

  const headings = [...table.tHead.querySelectorAll("th")];
  for (const heading of headings) {
    heading.replaceChildren(make("button", { textContent: heading.textContent }));
    heading.onclick = () => {
      const ascending = heading.ariaSort !== "ascending";
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = ascending ? "ascending" : "descending";
      rows = worstFirst.map((item) => ({ ...item, key: sortKey(item.row.cells[heading.cellIndex]) }));
      // A status sorts by how bad it is, which is the order that the rows came in.
      if (heading.textContent !== "Status") rows.sort((a, b) => compare(a.key, b.key));
      if (!ascending) rows.reverse();
      show();
    };
  }
  show();
}

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details")) fold.open = true;
});
