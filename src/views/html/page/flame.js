// The modules as a flame graph, root on top. Each box is a button, so it takes focus and has a name.
import { byId, fill, html, onKeys, showDetail } from "./dom.js";
import { amount, percent } from "./format.js";

const FLAME_ROW = 24;
const NARROWEST_BOX = 0.002;
const FOLD_ABOVE = 60;

// Branches come parents first. A child starts where its elder siblings end.
function linkBranches(branches) {
  const ancestors = [];
  return branches.map((branch) => {
    ancestors.length = Math.min(ancestors.length, branch.depth);
    const parent = ancestors.at(-1);
    const elder = parent?.children.at(-1);
    const start = elder ? elder.start + elder.total : (parent?.start ?? 0);
    const node = { ...branch, parent, children: [], start };
    parent?.children.push(node);
    ancestors.push(node);
    return node;
  });
}

class Flame {
  constructor(group, branches) {
    this.group = group;
    this.nodes = linkBranches(branches);
    this.hottest = Math.max(...this.nodes.map((node) => node.self));
    byId("flame").onkeydown = onKeys({
      ArrowUp: () => this.moveTo(this.current.parent),
      ArrowDown: () => this.moveTo(this.current.children[0]),
      ArrowLeft: () => this.moveAlong(-1),
      ArrowRight: () => this.moveAlong(1),
      Escape: () => this.zoom(this.top.parent ?? this.top, true),
    });
    this.zoom(this.nodes[0], false);
  }

  title(node) {
    if (!node.parent) {
      return node.class ?? this.group.method ?? "All";
    }
    return /^(\d+|\*)$/.test(node.name) && node.depth > 1 ? `${node.parent.name}.${node.name}` : node.name;
  }

  describe(node) {
    const { unit } = this.group;
    showDetail(
      byId("flame-detail"),
      node.path || this.title(node),
      node.path && node.class,
      node.instances && `${node.instances} of them`,
      `${amount(node.total, unit)} a run on average`,
      percent(node.share),
      node.children.length > 0 && `self ${amount(node.self, unit)}`,
      node.flop_rate && `${node.flop_rate.toPrecision(3)} GFLOP/s`,
    );
  }

  box(node) {
    const width = node.total / this.top.total;
    const heat = Math.sqrt(node.self / this.hottest || 0);
    const isModule = node.class || node.children.length > 0;
    const label = `${this.title(node)} ${percent(node.share)}`;
    return html(
      "button",
      {
        type: "button",
        tabindex: -1,
        "aria-label": label,
        style: {
          top: `${(node.depth - this.top.depth) * FLAME_ROW}px`,
          left: `${(100 * (node.start - this.top.start)) / this.top.total}%`,
          width: `${100 * width}%`,
          background: isModule
            ? `color-mix(in oklab, var(--hot) ${percent(heat)}, var(--cool))`
            : "var(--framework)",
        },
        onclick: () => this.zoom(node === this.top ? (node.parent ?? node) : node, true),
        onfocus: () => this.describe(node),
        onpointerenter: () => this.describe(node),
      },
      width > 0.025 && (width > 0.07 ? label : this.title(node)),
    );
  }

  zoom(top, takesFocus) {
    this.top = top;
    const shown = [top];
    for (const node of shown) {
      shown.push(...node.children.filter((child) => child.total > NARROWEST_BOX * top.total));
    }
    this.boxes = new Map(shown.map((node) => [node, this.box(node)]));
    fill(byId("flame"), [...this.boxes.values()]);
    byId("flame").style.height = `${(shown.at(-1).depth - top.depth + 1) * FLAME_ROW}px`;

    const trail = [];
    for (let node = top.parent; node; node = node.parent) {
      const ancestor = node;
      trail.unshift(
        html("button", { type: "button", onclick: () => this.zoom(ancestor, true) }, this.title(node)),
        " › ",
      );
    }
    fill(byId("trail"), trail, top.parent && top.name);
    this.moveTo(top, takesFocus);
    this.describe(top);
  }

  // The graph is one stop for the Tab key.
  moveTo(node, takesFocus = true) {
    if (!this.boxes.has(node)) {
      return;
    }
    this.boxes.get(this.current)?.setAttribute("tabindex", -1);
    this.current = node;
    this.boxes.get(node).setAttribute("tabindex", 0);
    if (takesFocus) {
      this.boxes.get(node).focus();
    }
  }

  moveAlong(step) {
    const row = [...this.boxes.keys()].filter((node) => node.depth === this.current.depth);
    this.moveTo(row[row.indexOf(this.current) + step]);
  }
}

export function showFlame(group) {
  const fold = byId("fold");
  fold.parentElement.hidden = !group.folded_tree;
  fold.checked = Boolean(group.folded_tree) && group.tree.length > FOLD_ABOVE;
  fold.onchange = () => new Flame(group, fold.checked ? group.folded_tree : group.tree);
  fold.onchange();
}
