// The report's rows, to sort, search and open.
import { byId, fill, html, isGiven, swatch } from "./dom.js";
import {
  amount,
  andMore,
  counted,
  KIND_TITLES,
  pathEnd,
  percent,
  sourceLine,
  sourceName,
  withOthers,
} from "./format.js";

const ROWS_AT_FIRST = 25;
const ROWS_MORE = 250;
const LONGEST_PATH = 26;
const GROUPING_TITLES = { op: "By operator", instruction: "By instruction", source: "By source line" };
const ATTRIBUTIONS = {
  exact: "exact",
  inferred: "inferred",
  inserted: "the backend added this work",
  partition: "only the whole delegate call is known",
};

function shareBar(row) {
  const edge = percent(Math.min(row.share, 1));
  const background = `linear-gradient(to right, var(--${row.kind}) ${edge}, transparent ${edge})`;
  return html("div", { style: { background, minWidth: "88px" } }, percent(row.share));
}

function moduleCell({ modules: [path], module_count: count }) {
  const end = path.length > LONGEST_PATH ? pathEnd(path, 3).slice(-LONGEST_PATH) : path;
  return withOthers(end === path ? path : `…${end}`, count);
}

const sourceCell = (row) => [
  withOthers(sourceName(row.source[0]), row.source_count),
  html("code", { class: "faint" }, ` ${row.source[0].text}`),
];

// A column is left out if no row has a value for it.
const COLUMNS = [
  { title: "#", isNumber: true, rises: true, value: (row) => row.instruction },
  { title: "Name", rises: true, value: (row) => row.name },
  { title: "Self", isNumber: true, value: (row) => row.self, show: (row) => amount(row.self, row.unit) },
  { title: "Share", isNumber: true, value: (row) => row.share, show: shareBar },
  { title: "p50", isNumber: true, value: (row) => row.p50, show: (row) => amount(row.p50, row.unit) },
  { title: "Calls", isNumber: true, value: (row) => row.calls, show: (row) => `${+row.calls.toFixed(2)}` },
  {
    title: "GFLOP/s",
    isNumber: true,
    value: (row) => row.flop_rate,
    show: (row) => amount(row.flop_rate, "count"),
  },
  {
    title: "Module",
    rises: true,
    value: (row) => row.modules?.[0],
    show: moduleCell,
  },
  { title: "Source", rises: true, value: (row) => row.source && sourceName(row.source[0]), show: sourceCell },
];

const searchText = (row) =>
  [row.name, row.backend, row.shapes, row.detail, row.ops, row.modules]
    .concat(row.source?.map((source) => `${source.file}:${source.line} ${source.text}`))
    .flat()
    .join("\n")
    .toLowerCase();

function rowFacts(row) {
  const facts = {
    Kind: KIND_TITLES[row.kind] + (row.estimated ? " (the backend's estimate)" : ""),
    Fastest: amount(row.min, row.unit),
    Backend: row.backend,
    Operators: row.ops?.join(", "),
    Shapes: row.shapes,
    Detail: row.detail,
    Modules: row.modules && row.modules.join(", ") + andMore(row.modules, row.module_count),
    Source: row.source && [...row.source.map(sourceLine), andMore(row.source, row.source_count)],
    Attribution: ATTRIBUTIONS[row.attribution],
  };
  const known = Object.entries(facts).filter(([, fact]) => fact);
  return html(
    "dl",
    {},
    known.flatMap(([title, fact]) => [html("dt", {}, title), html("dd", {}, fact)]),
  );
}

function toggleFacts(button, row) {
  const line = button.closest("tr");
  const opens = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", opens);
  if (opens) {
    line.after(html("tr", { class: "expanded" }, html("td", { colspan: line.cells.length }, rowFacts(row))));
  } else {
    line.nextElementSibling.remove();
  }
}

function rowCell(column, row) {
  const value = column.value(row);
  let content = isGiven(value) ? (column.show?.(row) ?? `${value}`) : null;
  if (column.title === "Name") {
    const onclick = (event) => toggleFacts(event.currentTarget, row);
    content = html(
      "button",
      { type: "button", "aria-expanded": "false", onclick },
      swatch(row.kind),
      content,
    );
  }
  return html("td", { class: column.isNumber ? "number" : column.title.toLowerCase() }, content);
}

const collator = new Intl.Collator("en", { numeric: true });

// Rows with no value come last either way, and amounts in different units are not compared.
function compareRows(column, rises, a, b) {
  const [left, right] = [column.value(a), column.value(b)];
  if (!isGiven(left) || !isGiven(right)) {
    return isGiven(right) - isGiven(left);
  }
  const apart = column.rises ? 0 : isGiven(b.share) - isGiven(a.share) || collator.compare(a.unit, b.unit);
  return apart || (rises ? 1 : -1) * (column.isNumber ? left - right : collator.compare(left, right));
}

class Table {
  constructor(group) {
    this.tables = group.tables;
    this.sorted = COLUMNS.find((column) => column.title === "Self");
    this.rises = false;
    const chosen = byId("grouping").value;
    fill(
      byId("grouping"),
      Object.keys(this.tables).map((by) =>
        html("option", { value: by, selected: by === chosen }, GROUPING_TITLES[by]),
      ),
    );
    byId("grouping").onchange = () => this.show(ROWS_AT_FIRST);
    byId("search").oninput = () => this.show(ROWS_AT_FIRST);
    byId("more").onclick = () => this.show(this.limit + ROWS_MORE);
    this.show(ROWS_AT_FIRST);
  }

  sortBy(column) {
    this.rises = column === this.sorted ? !this.rises : Boolean(column.rises);
    this.sorted = column;
    this.show(this.limit);
    byId("rows").querySelector("th[aria-sort] button").focus();
  }

  heading(column) {
    const order = column === this.sorted && (this.rises ? "ascending" : "descending");
    return html(
      "th",
      { scope: "col", class: column.isNumber && "number", "aria-sort": order },
      html("button", { type: "button", onclick: () => this.sortBy(column) }, column.title),
    );
  }

  show(limit) {
    this.limit = limit;
    const by = byId("grouping").value;
    const { rows, hidden_rows: hidden } = this.tables[by];
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows
      .filter((row) => words.every((word) => searchText(row).includes(word)))
      .sort((a, b) => compareRows(this.sorted, this.rises, a, b));
    const columns = COLUMNS.filter(
      (column) =>
        (column.title !== "#" || by === "instruction") && rows.some((row) => isGiven(column.value(row))),
    );
    const line = (row) => html("tr", {}, ...columns.map((column) => rowCell(column, row)));
    fill(
      byId("rows"),
      html("thead", {}, html("tr", {}, ...columns.map((column) => this.heading(column)))),
      html("tbody", {}, found.slice(0, limit).map(line)),
    );
    byId("more").hidden = found.length <= limit;
    const share = found.reduce((sum, row) => sum + (row.share ?? 0), 0);
    fill(
      byId("row-count"),
      `${counted(found.length, "row")}, ${percent(share)} of a run.`,
      hidden > 0 && ` The page leaves out ${counted(hidden, "smaller row")}.`,
    );
  }
}

export const showTable = (group) => new Table(group);
