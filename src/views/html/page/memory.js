// The memory plan: each arena as a map of offsets against instructions, under the line of live bytes.
import { chart, chartArea, linearScale } from "./chart.js";
import { byId, fill, html, onKeys, plainTable, showDetail, svg, swatch } from "./dom.js";
import { bytes, counted, distinct, percent } from "./format.js";

const TENSORS_AT_FIRST = 8;
const ROLE_COLORS = {
  intermediate: "delegated",
  input: "counter",
  output: "kernel",
  state: "delegate_overhead",
  scratch: "framework",
};

// Left and right go through the tensors in the order that they are made, and up and down by size.
function tensorKeys(buffers, point) {
  const inOrder = [...buffers.keys()];
  const bySize = inOrder.toSorted((a, b) => buffers[b].size - buffers[a].size);
  let current = null;
  const move = (order, step) => () => {
    current = current === null ? order[0] : (order[order.indexOf(current) + step] ?? current);
    point(current);
  };
  return onKeys({
    ArrowLeft: move(inOrder, -1),
    ArrowRight: move(inOrder, 1),
    ArrowUp: move(bySize, -1),
    ArrowDown: move(bySize, 1),
  });
}

function arenaMap(arena, steps) {
  const area = chartArea(byId("arenas"), 190);
  const x = linearScale(0, steps, area.left, area.right);
  const y = (size) => linearScale(0, arena.size, area.floor, area.top)(Math.min(size, arena.size));
  const extent = ({ offset, size, first, last }) => ({
    x: x(first),
    y: y(offset + size),
    width: Math.max(x(last + 1) - x(first), 0.6),
    height: Math.max(y(offset) - y(offset + size), 0.6),
  });
  const detail = html(
    "p",
    { class: "detail", "aria-live": "polite" },
    html(
      "span",
      { class: "faint" },
      "Point at a tensor, or use the arrows: across in order, up and down by size.",
    ),
  );
  const outline = svg("g", {
    fill: "none",
    stroke: "var(--accent)",
    "stroke-width": 2,
    "pointer-events": "none",
  });
  const point = (index) => {
    const { role, offset, size, first, last, shape, name } = arena.buffers[index];
    showDetail(
      detail,
      bytes(size),
      name,
      role,
      shape,
      `at offset ${offset}`,
      `instructions ${first} to ${last}`,
    );
    fill(outline, svg("rect", extent(arena.buffers[index])));
  };
  const boxes = arena.buffers.map((buffer, index) =>
    svg("rect", {
      ...extent(buffer),
      fill: `var(--${ROLE_COLORS[buffer.role]})`,
      stroke: arena.buffers.length < 300 && "var(--card)",
      onpointerenter: () => point(index),
    }),
  );
  const stride = steps / arena.live.length;
  const line = arena.live
    .map((size, i) => `${i ? "V" : `M${x(0)} `}${y(size)}H${x((i + 1) * stride)}`)
    .join("");
  const map = chart(
    area,
    {
      role: "application",
      tabindex: 0,
      "aria-label": `Tensors and live bytes in arena ${arena.id}, by instruction`,
      onkeydown: boxes.length > 0 ? tensorKeys(arena.buffers, point) : null,
    },
    [
      [area.left, "instruction 0"],
      [area.right, `instruction ${steps - 1}`],
    ],
    [0, arena.size / 2, arena.size].map((size) => [y(size), size ? bytes(size) : "0"]),
    boxes,
    svg("path", {
      d: line,
      fill: "none",
      stroke: "var(--ink)",
      "stroke-width": 1.25,
      "pointer-events": "none",
    }),
    svg("circle", { cx: x(arena.peak_step + 0.5), cy: y(arena.peak), r: 4, fill: "var(--error)" }),
    outline,
  );
  return [map, detail];
}

// State tensors of one shape, such as the layers of a KV cache, share a row. It lists their names, with * for
// each number in them.
function nameTensors(set, arena) {
  const isAlike = ({ role, shape }) => role === set.role && `${set.count} x ${shape}` === set.shape;
  const names =
    set.role === "state" && set.count > 1
      ? distinct(arena.buffers.filter(isAlike).map((buffer) => buffer.name))
      : [];
  return names.length > 0 ? distinct(names.map((name) => name.replace(/\d+/g, "*"))).join(", ") : set.name;
}

