// The program's stored weights by module, as `check` lists them, with each module's time beside them.
import { byId, fill, html, plainTable } from "./dom.js";
import { amount, bytes, counted, distinct, foldNumbers, groupBy, percent, sum, timeOf } from "./format.js";
import { moduleTest } from "./selection.js";
import { link } from "./state.js";

const WEIGHT_ROWS_AT_FIRST = 8;

const sizeOf = (weights) => sum(weights, (weight) => weight.size);

// A line or an operator has no weights of its own, so it chooses those of the modules that it ran in.
function selectedWeights({ data, state, selection }) {
  const inModule = state.module && moduleTest(state);
  const hasOthers = selection.filters.some((filter) => filter !== "module");
  const ran = new Set(selection.places.flatMap((place) => (place.module ? place.label.modules : [])));
  return data.weights.filter(
    ({ module }) => (!inModule || inModule(module)) && (!hasOthers || ran.has(module)),
  );
}

export function showWeights(view) {
  const { data, measure, folds, isNarrow } = view;
  if (data.weights.length === 0) {
    return false;
  }
  const whole = sizeOf(data.weights) + data.hidden_weight_bytes;
  const weights = selectedWeights(view);
  const ownerOf = ({ module, name }) => (module?.parent ? module.path : name);
  const owners = [...groupBy(weights, (weight) => (folds ? foldNumbers(ownerOf(weight)) : ownerOf(weight)))];
  const placesOf = groupBy(view.selection.measured, (place) => place.module);
  const cells = ([name, own]) => {
    const modules = distinct(own.map((weight) => weight.module)).filter((module) => module.parent);
    const time = sum(modules, (module) => timeOf(placesOf.get(module) ?? []));
    const share = whole > 0 ? sizeOf(own) / whole : 0;
    const background = `linear-gradient(to right, var(--counter) ${percent(share)}, transparent 0)`;
    const types = distinct(
      own.map(({ dtype, sameAs }) => `${dtype ?? "unknown"}${sameAs ? ", stored again" : ""}`),
    );
    const shapes = distinct(own.map((weight) => weight.shape));
    const shown = modules.length === 1 ? modules[0].path : name;
    return [
      bytes(sizeOf(own)),
      html("div", { class: "bar", style: { background } }, percent(share)),
      !isNarrow && `${own.length}`,
      !isNarrow && time > 0 && amount(time, measure.unit),
      modules.length > 0 ? link({ module: shown, own: null }, {}, shown) : name,
      !isNarrow && types.join("; "),
      !isNarrow && shapes.slice(0, 2).join(" ") + (shapes.length > 2 ? ` +${shapes.length - 2}` : ""),
    ];
  };
  owners.sort(([, a], [, b]) => sizeOf(b) - sizeOf(a));
  fill(
    byId("weight-total"),
    `${bytes(sizeOf(weights))} in ${counted(weights.length, "tensor")}`,
    weights.length < data.weights.length && `, of ${bytes(whole)}`,
    data.hidden_weight_bytes > 0 &&
      `. The page has no room for the smallest, with ${bytes(data.hidden_weight_bytes)}`,
  );
  const titles = ["Size", "Share", "Tensors", "Own time", "Module", "Type", "Shapes"];
  fill(byId("weight-rows"), plainTable(titles, 4, owners.map(cells), WEIGHT_ROWS_AT_FIRST));
  return true;
}
