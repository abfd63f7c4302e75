// Gathering places into rows, as `report --by` does, and telling what a row is made of.
import { ROOT_PATH } from "./data.js";
import { html, someOf } from "./dom.js";
import { amount, distinct, groupBy, KIND_TITLES, percent, sum, timeOf, withOthers } from "./format.js";
import { link } from "./state.js";

const FACTS_AT_FIRST = 6;
const ATTRIBUTIONS = {
  exact: "exact",
  inferred: "inferred",
  inserted: "the backend added this work",
  partition: "only the whole delegate call is known",
};

export const lineName = ({ lines, sourceRow }) =>
  lines.length > 0 ? withOthers(lines[0].key, lines.length) : sourceRow;

// "(framework)" and the like stand for time that has no module or line.
export const isRest = (name) => name.startsWith("(") && name !== ROOT_PATH;

const selectRest = (place, name) => (isRest(name) ? { rest: name } : { op: place.op });

const ownsModule = (place) => place.module?.path === place.moduleRow;

// `name` gives a place's row, `apart` what else must agree within one, and `select` the filters that choose it.
export const GROUPINGS = {
  op: {
    title: "By operator",
    name: (place) => place.op,
    apart: (place) => place.backend,
    select: (place) => ({ op: place.op }),
  },
  source: {
    title: "By source line",
    name: lineName,
    select: (place) =>
      place.lines.length > 0 ? { line: place.lines[0].key, file: null } : selectRest(place, place.sourceRow),
  },
  module: {
    title: "By module",
    name: (place, folds) => (folds && ownsModule(place) ? place.module.foldedPath : place.moduleRow),
    select: (place, name) =>
      ownsModule(place) ? { module: name, own: 1 } : place.module ? { rest: name } : selectRest(place, name),
  },
  backend: {
    title: "By backend",
    name: (place) => place.backendRow,
    select: (place) => ({ backend: place.backendRow }),
  },
  instruction: {
    title: "By instruction",
    name: (place) => place.name,
    apart: (place) => place.site,
    select: (place) => ({ op: place.op, instruction: place.instruction }),
  },
};

// As in a report, a rate is of the places that do such work, and is given if they take most of the row's time.
export function rateOf(places, rate) {
  const working = places.filter((place) => place[rate] > 0);
  const time = timeOf(working);
  return time > timeOf(places) / 2 ? sum(working, (place) => place[rate] * place.typical) / time : null;
}

// Rows with the largest first, each with its slowest place first. Amounts in different measures are never added.
export function gatherRows({ group, folds }, places, by) {
  const { name: nameOf, apart, select } = GROUPINGS[by];
  const keyOf = (place) => `${nameOf(place, folds)} ${apart?.(place)} ${place.measure} ${place.unit}`;
  const rows = [...groupBy(places, keyOf)].map(([key, parts]) => {
    const [first] = parts.sort((a, b) => b.typical - a.typical);
    const name = nameOf(first, folds);
    const typical = timeOf(parts);
    const whole = group.measures.get(first.measure)?.total;
    const share = whole > 0 ? typical / whole : null;
    return {
      key,
      name,
      first,
      places: parts,
      unit: first.unit,
      typical,
      share,
      selects: select(first, name),
    };
  });
  return rows.sort((a, b) => b.typical - a.typical);
}

// A bar for a share of the run, coloured by each kind of work in proportion to its time.
export function shareBar(places, share, text = percent(share)) {
  let edge = 0;
  const time = timeOf(places);
  const stops = [...groupBy(places, (place) => place.kind)].sort().map(([kind, parts]) => {
    const start = edge;
    edge += time > 0 ? (Math.min(share, 1) * timeOf(parts)) / time : 0;
    return `var(--${kind}) ${percent(start)} ${percent(edge)}`;
  });
  const background = `linear-gradient(to right, ${stops}, transparent ${percent(edge)})`;
  return html("div", { class: "bar", style: { background } }, text);
}

function describeKinds(places) {
  const time = timeOf(places);
  const where = (place) =>
    place.kind === "delegated" ? (place.backend ?? "A delegate") : KIND_TITLES[place.kind];
  const parts = [...groupBy(places, where)].sort(([, a], [, b]) => timeOf(b) - timeOf(a));
  const shareOf = (some) => (parts.length > 1 && time > 0 ? ` ${percent(timeOf(some) / time)}` : "");
  return parts.map(([name, some]) => name + shareOf(some)).join(", ");
}

