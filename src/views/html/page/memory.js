// The memory plan: each arena as a map of offsets against instructions, under the line of live bytes.
import { byId, fill, html, showDetail, svg, swatch } from "./dom.js";
import { amount, counted, percent } from "./format.js";

const MAP = { height: 190, left: 76, right: 8, top: 8, bottom: 18 };
const ROLE_COLORS = {
  intermediate: "delegated",
  input: "counter",
  output: "kernel",
  state: "delegate_overhead",
  scratch: "framework",
};

const bytes = (size) => amount(size, "bytes");

// The first `numbers` columns are right-aligned. One with nothing in it is left out.
function plainTable(titles, numbers, rows) {
  const kept = [...titles.keys()].filter((index) => rows.some((row) => row[index]));
  const line = (tag, cells) =>
    html("tr", {}, ...kept.map((index) => html(tag, { class: index < numbers && "number" }, cells[index])));
  const body = rows.map((row) => line("td", row));
  return html(
    "div",
    { class: "scroller" },
    html("table", {}, html("thead", {}, line("th", titles)), html("tbody", {}, body)),
  );
}

function arenaMap(arena, steps, width, detail) {
  const floor = MAP.height - MAP.bottom;
  const x = (step) => MAP.left + ((width - MAP.left - MAP.right) * step) / steps;
  const y = (size) => floor - (floor - MAP.top) * Math.min(size / arena.size, 1);
  const boxes = arena.buffers.map(([role, offset, size, first, last, shape]) =>
    svg("rect", {
      x: x(first),
      y: y(offset + size),
      width: Math.max(x(last + 1) - x(first), 0.6),
      height: Math.max(y(offset) - y(offset + size), 0.6),
      fill: `var(--${ROLE_COLORS[role]})`,
      stroke: arena.buffers.length < 300 && "var(--card)",
      onpointerenter: () =>
        showDetail(
          detail,
          bytes(size),
          role,
          shape,
          `at offset ${offset}`,
          `instructions ${first} to ${last}`,
        ),
    }),
  );
  const stride = steps / arena.live.length;
  const line = arena.live
    .map((size, i) => `${i ? "V" : `M${x(0)} `}${y(size)}H${x((i + 1) * stride)}`)
    .join("");
  const grid = [0, arena.size / 2, arena.size].flatMap((size) => [
    svg("path", { d: `M${x(0)} ${y(size)}H${x(steps)}`, stroke: "var(--rule)" }),
    svg("text", { x: MAP.left - 8, y: y(size) + 4, "text-anchor": "end" }, size ? bytes(size) : "0"),
  ]);
  return svg(
    "svg",
    {
      height: MAP.height,
      role: "img",
      "aria-label": `Tensors and live bytes in arena ${arena.id}, by instruction`,
    },
    grid,
    boxes,
    svg("path", {
      d: line,
      fill: "none",
      stroke: "var(--ink)",
      "stroke-width": 1.25,
      "pointer-events": "none",
    }),
    svg("circle", { cx: x(arena.peak_step + 0.5), cy: y(arena.peak), r: 4, fill: "var(--error)" }),
    svg("text", { x: x(0), y: MAP.height - 2 }, "instruction 0"),
    svg("text", { x: x(steps), y: MAP.height - 2, "text-anchor": "end" }, `instruction ${steps - 1}`),
  );
}

function arenaPanel(plan, arena, width) {
  const detail = html("p", { class: "detail" });
  const hasMap = arena.peak_step !== null && arena.size > 0;
  showDetail(
    detail,
    `Peak ${bytes(arena.peak)}`,
    hasMap && `at instruction ${arena.peak_step}, ${arena.peak_name}`,
    hasMap && `${bytes(arena.waste)} unused there (${percent(arena.waste / arena.size)})`,
    arena.state > 0 && `state ${bytes(arena.state)}`,
    arena.scratch > 0 && `scratch ${bytes(arena.scratch)}`,
    arena.hidden_buffers > 0 && `${counted(arena.hidden_buffers, "small tensor")} not drawn`,
  );
  const roles = Object.keys(ROLE_COLORS).filter((role) => arena.buffers.some(([each]) => each === role));
  const hovered = html("p", { class: "detail" });
  return html(
    "div",
    {},
    html(
      "div",
      { class: "heading" },
      html("h3", {}, `${plan.method}, arena ${arena.id}: ${bytes(arena.size)}`),
      html(
        "ul",
        { class: "legend hint" },
        ...roles.map((role) => html("li", {}, swatch(ROLE_COLORS[role]), role)),
        html("li", {}, "— live bytes"),
      ),
    ),
    detail,
    hasMap && [arenaMap(arena, plan.steps, width, hovered), hovered],
    arena.at_peak.length > 0 &&
      plainTable(
        ["Alive at the peak", "Role", "Shape", "Written by", "Module", "Source"],
        1,
        arena.at_peak.map((each) => [
          bytes(each.size),
          each.role,
          each.shape,
          each.writer,
          each.module,
          each.source,
        ]),
      ),
    arena.hidden_at_peak > 0 &&
      html("p", { class: "detail faint" }, `And ${counted(arena.hidden_at_peak, "more tensor")}.`),
  );
}

function poolPanel(allocators) {
  const row = ({ name, needed, temporary }) => [
    bytes(needed),
    `${needed}`,
    name,
    temporary ? "the peak between resets" : "the sum of its allocations",
  ];
  return html(
    "div",
    {},
    html(
      "div",
      { class: "heading" },
      html("h3", {}, "Pools"),
      html("p", { class: "hint" }, "For the ABI that ran, and without the planned arenas."),
    ),
    plainTable(["Needs", "Bytes", "Allocator", "Counted as"], 2, allocators.map(row)),
  );
}

// Shows the plan of `method`, or all plans if it has none.
export function showMemory(memory, method) {
  const own = memory.plans.filter((plan) => plan.method === method);
  const plans = own.length > 0 ? own : memory.plans;
  const width = Math.max(byId("arenas").clientWidth, 2 * MAP.left);
  const weights = Object.entries(memory.weights).filter(([, size]) => size > 0);
  fill(byId("weights"), weights.map(([kind, size]) => `${kind} ${bytes(size)}`).join(" · "));
  fill(
    byId("arenas"),
    plans.flatMap((plan) => plan.arenas.map((arena) => arenaPanel(plan, arena, width))),
    memory.hidden_arenas > 0 &&
      html("p", { class: "faint" }, `The page leaves out ${counted(memory.hidden_arenas, "arena")}.`),
    memory.allocators.length > 0 && poolPanel(memory.allocators),
  );
}
