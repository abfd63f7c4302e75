// The selection as a flame graph, root on top. Under a module are its submodules and its own source lines, and
// under a line its operators, so no time is left blank. Each box is a button, so it takes focus and has a name.
import { ROOT_PATH } from "./data.js";
import { byId, fill, fillChoices, html, onKeys, showDetail, swatch } from "./dom.js";
import { amount, counted, distinct, percent, signedAmount, signedPercent, sum } from "./format.js";
import { isRest, lineName } from "./rows.js";
import { widen } from "./selection.js";
import { go } from "./state.js";

const FLAME_ROW = 23;
const NARROWEST_BOX = 3; // In pixels.
const LEAST_CHANGE = 0.05; // Of a box. A smaller one gets no colour.
const OUTERMOST = { module: null, own: null, line: null, rest: null, op: null, instruction: null };

function childBox(parent, name, type, example) {
  const key = `${type} ${name}`;
  if (!parent.children.has(key)) {
    parent.children.set(key, newBox(parent, `${parent.key}/${key}`, name, type, example));
  }
  return parent.children.get(key);
}

function newBox(parent, key, name, type, example) {
  const depth = parent ? parent.depth + 1 : 0;
  return {
    parent,
    key,
    name,
    type,
    example,
    depth,
    children: new Map(),
    modules: new Set(),
    now: 0,
    before: 0,
  };
}

// The name of the box, such as "(framework)", that holds a place with no source line. False if it needs none.
function restName(place, group) {
  if (place.module) {
    return place.sourceRow === "(several lines)" && place.sourceRow;
  }
  // Without an ETRecord no operator has a module, so a box that says so would hold them all.
  const isOperator = place.kind === "kernel" || place.kind === "delegated";
  return isRest(place.moduleRow) && (group.has_etrecord || !isOperator) && place.moduleRow;
}

function addPlace(root, place, side, view) {
  let box = root;
  for (const module of place.module?.chain ?? []) {
    box = childBox(box, view.folds ? module.foldedName : module.name, "module");
    box.modules.add(module);
  }
  const rest = restName(place, view.group);
  if (place.lines.length > 0) {
    box = childBox(box, lineName(place), "line", place);
  } else if (rest) {
    box = childBox(box, rest, "rest", place);
  }
  for (box = childBox(box, place.op, "op", place); box; box = box.parent) {
    box[side] += place.typical;
  }
}

// The path of a box's modules, with * for each number that they do not share.
function patternOf(box) {
  const [first, ...others] = [...box.modules].map((module) => module.path.split("."));
  return first.map((part, i) => (others.every((other) => other[i] === part) ? part : "*")).join(".");
}

function filtersOf(box) {
  if (!box.parent) {
    return {};
  }
  if (box.type === "module") {
    return { module: patternOf(box) };
  }
  const own = box.example.module
    ? { module: ROOT_PATH, ...filtersOf(box.parent), own: 1 }
    : filtersOf(box.parent);
  return {
    ...own,
    [box.type]: box.type === "line" ? box.example.lines[0].key : box.name,
    ...(box.type === "line" && { file: null }),
  };
}

const classOf = (box) => distinct([...box.modules].map((module) => module.class));