const timedItem = (time, unit, ...name) =>
  html(
    "div",
    { class: "item" },
    html("span", { class: "number" }, amount(time, unit)),
    html("span", {}, ...name),
  );

function timedRows(view, places, by, most = FACTS_AT_FIRST) {
  const item = ({ typical, unit, name, selects, first }) =>
    timedItem(
      typical,
      unit,
      link(selects, {}, name),
      by === "source" && html("code", { class: "faint" }, " ", first.lines[0].text),
    );
  return places.length > 0 && someOf(gatherRows(view, places, by), most, item);
}

function timedGroups(places, keyOf, show) {
  const groups = [...groupBy(places, keyOf)]
    .filter(([key]) => key)
    .sort(([, a], [, b]) => timeOf(b) - timeOf(a));
  const item = ([key, some]) => timedItem(timeOf(some), some[0].unit, show(key, some[0]));
  return groups.length > 0 && someOf(groups, FACTS_AT_FIRST, item);
}

export const lineLink = (line, changes = {}) =>
  html(
    "div",
    {},
    link({ ...changes, line: line.key, file: null, at: "source" }, {}, line.key),
    html("code", { class: "faint" }, " ", line.text),
  );

// The ways that `line` was reached, each the nearest caller first.
function callerFacts(places, line) {
  const callers = (place) => place.stacks.find(([first]) => first.key === line)?.slice(1) ?? [];
  const step = (caller) => [
    link({ line: null, caller: caller.key, file: null }, { title: caller.text }, caller.key),
    ` in ${caller.function}`,
  ];
  return timedGroups(
    places,
    (place) =>
      callers(place)
        .map((caller) => caller.key)
        .join(),
    (_, place) => callers(place).flatMap((caller, index) => [index > 0 && " ‹ ", ...step(caller)]),
  );
}

// A delegate call that logs no events is known only as a whole, so its time cannot be shared out.
function undividedFacts(places) {
  const whole = places.filter(
    (place) =>
      place.attribution === "partition" && !place.ownsLines && place.label.lines.length > 1 && place.module,
  );
  const lines = distinct(distinct(whole.map((place) => place.label)).flatMap((label) => label.lines));
  return (
    lines.length > 0 &&
    someOf(lines, FACTS_AT_FIRST, (line) =>
      html("div", {}, line.key, html("code", { class: "faint" }, " ", line.text)),
    )
  );
}

// Lists all that is known of some places of one measure. If they are those of one source line, `line` is its key.
export function showFacts(view, places, line) {
  const only = places.length === 1 && places[0];
  const labels = distinct(
    places.filter((place) => place.module || place.ownsOps).map((place) => place.label),
  );
  const facts = {
    "Runs in":
      describeKinds(places) + (places.some((place) => place.isEstimated) ? " (the backend's estimate)" : ""),
    Median: only && `${amount(only.p50, only.unit)}, and ${amount(only.min, only.unit)} at the fastest`,
    Operators: timedRows(view, places, "op", 20),
    "In the graph": distinct(labels.flatMap((label) => label.ops)).join(", "),
    Shapes: timedGroups(
      places,
      (place) => place.shapes && `${place.dtype ?? ""} ${place.shapes}`,
      (shapes) => shapes,
    ),
    Detail: only?.detail,
    Modules: timedRows(
      view,
      places.filter((place) => place.module),
      "module",
    ),
    Source:
      !line &&
      timedRows(
        view,
        places.filter((place) => place.lines.length > 0),
        "source",
      ),
    "Among the lines": undividedFacts(places),
    Callers: line && callerFacts(places, line),
    Attribution: distinct(places.map((place) => ATTRIBUTIONS[place.attribution])).join("; "),
    Note:
      labels.some((label) => label.isCut) &&
      "A delegate call here has more operators or lines than the page lists.",
  };
  const known = Object.entries(facts).filter(([, fact]) => fact);
  return html(
    "dl",
    { class: "facts" },
    known.map(([title, fact]) => [html("dt", {}, title), html("dd", {}, fact)]),
  );
}
