// Creates DOM elements, tooltips and tables. Text from a log is only ever inserted as a text node, never as markup.
"use strict";

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") for (const key in value) element.style.setProperty(key, value[key]);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child));
  return element;
}

// createHtml("p.note", {attributes}?, ...children). The tag defaults to div. Falsy children are skipped.
function createHtml(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  return populateElement(element, children[0]?.constructor === Object ? children.shift() : {}, children);
}

const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Replaces control characters and Unicode bidirectional controls by \xHH or \uHHHH.
const escapeControlCharacters = (text) => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (character) =>
  (character < "\u0100" ? "\\x" : "\\u") + character.charCodeAt(0).toString(16).padStart(2, "0"));
const createPath = (text) => createHtml("span.path", escapeControlCharacters(text));
const createNote = (...text) => createHtml("p.note", text);
const createWarning = (text) => createHtml("p.warning", text);
const createCard = (title, ...content) => createHtml(".card", title && createHtml("h3", title), content);

// `pairs` are [name, value]. A pair with a falsy value is skipped.
const createDefinitionList = (pairs) =>
  createHtml("dl", pairs.filter((pair) => pair?.[1]).map(([name, value]) => [createHtml("dt", name), createHtml("dd", value)]));

// Shows a tooltip while the pointer is over `element`. `text` is a string or a function of the pointer event.
function attachTooltip(element, text) {
  const tooltip = document.getElementById("tooltip");
  element.onpointermove = (event) => {
    tooltip.textContent = typeof text === "string" ? text : text(event);
    tooltip.hidden = false;
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${Math.min(event.clientY + 16, innerHeight - tooltip.offsetHeight - 4)}px`;
  };
  element.onpointerleave = () => (tooltip.hidden = true);
  return element;
}

// Creates a group of toggle buttons with exactly one selected. Calls onSelect(index) initially and on each change.
function createButtonGroup(labels, onSelect, initialIndex = 0) {
  const selectButton = (selectedIndex) => {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === selectedIndex));
    onSelect(selectedIndex);
  };
  const buttons = labels.map((label, i) => createHtml("button", { onclick: () => selectButton(i) }, label));
  selectButton(initialIndex);
  return createHtml(".button-group", buttons);
}

// `accessor` is a key of the row or a function of the row; renderCell(value, row) returns the cell's content.
const defineColumn = (title, accessor, renderCell) => ({
  title,
  getValue: typeof accessor === "string" ? (row) => row[accessor] : accessor,
  renderCell,
});
const defineTextColumn = (title, accessor, renderCell = (text) => text) => ({ ...defineColumn(title, accessor, renderCell), isText: true });

function createTableRow(columns, row, renderDetails) {
  const cells = columns.map((column) => createHtml(column.isText ? "td.text" : "td", column.renderCell(column.getValue(row), row)));
  if (!renderDetails) return createHtml("tr", cells);
  const toggleDetails = () => {
    const isExpanded = element.getAttribute("aria-expanded") === "true";
    element.setAttribute("aria-expanded", !isExpanded);
    if (isExpanded) element.nextSibling.remove();
    else element.after(createHtml("tr.detail", createHtml("td", { colspan: columns.length }, renderDetails(row))));
  };
  const onkeydown = (event) => event.key !== "Enter" || toggleDetails();
  const element = createHtml("tr", { tabindex: 0, "aria-expanded": false, onclick: toggleDetails, onkeydown }, cells);
  return element;
}

// Creates a sortable table. getSearchText(row) enables the search box; renderDetails(row) makes rows expandable.
// The element's expandRow(text) method searches for `text` and expands the row whose search text equals it.
function createTable(columns, rows, { getSearchText, renderDetails, pageSize = 15, noun = "rows" } = {}) {
  let visibleCount = pageSize, sortColumn = null, sortDirection = 1;
  const body = createHtml("tbody");
  const status = createHtml("span.muted");
  const moreButton = createHtml("button.more", { onclick: () => ((visibleCount += 100), renderRows()) }, "Show more");
  const searchBox = createHtml("input", { type: "search", placeholder: `Search ${noun}`, "aria-label": `Search ${noun}` });
  searchBox.oninput = () => renderRows();

  function renderRows(exactText) {
    const query = searchBox.value.trim().toLowerCase();
    const matches = rows.filter((row) => !query || getSearchText(row).toLowerCase().includes(query));
    const compareValues = (a, b) => (sortColumn.isText ? a.localeCompare(b, "en", { numeric: true }) : b - a);
    if (sortColumn) matches.sort((a, b) => sortDirection * compareValues(sortColumn.getValue(a), sortColumn.getValue(b)));
    if (exactText) matches.sort((a, b) => (getSearchText(b) === exactText) - (getSearchText(a) === exactText));
    body.replaceChildren(...matches.slice(0, visibleCount).map((row) => createTableRow(columns, row, renderDetails)));
    status.textContent = `${formatCount(Math.min(visibleCount, matches.length))} of ${formatCount(matches.length)} shown`;
    moreButton.hidden = matches.length <= visibleCount;
  }

  const headers = columns.map((column) => {
    const onclick = () => {
      sortDirection = sortColumn === column ? -sortDirection : 1;
      sortColumn = column;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sortDirection > 0 === !!column.isText ? "ascending" : "descending");
      renderRows();
    };
    const header = createHtml(column.isText ? "th.text" : "th", createHtml("button", { onclick }, column.title));
    return header;
  });
  renderRows();
  const scrollArea = createHtml(".scroll", createHtml("table", createHtml("thead", createHtml("tr", headers)), body));
  const element = createHtml("", getSearchText && createHtml(".controls", searchBox, status), scrollArea, moreButton);
  element.expandRow = (text) => {
    searchBox.value = text;
    renderRows(text);
    body.firstChild?.click();
  };
  return element;
}