// What a box may be called, the longest first. A number alone says little, so it takes its parents' names too.
function titlesOf(box) {
  if (box.type !== "module") {
    return [
      box.name,
      box.type === "line"
        ? box.name.replace(/^.*:/, ":")
        : box.name.replace(/^\w+::|\.\w*out$| \(.*$/g, "") || box.name,
    ];
  }
  const parts = patternOf(box).split(".");
  const start = Math.min(
    parts.length - box.name.split(".").length,
    parts.findLastIndex((part) => !/^(\d+|\*)$/.test(part)),
  );
  const name = parts.slice(Math.max(start, 0)).join(".");
  const [kind, otherKind] = classOf(box);
  const count = box.modules.size > 1 && box.name.endsWith("*") ? ` ×${box.modules.size}` : "";
  const isNumbered = /^(\d+|\*)$/.test(parts.at(-1));
  const last = parts.at(-1) === "*" ? (otherKind ? name : kind) : parts.at(-1);
  return distinct([isNumbered && kind && !otherKind && `${name} ${kind}${count}`, name + count, name, last]);
}

const ruler = document.createElement("canvas").getContext("2d");

class Flame {
  constructor(view, currentKey) {
    this.view = view;
    this.isComparison = Boolean(view.selection.baseline);
    this.side = this.isComparison && view.state.widths === "baseline" ? "before" : "now";
    const name = view.data.modules[0]?.class ?? view.group.method ?? "All";
    this.root = newBox(null, "flame", name, "root");
    for (const place of view.selection.measured) {
      addPlace(this.root, place, "now", view);
    }
    for (const place of view.selection.baseline ?? []) {
      addPlace(this.root, place, "before", view);
    }
    this.scale = byId("flame").clientWidth / this.root[this.side];
    ruler.font = `12px ${getComputedStyle(byId("flame")).fontFamily}`;
    this.shown = this.root[this.side] > 0 ? this.arrange() : [];
    this.hottest = Math.max(...this.shown.filter((box) => box.type === "line").map((box) => box.now));
    for (const box of this.shown) {
      box.button = this.button(box);
    }
    fill(
      byId("flame"),
      this.shown.map((box) => box.button),
    );
    byId("flame").style.height = `${this.shown.length > 0 ? (this.shown.at(-1).depth + 1) * FLAME_ROW : 0}px`;
    fill(byId("flame-detail"), this.shown.length === 0 && "There is no time in this selection.");
    this.moveTo(this.shown.find((box) => box.key === currentKey) ?? this.shown[0], false);
  }

  // The boxes to draw, row by row. Siblings too narrow to see become one box.
  arrange() {
    const shown = [Object.assign(this.root, { start: 0 })];
    for (const box of shown) {
      const children = [...box.children.values()].sort((a, b) => b[this.side] - a[this.side]);
      const isWide = (child) => child[this.side] * this.scale >= NARROWEST_BOX;
      const narrow = children.filter((child) => !isWide(child));
      const others = newBox(box, `${box.key}/others`, `${narrow.length} smaller`, "others");
      Object.assign(others, {
        now: sum(narrow, (each) => each.now),
        before: sum(narrow, (each) => each.before),
      });
      let { start } = box;
      for (const child of [...children, others].filter(isWide)) {
        child.start = start;
        start += child[this.side];
        shown.push(child);
      }
    }
    return shown;
  }

  color(box) {
    if (this.isComparison) {
      const change = (box.now - box.before) / Math.max(box.now, box.before);
      const strength = Math.abs(change) < LEAST_CHANGE ? 0 : Math.sqrt(Math.abs(change));
      return `color-mix(in oklab, var(--${change > 0 ? "grew" : "shrank"}) ${percent(strength)}, var(--module))`;
    }
    if (box.type === "line") {
      return `color-mix(in oklab, var(--hot) ${percent(Math.sqrt(box.now / this.hottest))}, var(--cool))`;
    }
    return `var(--${{ op: box.example?.kind, rest: "framework", others: "framework" }[box.type] ?? "module"})`;
  }

  figure(box) {
    if (!this.isComparison) {
      return percent(box.now / this.view.measure.total);
    }
    return box.before > 0 && box.now > 0
      ? signedPercent(box.now / box.before - 1)
      : box.now > 0
        ? "added"
        : "removed";
  }

  describe(box) {
    const { unit, total } = this.view.measure;
    showDetail(
      byId("flame-detail"),
      box.type === "module" ? patternOf(box) : box.name,
      classOf(box).join(", "),
      box.modules.size > 1 && counted(box.modules.size, "module"),
      amount(box.now, unit),
      percent(box.now / total),
      this.isComparison && `${signedAmount(box.now - box.before, unit)} from ${amount(box.before, unit)}`,
      box.type === "line" && html("code", {}, box.example.lines[0].text),
    );
  }

  // Choosing a box narrows the selection to it. If it holds the whole selection already, the filters beneath it
  // are dropped, and if that changes nothing, the selection widens by a step.
  choose(box) {
    const filters = filtersOf(box.type === "others" ? box.parent : box);
    const changes = box[this.side] === this.root[this.side] ? { ...OUTERMOST, ...filters } : filters;
    const isSame = Object.entries(changes).every(
      ([key, value]) => `${value ?? ""}` === (this.view.state[key] ?? ""),
    );
    go(isSame ? widen(this.view) : changes);
  }

  button(box) {
    const width = box[this.side] * this.scale;
    const titles = titlesOf(box);
    const named = box.type === "line" ? titles.slice(0, 1) : titles.slice(0, 2);
    const labels = [...named.map((title) => `${title} ${this.figure(box)}`), ...titles];
    const fitting = width > 12 && labels.find((label) => ruler.measureText(label).width + 6 <= width);
    return html(
      "button",
      {
        type: "button",
        tabindex: -1,
        "data-key": box.key,
        "aria-label": labels[0],
        style: {
          top: `${box.depth * FLAME_ROW}px`,
          left: `${(100 * box.start) / this.root[this.side]}%`,
          width: `${(100 * box[this.side]) / this.root[this.side]}%`,
          background: this.color(box),
        },
        onclick: () => this.choose(box),
        onfocus: () => this.moveTo(box, false),
        onpointerenter: () => this.describe(box),
      },
      fitting || (width > 56 && titles.at(-1)),
    );
  }

  // The graph is one stop for the Tab key.
  moveTo(box, takesFocus = true) {
    if (!box) {
      return;
    }
    this.current?.button.setAttribute("tabindex", -1);
    this.current = box;
    box.button.setAttribute("tabindex", 0);
    this.describe(box);
    if (takesFocus) {
      box.button.focus();
    }
  }

  moveAlong(step) {
    const row = this.shown.filter((box) => box.depth === this.current.depth);
    this.moveTo(row[row.indexOf(this.current) + step]);
  }
}

let flame = null;

export function showFlame(view) {
  if (!(view.measure.total > 0)) {
    return false;
  }
  flame = new Flame(view, flame?.current?.key);
  byId("flame").onkeydown = onKeys({
    ArrowUp: () => flame.moveTo(flame.current.parent),
    ArrowDown: () => flame.moveTo(flame.shown.find((box) => box.parent === flame.current)),
    ArrowLeft: () => flame.moveAlong(-1),
    ArrowRight: () => flame.moveAlong(1),
    Escape: () => go(widen(view)),
  });
  byId("fold").parentElement.hidden = !view.canFold;
  byId("fold").checked = view.folds;
  byId("widths").hidden = !flame.isComparison;
  fillChoices(
    byId("widths"),
    [
      ["", "Widths of the new trace"],
      ["baseline", "Widths of the baseline"],
    ],
    flame.side === "now" ? "" : "baseline",
  );
  const legend = flame.isComparison
    ? [
        ["grew", "Grew"],
        ["shrank", "Shrank"],
        ["module", "Within 5%. These are typical times, noise included."],
      ]
    : [
        ["module", "Module"],
        ["hot", "Source line"],
        ["delegated", "Delegated operator"],
        ["kernel", "Kernel"],
      ].slice(view.group.has_etrecord ? 0 : 2);
  fill(
    byId("flame-legend"),
    legend.map(([color, title]) => html("li", {}, swatch(color), title)),
  );
  return true;
}
