// What `diff` says of this kind of run and its partner in the baseline.
import { byId, fill, fillChoices, html, isGiven, plainTable } from "./dom.js";
import { amount, capitalised, counted, groupBy, sentence, signedAmount, signedPercent } from "./format.js";
import { GROUPINGS } from "./rows.js";
import { link } from "./state.js";

const CHANGES_AT_FIRST = 8;
const VERDICTS = {
  noise: "no change beyond noise",
  slower: "slower",
  faster: "faster",
  added: "added",
  removed: "removed",
  too_few_runs: "too few runs to tell",
};
// What a diff calls a place's row.
const DIFF_NAMES = {
  op: (place) => place.op,
  module: (place) => place.moduleRow,
  source: (place) => place.sourceRow,
};

function describeTotal({ changes, unit }) {
  const { verdict, base, new: now, relative, low, high } = changes;
  return [
    html("strong", { class: verdict }, capitalised(VERDICTS[verdict])),
    isGiven(changes.change) && `: from ${amount(base, unit)} to ${amount(now, unit)}`,
    isGiven(relative) && `, ${signedPercent(relative)}`,
    isGiven(low) && isGiven(high) && ` (95% interval ${signedPercent(low)} to ${signedPercent(high)})`,
  ];
}

function changeCells(row, place, by, isNarrow) {
  const level = (value) => !isNarrow && isGiven(value) && amount(value, row.unit);
  return [
    level(row.base),
    level(row.new),
    html("span", { class: row.verdict }, signedAmount(row.change, row.unit)),
    isGiven(row.relative) && signedPercent(row.relative),
    place ? link(GROUPINGS[by].select(place, row.name), {}, row.name) : row.name,
    html("span", { class: row.verdict }, row.verdict === "noise" ? "noise" : VERDICTS[row.verdict]),
  ];
}

export function showChanges({ data, group, state, selection, isNarrow }) {
  if (!data.baseline_files) {
    return false;
  }
  byId("change-grouping").hidden = !group.changes || !group.has_etrecord;
  if (!group.changes) {
    fill(byId("change-total"), "The baseline has no runs of this kind.");
    fill(byId("change-rows"));
    return true;
  }
  const by = group.has_etrecord && Object.hasOwn(DIFF_NAMES, state.changes) ? state.changes : "op";
  fillChoices(
    byId("change-grouping"),
    Object.keys(DIFF_NAMES).map((key) => [key, GROUPINGS[key].title]),
    by,
  );
  const touched = groupBy([...selection.places, ...group.baseline.filter(selection.passes)], DIFF_NAMES[by]);
  const isFiltered = selection.filters.length > 0;
  const { rows, hidden } = group.changes[by];
  const shown = rows.filter((row) => !isFiltered || touched.has(row.name));
  const notes = [
    "These are the levels that etscope diff compares, which are not typical times.",
    isFiltered && "Each row that the selection touches is shown whole.",
    hidden > 0 && `The page leaves out ${counted(hidden, "smaller change")}.`,
    ...group.changes.notes.map(sentence),
  ];
  fill(byId("change-total"), describeTotal(group));
  fill(
    byId("change-rows"),
    plainTable(
      ["Baseline", "New", "Change", "%", "Name", "Verdict"],
      4,
      shown.map((row) => changeCells(row, touched.get(row.name)?.[0], by, isNarrow)),
      CHANGES_AT_FIRST,
    ),
    html("p", { class: "detail faint" }, notes.filter(Boolean).join(" ")),
  );
  return true;
}
