// The selection's rows, to group, sort and open.
import { byId, fill, fillChoices, html, isGiven, swatch } from "./dom.js";
import { amount, counted, distinct, pathEnd, signedAmount, sum, withOthers } from "./format.js";
import { GROUPINGS, gatherRows, rateOf, shareBar, showFacts } from "./rows.js";
import { go, link } from "./state.js";

const ROWS_AT_FIRST = 15;
const ROWS_MORE = 100;
const LONGEST_PATH = 28;

const modulePath = (module, view) => (view.folds ? module.foldedPath : module.path);

function moduleCell(row, view) {
  const modules = distinct(row.places.map((place) => place.module));
  const paths = distinct(
    modules.map((module) => (modules.length > 1 ? modulePath(module, view) : module.path)),
  );
  const [path] = paths;
  const end = path.length > LONGEST_PATH ? `…${pathEnd(path, 4).slice(-LONGEST_PATH)}` : path;
  return link({ module: path, own: null }, { title: path }, withOthers(end, paths.length));
}

const firstLine = (row) => row.places.find((place) => place.lines.length > 0)?.lines[0];

function sourceCell(row, view) {
  const line = firstLine(row);
  const count = distinct(row.places.flatMap((place) => place.lines.map((each) => each.key))).length;
  return [
    link(
      { line: line.key, file: null, at: "source" },
      {},
      view.by === "source" ? line.key : withOthers(line.key, count),
    ),
    html("code", { class: "faint" }, ` ${line.text}`),
  ];
}

const rateColumn = (key, title, rate) => ({
  key,
  title,
  isNumber: true,
  value: (row) => rateOf(row.places, rate),
  show: (row) => amount(rateOf(row.places, rate), "count"),
});

// A column is left out if no row has a value for it. One that `rises` is first sorted in ascending order. A phone
// shows only those that are `onPhone`, and puts those that go `beneath` under the name.
const COLUMNS = [
  {
    key: "number",
    title: "#",
    isNumber: true,
    rises: true,
    value: (row, view) => view.by === "instruction" && row.first.instruction,
  },
  { key: "name", title: "Name", rises: true, onPhone: true, value: (row) => row.name },
  {
    key: "time",
    title: "Typical",
    isNumber: true,
    onPhone: true,
    value: (row) => row.typical,
    show: (row) => amount(row.typical, row.unit),
  },
  {
    key: "share",
    title: "Share",
    isNumber: true,
    onPhone: true,
    value: (row) => row.share,
    show: (row) => shareBar(row.places, row.share),
  },
  {
    key: "calls",
    title: "Calls",
    isNumber: true,
    value: (row) => Number(sum(row.places, (place) => place.calls).toFixed(2)),
  },
  rateColumn("flops", "GFLOP/s", "flopRate"),
  rateColumn("bytes", "GB/s", "byteRate"),
  {
    key: "growth",
    title: "Per 100 tokens",
    isNumber: true,
    value: (row) => 100 * sum(row.places, (place) => place.growth ?? 0) || null,
    show: (row) => signedAmount(100 * sum(row.places, (place) => place.growth ?? 0), row.unit),
  },
  {
    key: "module",
    title: "Module",
    rises: true,
    beneath: true,
    value: (row, view) => view.by !== "module" && row.places.find((place) => place.module)?.module.path,
    show: moduleCell,
  },
  {
    key: "source",
    title: "Source",
    rises: true,
    beneath: true,
    value: (row) => firstLine(row)?.key,
    show: sourceCell,
  },
];

const collator = new Intl.Collator("en", { numeric: true });

// The chosen measure comes first, and amounts in different ones are not compared. Rows with no value come last.
function sortRows(view, rows, column, rises) {
  const section = ({ first }) =>
    first.measure === view.measure.key ? "" : first.measure ? `a ${first.measure}` : `b ${first.unit}`;
  const sortable = rows.map((row) => ({
    row,
    value: column.value(row, view),
    section: column.rises ? "" : section(row),
  }));
  sortable.sort((a, b) => {
    if (!isGiven(a.value) || !isGiven(b.value)) {
      return isGiven(b.value) - isGiven(a.value);
    }
    const order = column.isNumber ? a.value - b.value : collator.compare(a.value, b.value);
    return (a.section > b.section) - (a.section < b.section) || (rises ? order : -order);
  });
  return sortable.map(({ row }) => row);
}

