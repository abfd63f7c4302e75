// The frame that the charts share: their margins, grid and labels.
import { svg } from "./dom.js";
import { amount, axisTicks } from "./format.js";

const MARGIN = { left: 62, right: 10, top: 10, bottom: 20 };

// The pixels that a chart has to draw in, when it is as wide as `node`.
export function chartArea(node, height) {
  const width = Math.max(node.clientWidth, 3 * MARGIN.left);
  return {
    height,
    left: MARGIN.left,
    right: width - MARGIN.right,
    top: MARGIN.top,
    floor: height - MARGIN.bottom,
  };
}

export const linearScale = (low, high, from, to) => (value) =>
  from + ((to - from) * (value - low)) / (high - low || 1);

// Each tick is a position in pixels and a text.
export function amountTicks(top, unit, y) {
  const { step, values } = axisTicks(0, top, 4);
  return values.map((value) => [y(value), value ? amount(value, unit, step) : "0"]);
}

export function chart(area, attributes, xTicks, yTicks, ...marks) {
  const anchor = (x) => (x <= area.left + 1 ? "start" : x >= area.right - 20 ? "end" : "middle");
  return svg(
    "svg",
    { height: area.height, role: "img", ...attributes },
    yTicks.map(([y, text]) => [
      svg("path", { d: `M${area.left} ${y}H${area.right}`, stroke: "var(--rule)" }),
      svg("text", { x: area.left - 6, y: y + 4, "text-anchor": "end" }, text),
    ]),
    xTicks.map(([x, text]) => svg("text", { x, y: area.height - 3, "text-anchor": anchor(x) }, text)),
    ...marks,
  );
}
