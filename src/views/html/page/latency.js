// Each run's total. With many runs, a point is the median of several, on a line from their least to their most.
import { byId, fill, svg } from "./dom.js";
import { amount, axisTicks, counted } from "./format.js";

const PLOT = { height: 104, left: 76, right: 8, top: 8, bottom: 18 };
const STATE_COLORS = {
  complete: "accent",
  "warm-up": "faint",
  cut: "warning",
  failed: "error",
  unfinished: "error",
};

// One slow first run would flatten the rest, so the axis stops short of it and the point becomes an arrow.
function axisTop(group) {
  const highest = Math.max(...group.latency.map((point) => point.max), 1);
  return 1.05 * (group.runs > 0 ? Math.min(highest, 2.5 * group.total.p90 || highest) : highest);
}

function describePoint(point, unit) {
  const median = amount(point.p50, unit);
  if (point.count === 1) {
    return `Run ${point.first}: ${median}${point.state === "complete" ? "" : `, ${point.state}`}`;
  }
  const range = `${amount(point.min, unit)} to ${amount(point.max, unit)}`;
  return `Runs ${point.first} to ${point.last}: median ${median}, from ${range}`;
}

function pointMark(point, x, y, radius) {
  const color = `var(--${STATE_COLORS[point.state]})`;
  return [
    point.count > 1 &&
      svg("path", { d: `M${x} ${y(point.min)}V${y(point.max)}`, stroke: color, opacity: 0.3 }),
    y(point.p50) <= PLOT.top
      ? svg("path", { d: `M${x} ${PLOT.top - 5}l4 8h-8z`, fill: color })
      : svg("circle", { cx: x, cy: y(point.p50), r: point.state === "complete" ? radius : 3, fill: color }),
  ];
}

// `choose` is called with a run that has a timeline, when its point is clicked.
export function showLatency(group, chosenRun, choose) {
  const { latency: points, unit } = group;
  const width = Math.max(byId("latency").clientWidth, 2 * PLOT.left);
  const slot = (width - PLOT.left - PLOT.right) / points.length;
  const top = axisTop(group);
  const floor = PLOT.height - PLOT.bottom;
  const y = (value) => floor - (floor - PLOT.top) * Math.min(value / top, 1);
  const holds = (point, run) => point.first <= run && run <= point.last;
  const hint = `The page has timelines for the ${counted(group.timelines.length, "marked run")}. Click one.`;
  byId("latency-detail").textContent = hint;

  const { step, values } = axisTicks(0, top, 5);
  const grid = values.flatMap((value) => [
    svg("path", { d: `M${PLOT.left} ${y(value)}H${width - PLOT.right}`, stroke: "var(--rule)" }),
    svg(
      "text",
      { x: PLOT.left - 8, y: y(value) + 4, "text-anchor": "end" },
      value ? amount(value, unit, step) : "0",
    ),
  ]);
  const marks = points.map((point, index) => {
    const left = PLOT.left + index * slot;
    const x = left + slot / 2;
    const timeline = group.timelines.find((each) => holds(point, each.run));
    const band = Math.max(3, Math.min(slot, 14));
    return svg(
      "g",
      {
        cursor: timeline && "pointer",
        onclick: () => timeline && choose(timeline.run),
        onpointerenter: () => fill(byId("latency-detail"), describePoint(point, unit)),
      },
      svg("rect", { x: left, width: slot, height: floor, fill: "transparent" }),
      holds(point, chosenRun) &&
        svg("rect", { x: x - band / 2, width: band, height: floor, fill: "var(--accent)", opacity: 0.18 }),
      timeline && svg("path", { d: `M${x} ${floor}v4`, stroke: "var(--faint)" }),
      pointMark(point, x, y, Math.max(1.3, Math.min(3, slot / 3))),
    );
  });
  const ends = [
    svg("text", { x: PLOT.left, y: PLOT.height - 2 }, `run ${points[0].first}`),
    points.length > 1 &&
      svg(
        "text",
        { x: width - PLOT.right, y: PLOT.height - 2, "text-anchor": "end" },
        `run ${points.at(-1).last}`,
      ),
  ];
  const onpointerleave = () => fill(byId("latency-detail"), hint);
  fill(
    byId("latency"),
    svg(
      "svg",
      { height: PLOT.height, role: "img", "aria-label": "Latency across runs", onpointerleave },
      grid,
      marks,
      ends,
    ),
  );
}