function toggleFacts(button, row, view) {
  const line = button.closest("tr");
  const opens = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", opens);
  if (opens) {
    const choose = link(row.selects, { class: "button" }, "Select this row");
    line.after(
      html(
        "tr",
        { class: "expanded" },
        html("td", { colspan: line.cells.length }, showFacts(view, row.places), choose),
      ),
    );
  } else {
    line.nextElementSibling.remove();
  }
}

function cellContent(column, row, view) {
  const value = column.value(row, view);
  return isGiven(value) ? (column.show?.(row, view) ?? `${value}`) : null;
}

function nameCell(row, view) {
  const onclick = (event) => toggleFacts(event.currentTarget, row, view);
  const kinds = distinct(row.places.map((place) => place.kind));
  const beneath = view.isNarrow ? COLUMNS.filter((column) => column.beneath) : [];
  return [
    html(
      "button",
      { type: "button", "aria-expanded": "false", "data-key": `row ${row.key}`, onclick },
      kinds.map(swatch),
      row.name,
    ),
    beneath.map((column) => html("div", { class: "beneath" }, cellContent(column, row, view))),
  ];
}

function tableLine(columns, row, view) {
  const cell = (column) =>
    html(
      "td",
      { class: column.isNumber ? "number" : column.key },
      column.key === "name" ? nameCell(row, view) : cellContent(column, row, view),
    );
  return html("tr", {}, columns.map(cell));
}

function heading(column, sorted, rises) {
  const isSorted = column === sorted;
  const willRise = isSorted ? !rises : column.rises;
  const onclick = () => go({ sort: `${willRise ? "" : "-"}${column.key}` });
  return html(
    "th",
    {
      scope: "col",
      class: column.isNumber && "number",
      "aria-sort": isSorted && (rises ? "ascending" : "descending"),
    },
    html("button", { type: "button", "data-key": `sort ${column.key}`, onclick }, column.title),
  );
}

export function showTable(pageView) {
  const { state, group, selection } = pageView;
  if (group.places.length === 0) {
    return false;
  }
  const groupings = Object.keys(GROUPINGS).filter(
    (by) => group.has_etrecord || (by !== "source" && by !== "module"),
  );
  const view = { ...pageView, by: groupings.includes(state.by) ? state.by : "op" };
  fillChoices(
    byId("grouping"),
    groupings.map((by) => [by, GROUPINGS[by].title]),
    view.by,
  );

  const found = gatherRows(view, selection.places, view.by);
  const columns = COLUMNS.filter(
    (column) => (column.onPhone || !view.isNarrow) && found.some((row) => isGiven(column.value(row, view))),
  );
  const asked = columns.find((column) => column.key === state.sort?.replace(/^-/, ""));
  const sorted = asked ?? COLUMNS.find((column) => column.key === "time");
  const rises = Boolean(asked) && !state.sort.startsWith("-");
  const rows = sortRows(view, found, sorted, rises);

  const body = html("tbody");
  let shown = 0;
  const showMore = (count) => {
    const lines = rows.slice(shown, shown + count).map((row) => tableLine(columns, row, view));
    body.append(...lines);
    shown += count;
    byId("more").hidden = rows.length <= shown;
    return lines[0];
  };
  showMore(ROWS_AT_FIRST);
  byId("more").onclick = () => showMore(ROWS_MORE).querySelector("button").focus();
  fill(
    byId("rows"),
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        columns.map((column) => heading(column, sorted, rises)),
      ),
    ),
    body,
  );
  const apart = found.some((row) => row.first.measure !== "time");
  fill(
    byId("row-count"),
    `${counted(rows.length, "row")} of self time.`,
    apart && " Some are not part of the run's time: a share there is of its backend's work in that unit.",
  );
  return true;
}
