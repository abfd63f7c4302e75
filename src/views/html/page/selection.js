// The one selection: which places the state's filters choose, and the bar that says so.
import { ROOT_PATH } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { amount, percent, signedPercent, timeOf } from "./format.js";
import { FILTERS, link, NO_FILTERS } from "./state.js";

// In a pattern, * stands for a number. A module's submodules pass too, unless `own` is set.
export function moduleTest({ module: pattern, own }) {
  const parts = pattern.split(".");
  const matches = ({ path }) => {
    const names = path.split(".");
    return (
      names.length === parts.length &&
      parts.every((part, i) => part === names[i] || (part === "*" && /^\d+$/.test(names[i])))
    );
  };
  const known = new Map();
  const passes = (module) => {
    if (!known.has(module)) {
      known.set(module, Boolean(module) && (matches(module) || (!own && passes(module.parent))));
    }
    return known.get(module);
  };
  return passes;
}

// A path ends with a dot here, so that "layers.1." finds that layer and not layers.17.
function namesOf(place) {
  place.searchedNames ??= [
    place.name,
    place.op,
    place.backendRow,
    place.module ? `${place.module.path}.` : place.moduleRow,
    ...(place.ownsOps ? place.label.ops : []),
    ...place.lines.map((line) => line.key),
  ]
    .join("\n")
    .toLowerCase();
  return place.searchedNames;
}

function textsOf(place) {
  place.searchedTexts ??= [
    place.shapes,
    place.dtype,
    place.detail,
    ...(place.module?.chain ?? []).map((module) => module.class),
    ...place.lines.map((line) => line.text),
  ]
    .join("\n")
    .toLowerCase();
  return place.searchedTexts;
}

// The runtime's own rows match only from the start of a word: `head` is not in "overhead", nor `patch` in "dispatch".
function isNamed(place, word) {
  const names = namesOf(place);
  const isRuntime = place.kind === "framework" || place.kind === "delegate_overhead";
  const beginsWord = (before, index, parts) => index + 1 < parts.length && !/[a-z]$/.test(before);
  return isRuntime ? names.split(word).some(beginsWord) : names.includes(word);
}

// One line may call three modules, so a word that is in some name is not also looked for in the source.
function searchTests(query, places) {
  return query
    .toLowerCase()
    .split(/\s+/)
    .filter(Boolean)
    .map((word) =>
      places.some((place) => isNamed(place, word))
        ? (place) => isNamed(place, word)
        : (place) => textsOf(place).includes(word),
    );
}

// Gives a test of a place. With no filter, every place passes.
export function selectionTest(state, group) {
  const inModule = state.module && moduleTest(state);
  const isCaller = (line, depth) => depth > 0 && line.key === state.caller;
  const advice = group.advice.find((piece) => piece.key === state.advice);
  const tests = [
    state.module && ((place) => inModule(place.module)),
    state.line && ((place) => place.lines.some((line) => line.key === state.line)),
    state.caller && ((place) => place.stacks.some((stack) => stack.some(isCaller))),
    state.op && ((place) => place.op === state.op),
    state.backend && ((place) => place.backendRow === state.backend),
    state.instruction && ((place) => `${place.instruction}` === state.instruction),
    state.rest && ((place) => place.moduleRow === state.rest || place.sourceRow === state.rest),
    state.advice && ((place) => Boolean(advice?.places.has(place))),
    ...searchTests(state.q ?? "", group.places),
  ].filter(Boolean);
  return (place) => tests.every((test) => test(place));
}

// `places` are all that pass, and `measured` those of them that are in the chosen measure.
export function select(state, group, measure) {
  const passes = selectionTest(state, group);
  const places = group.places.filter(passes);
  const isMeasured = (place) => place.measure === measure.key;
  const filters = Object.keys(FILTERS).filter((filter) => FILTERS[filter] && state[filter]);
  return {
    filters,
    passes,
    places,
    measured: places.filter(isMeasured),
    // Advice and the numbers of instructions are of this program, and choose nothing in another.
    baseline:
      state.advice || state.instruction
        ? undefined
        : group.baseline?.filter((place) => isMeasured(place) && passes(place)),
  };
}

// The changes that undo the innermost step of drilling down.
export function widen({ state, group }) {
  const filter = ["instruction", "op", "line", "rest", "own"].find((each) => state[each]);
  if (filter) {
    return filter === "line" || filter === "rest" ? { [filter]: null, own: null } : { [filter]: null };
  }
  const module = state.module && [...group.modules].find(moduleTest({ module: state.module, own: true }));
  if (!module?.parent.parent) {
    return state.module ? { module: null } : NO_FILTERS;
  }
  return { module: state.module.split(".").slice(0, module.parent.path.split(".").length).join(".") };
}

function chip(state, filter) {
  const isOwn = filter === "module" && state.own;
  const value = isOwn && state.module === ROOT_PATH ? "the root" : state[filter];
  const changes = filter === "module" ? { module: null, own: null } : { [filter]: null };
  return link(
    changes,
    { class: "chip", title: "Take this out of the selection" },
    html("span", { class: "faint" }, `${FILTERS[filter]} `),
    isOwn ? `${value}, without submodules` : value,
    html("span", { class: "faint", "aria-hidden": "true" }, " ×"),
  );
}

function describeSelection({ selection, measure, state }) {
  if (selection.places.length === 0) {
    return "Nothing that was timed is in this selection.";
  }
  const time = timeOf(selection.measured);
  const fused = state.line ? timeOf(selection.measured.filter((place) => place.lines.length > 1)) : 0;
  const before = selection.baseline && timeOf(selection.baseline);
  const whole = measure.key === "time" ? "a run" : measure.key;
  return [
    html("strong", {}, amount(time, measure.unit)),
    measure.total > 0 && `, ${percent(time / measure.total)} of ${whole}`,
    fused > 0 && `, of which ${amount(fused, measure.unit)} is fused with other lines`,
    selection.baseline && `; ${amount(before, measure.unit)} in the baseline`,
    before > 0 && ` (${signedPercent(time / before - 1)})`,
  ];
}

export function showSelection(view) {
  const { filters } = view.selection;
  if (byId("search").value !== (view.state.q ?? "")) {
    byId("search").value = view.state.q ?? "";
  }
  fill(
    byId("chips"),
    filters.filter((filter) => filter !== "q").map((filter) => chip(view.state, filter)),
    filters.length > 1 && link(NO_FILTERS, {}, "Clear"),
  );
  fill(
    byId("selected"),
    filters.length > 0
      ? describeSelection(view)
      : html("span", { class: "faint" }, "Choose a module, line or operator, and every part follows."),
  );
}
