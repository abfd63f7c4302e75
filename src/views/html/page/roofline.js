// The selection's arithmetic against the machine's limits: how fast each line's operator runs, by how much it
// computes for each byte that it moves. Both axes are logarithmic.
import { chart, chartArea, linearScale } from "./chart.js";
import { byId, fill, showDetail, svg } from "./dom.js";
import { amount, distinct, groupBy, percent, timeOf } from "./format.js";
import { lineName, rateOf } from "./rows.js";
import { go } from "./state.js";

const MOST_POINTS = 60;

const hasRates = (place) => place.measure === "time" && place.flopRate > 0 && place.byteRate > 0;

function gatherPoints(places) {
  const keyOf = (place) => `${place.op} ${lineName(place)} ${place.shapes}`;
  const points = [...groupBy(places, keyOf).values()].map((parts) => {
    const rate = rateOf(parts, "flopRate");
    return { places: parts, time: timeOf(parts), rate, intensity: rate / rateOf(parts, "byteRate") };
  });
  return points.sort((a, b) => b.time - a.time);
}

function logAxis(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.3));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.3));
  const scale = linearScale(low, high, from, to);
  const ticks = Array.from({ length: high - low + 1 }, (_, i) => [
    scale(low + i),
    `${Number(`1e${low + i}`)}`,
  ]);
  return { at: (value) => scale(Math.log10(value)), least: 10 ** low, most: 10 ** high, ticks };
}

function roofMark({ places, time, rate, intensity }, x, y, group) {
  const [first] = places;
  const bounds = distinct(places.map((place) => place.bound));
  const share = time / group.total.typical;
  const describe = () =>
    showDetail(
      byId("roofline-detail"),
      first.op,
      first.lines.length > 0 && lineName(first),
      first.shapes,
      `${amount(time, group.unit)}, ${percent(share)}`,
      `${amount(rate, "count")} GFLOP/s`,
      `${amount(intensity, "count")} FLOPs a byte`,
      bounds.length === 1 && `bound by ${bounds[0]}`,
    );
  const choose = () => go({ op: first.op, line: first.lines[0]?.key, file: null });
  return svg("circle", {
    cx: x.at(intensity),
    cy: y.at(rate),
    r: 4 + 20 * Math.sqrt(share),
    fill: `var(--${first.kind})`,
    tabindex: 0,
    role: "button",
    "aria-label": `${first.op}, ${amount(rate, "count")} GFLOP/s`,
    onpointerenter: describe,
    onfocus: describe,
    onclick: choose,
    onkeydown: (event) => event.key === "Enter" && choose(),
  });
}

export function showRoofline({ group, selection }) {
  const { compute, memory, description, are_real: areReal } = group.peaks;
  const all = group.places.filter(hasRates);
  if (all.length === 0 || !(compute > 0 && memory > 0)) {
    return false;
  }
  // The axes are those of the whole run, so that they stay put as the selection changes.
  const area = chartArea(byId("roof"), 250);
  const ridge = compute / memory;
  const x = logAxis([ridge, ...all.map((place) => place.flopRate / place.byteRate)], area.left, area.right);
  const y = logAxis([compute, ...all.map((place) => place.flopRate)], area.floor, area.top);
  const start = Math.max(x.least, y.least / memory);
  const roof = `M${x.at(start)} ${y.at(start * memory)}L${x.at(ridge)} ${y.at(compute)}H${area.right}`;
  const points = gatherPoints(selection.places.filter(hasRates));
  fill(
    byId("roof"),
    chart(
      area,
      { role: "group", "aria-label": "GFLOP/s against FLOPs for each byte" },
      x.ticks,
      y.ticks,
      svg("path", {
        d: roof,
        fill: "none",
        stroke: "var(--ink)",
        "stroke-width": 1.5,
        "stroke-dasharray": !areReal && "5 4",
      }),
      svg("text", { x: area.left + 4, y: area.top + 13 }, "GFLOP/s"),
      svg("text", { x: area.right, y: area.floor - 5, "text-anchor": "end" }, "FLOPs for each byte"),
      points.slice(0, MOST_POINTS).map((point) => roofMark(point, x, y, group)),
    ),
  );
  const notes = [
    `The roof is at ${description}.`,
    !areReal && "The machine may allow more: give its limits with --peak-gflops and --peak-gbytes.",
    points.length === 0 && "Nothing in this selection has FLOPs.",
    points.length > MOST_POINTS && `The ${MOST_POINTS} slowest of ${points.length} points are drawn.`,
  ];
  fill(byId("roofline-detail"), notes.filter(Boolean).join(" "));
  return true;
}
