// Lets the report's tables be sorted and filtered. The page is complete without it.
"use strict";

const LEAST_ROWS_TO_FILTER = 3;
const UNITS = {Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, e6: 1e6,
               " ns": 1e-9, " us": 1e-6, " ms": 1e-3};
const QUANTITY = new RegExp(`(\\d+(?:\\.\\d+)?)(${Object.keys(UNITS).join("|")})?`, "g");

// A list of texts and numbers, so that n=512Ki comes before n=1Mi; null for a cell without a value.
function sortKey(cell) {
  if (cell.dataset.value) return ["", Number(cell.dataset.value)];
  const text = cell.textContent.trim();
  if (text === "" || text === "-") return null;
  const key = [];
  let end = 0;
  for (const match of text.matchAll(QUANTITY)) {
    const [whole, digits, unit] = match;
    key.push(text.slice(end, match.index), Number(digits) * (unit ? UNITS[unit] : 1));
    end = match.index + whole.length;
  }
  key.push(text.slice(end));
  return key;
}

function compareKeys(left, right) {
  for (let k = 0; k < Math.min(left.length, right.length); k++) {
    if (left[k] !== right[k]) return left[k] < right[k] ? -1 : 1;
  }
  return left.length - right.length;
}

// Rows without a value come last in either direction.
function sortBy(table, head) {
  const direction = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");

  const body = table.tBodies[0];
  const entries = Array.from(body.rows, (row) => ({row, key: sortKey(row.cells[head.cellIndex])}));
  const valued = entries.filter((entry) => entry.key);
  const empty = entries.filter((entry) => !entry.key);
  valued.sort((left, right) => direction * compareKeys(left.key, right.key));
  body.replaceChildren();
  for (const entry of valued.concat(empty)) body.append(entry.row);
}

function addSorting(table) {
  for (const head of table.tHead.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    head.addEventListener("click", () => sortBy(table, head));
  }
}

// A case's full name counts too, in both spellings, so that an axis which is not shown is found.
function searchText(row) {
  const texts = [];
  for (const cell of row.cells) {
    texts.push(cell.textContent, cell.title, cell.title.replaceAll(":", "="));
  }
  return texts.join(" ").toLowerCase();
}

function addFilter(table) {
  const bar = document.createElement("div");
  const input = bar.appendChild(document.createElement("input"));
  const count = bar.appendChild(document.createElement("output"));
  bar.className = "filter";
  input.type = "search";
  input.placeholder = "Filter by words";
  input.setAttribute("aria-label", "Filter the table by words");
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().match(/\S+/g) || [];
    const rows = Array.from(table.tBodies[0].rows);
    for (const row of rows) {
      const text = searchText(row);
      row.hidden = !words.every((word) => text.includes(word));
    }
    const shown = rows.filter((row) => !row.hidden).length;
    count.value = words.length ? `${shown} of ${rows.length} rows` : "";
  });
  table.parentElement.before(bar);
}

for (const table of document.querySelectorAll("table:not(.matrix)")) {
  const rows = table.tBodies[0].rows.length;
  if (rows > 1) addSorting(table);
  if (rows >= LEAST_ROWS_TO_FILTER) addFilter(table);
}
