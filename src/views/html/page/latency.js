// Each run's total. With many runs, a point is the median of several, on a line from their least to their most.
import { amountTicks, chart, chartArea, linearScale } from "./chart.js";
import { byId, fill, svg } from "./dom.js";
import { amount } from "./format.js";
import { go } from "./state.js";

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
  return `Runs ${point.first} to ${point.last}: median ${median}, from ${range}. A click opens run ${point.worst}.`;
}

function pointMark(point, x, y, top, radius) {
  const color = `var(--${STATE_COLORS[point.state]})`;
  return [
    point.count > 1 &&
      svg("path", { d: `M${x} ${y(point.min)}V${y(point.max)}`, stroke: color, opacity: 0.3 }),
    y(point.p50) <= top
      ? svg("path", { d: `M${x} ${top - 5}l4 8h-8z`, fill: color })
      : svg("circle", { cx: x, cy: y(point.p50), r: point.state === "complete" ? radius : 3, fill: color }),
  ];
}

// A point may be narrower than a finger or a pixel, so the pointer is on whichever is nearest to it.
function nearestPoint(points, x, y, event) {
  const { left, top } = event.currentTarget.getBoundingClientRect();
  const [across, down] = [event.clientX - left, event.clientY - top];
  const distance = (point, index) =>
    Math.hypot(x(index) - across, Math.max(y(point.max) - down, down - y(point.min), 0) / 4);
  const distances = points.map(distance);
  return points[distances.indexOf(Math.min(...distances))];
}

export function showLatency(group, chosenRun) {
  const { latency: points, unit } = group;
  const area = chartArea(byId("latency"), 110);
  const top = axisTop(group);
  const x = linearScale(-0.5, points.length - 0.5, area.left, area.right);
  const y = (value) => linearScale(0, top, area.floor, area.top)(Math.min(value, top));
  const slot = x(1) - x(0);
  const band = Math.max(3, Math.min(slot, 14));
  const marks = points.map((point, index) =>
    svg(
      "g",
      {},
      point.first <= chosenRun &&
        chosenRun <= point.last &&
        svg("rect", {
          x: x(index) - band / 2,
          width: band,
          height: area.floor,
          fill: "var(--accent)",
          opacity: 0.18,
        }),
      pointMark(point, x(index), y, area.top, Math.max(1.3, Math.min(3, slot / 3))),
    ),
  );
  const hint = () => fill(byId("latency-detail"), "Click a point for its timeline.");
  const attributes = {
    "aria-label": "Latency across runs",
    onclick: (event) => go({ run: nearestPoint(points, x, y, event).worst }),
    onpointermove: (event) =>
      fill(byId("latency-detail"), describePoint(nearestPoint(points, x, y, event), unit)),
    onpointerleave: hint,
  };
  const ends = [
    [area.left, `run ${points[0].first}`],
    [area.right, `run ${points.at(-1).last}`],
  ];
  fill(byId("latency"), chart(area, attributes, ends, amountTicks(top, unit, y), marks));
  hint();
}