function peakTable(arena, isNarrow) {
  const cells = (set) => {
    const name = nameTensors(set, arena) ?? set.module;
    return isNarrow
      ? [
          bytes(set.size),
          [set.shape ?? set.role, html("div", { class: "faint" }, distinct([name, set.source]).join(" · "))],
        ]
      : [bytes(set.size), set.shape, set.role, set.writer, name, set.source];
  };
  const titles = ["At the peak", "Tensor", "Role", "Written by", "Name or module", "Source"];
  return plainTable(titles, 1, arena.at_peak.map(cells), TENSORS_AT_FIRST);
}

const panel = (title, hint, ...children) =>
  html("div", {}, html("div", { class: "heading" }, html("h3", {}, title), hint), ...children);

function arenaPanel(plan, arena, isNarrow) {
  const detail = html("p", { class: "detail" });
  const hasMap = arena.peak_step !== null && arena.size > 0;
  showDetail(
    detail,
    `Peak ${bytes(arena.peak)}`,
    hasMap && `at instruction ${arena.peak_step}, ${arena.peak_name}`,
    hasMap && `${bytes(arena.waste)} unused there (${percent(arena.waste / arena.size)})`,
    arena.state > 0 && `${bytes(arena.state)} of state, which lasts from run to run`,
    arena.scratch > 0 && `scratch ${bytes(arena.scratch)}`,
    arena.hidden_buffers > 0 && `${counted(arena.hidden_buffers, "small tensor")} not drawn`,
  );
  const roles = Object.keys(ROLE_COLORS).filter((role) =>
    arena.buffers.some((buffer) => buffer.role === role),
  );
  const legend = html(
    "ul",
    { class: "legend hint" },
    roles.map((role) => html("li", {}, swatch(ROLE_COLORS[role]), role)),
    html("li", {}, "— live bytes"),
  );
  return panel(
    `${plan.method}, arena ${arena.id}: ${bytes(arena.size)}`,
    legend,
    detail,
    hasMap && arenaMap(arena, plan.steps),
    arena.at_peak.length > 0 && peakTable(arena, isNarrow),
    arena.hidden_at_peak > 0 &&
      html("p", { class: "detail faint" }, `etscope memory --top 0 lists the other ${arena.hidden_at_peak}.`),
  );
}

function poolPanel(allocators) {
  const row = ({ name, needed, temporary }) => [
    bytes(needed),
    `${needed}`,
    name,
    temporary ? "the peak between resets" : "the sum of its allocations",
  ];
  return panel(
    "Pools",
    html("p", { class: "hint" }, "For the ABI that ran, and without the planned arenas."),
    plainTable(["Needs", "Bytes", "Allocator", "Counted as"], 2, allocators.map(row)),
  );
}

function processPanel({ peak, peak_is_hidden: isHidden, parts }) {
  const row = ({ size, name, module }) => [
    bytes(size),
    percent(size / peak),
    module ? `${name}, in ${module}` : name,
  ];
  return panel(
    `The whole process: ${bytes(peak)} at its ${isHidden ? "largest reading" : "peak"}`,
    null,
    plainTable(["Resident", "Share", "Taken by"], 2, parts.map(row), TENSORS_AT_FIRST),
  );
}

function describeOmissions(data, plans) {
  const unplanned = Math.max(...plans.map((plan) => plan.unplanned));
  const omitted = [
    `the program and its weights (${bytes(data.memory.stored)})`,
    unplanned > 0 && `inputs and outputs that the caller holds (${bytes(unplanned)})`,
    "what delegates take for themselves, such as packed weights and workspaces,",
  ];
  const process = data.memory.process
    ? "The process's memory is below."
    : "A trace from etscope run has the whole process's.";
  return `The arenas are only what the exporter planned. They leave out ${omitted.filter(Boolean).join(", ")} and the runtime's pools. ${process}`;
}

// Shows the plan of the chosen method, or all plans if it has none.
export function showMemory({ data, group, isNarrow }) {
  const { memory } = data;
  const own = memory.plans.filter((plan) => plan.method === group?.method);
  const plans = own.length > 0 ? own : memory.plans;
  fill(
    byId("memory-note"),
    plans.length > 0
      ? describeOmissions(data, plans)
      : "This leaves out the planned arenas and the weights, which are in the .pte.",
  );
  fill(
    byId("arenas"),
    plans.flatMap((plan) => plan.arenas.map((arena) => arenaPanel(plan, arena, isNarrow))),
    memory.hidden_arenas > 0 &&
      html("p", { class: "faint" }, `The page leaves out ${counted(memory.hidden_arenas, "arena")}.`),
    memory.allocators.length > 0 && poolPanel(memory.allocators),
    memory.process && processPanel(memory.process),
  );
  return byId("arenas").children.length > 0;
}
