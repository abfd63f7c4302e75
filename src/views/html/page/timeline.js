// One run's spans on a canvas, which stays quick with thousands of them. Those outside the selection fade.
import { byId, fill, fillChoices, onKeys, showDetail } from "./dom.js";
import { amount, axisTicks, counted, pathEnd } from "./format.js";
import { showLatency } from "./latency.js";
import { go, NO_FILTERS } from "./state.js";

const SPAN_ROW = 21;
const AXIS_HEIGHT = 20;
const LANE_TITLE = 18;
const DEEPEST_ROW = 63;
const FLAG_MARK = 1;
const FLAG_OPEN = 2;

// A span is stored as [site, lane, depth, start, duration, extra]. A site of -1 stands for `extra` spans too
// short to keep; otherwise `extra` holds flags. A mark has no extent, and its duration is its amount.
function readSpan([site, lane, depth, start, duration, extra], sites) {
  if (site < 0) {
    const name = counted(extra, "short span");
    return { site: { name, kind: "rule" }, lane, depth, start, end: start + duration, amount: duration };
  }
  const isMark = (extra & FLAG_MARK) !== 0;
  const end = isMark ? start : start + duration;
  return {
    site: sites[site],
    lane,
    depth,
    start,
    end,
    amount: duration,
    isMark,
    isOpen: (extra & FLAG_OPEN) !== 0,
  };
}

// Rows from top to bottom: each lane's depths, then one for marks and log lines.
function arrangeRows(run, data) {
  const rows = new Map();
  const logs = run.logs.map(({ at, text }) => ({
    site: { name: text, kind: "warning" },
    start: at,
    end: at,
    isMark: true,
  }));
  for (const span of [...run.spans.map((stored) => readSpan(stored, data.sites)), ...logs]) {
    const lane = span.isMark ? data.lanes.length : span.lane;
    const key = lane * (DEEPEST_ROW + 1) + Math.min(span.depth ?? 0, DEEPEST_ROW);
    if (!rows.has(key)) {
      rows.set(key, { key, lane: data.lanes[lane], spans: [] });
    }
    rows.get(key).spans.push(span);
    span.row = rows.get(key);
  }
  const sorted = [...rows.values()].sort((a, b) => a.key - b.key);
  let y = AXIS_HEIGHT;
  sorted.forEach((row, index) => {
    const title = row.lane ? row.lane.name : "Counters and log lines";
    row.title = index > 0 && row.lane !== sorted[index - 1].lane ? title : null;
    row.y = y + (row.title ? LANE_TITLE : 0);
    row.spans.sort((a, b) => a.start - b.start);
    y = row.y + SPAN_ROW;
  });
  return sorted;
}

const distanceFrom = (span, time) => Math.max(span.start - time, time - span.end, 0);

const nearestSpan = (row, time) =>
  row?.spans.reduce((best, span) => (distanceFrom(span, time) < distanceFrom(best, time) ? span : best));

class Timeline {
  constructor(data, group, run) {
    this.canvas = byId("timeline");
    this.group = group;
    this.unit = group.unit;
    this.run = run;
    this.rows = arrangeRows(run, data);
    this.spans = this.rows.flatMap((row) => row.spans);
    this.first = this.spans.reduce((least, span) => Math.min(least, span.start), 0);
    this.last = this.spans.reduce((most, span) => Math.max(most, span.end), 1);
    this.listenToKeys();
    this.listenToPointer();
    byId("logs").hidden = run.logs.length === 0;
    fill(byId("logs"), run.logs.map((log) => log.text).join("\n"));
  }

  // Moves to the selection's spans if it has changed. An instruction's innermost span is also picked.
  follow({ state, selection }) {
    const filters = JSON.stringify([state.own, selection.filters.map((filter) => [filter, state[filter]])]);
    if (filters === this.filters) {
      this.draw();
      return;
    }
    this.filters = filters;
    const isFiltered = selection.filters.length > 0;
    const isOnlyInstruction = selection.filters.join() === "instruction";
    const places = new Set(selection.places);
    // An instruction that only a failed run reached has no place.
    const passes = ({ id, instruction }) =>
      isOnlyInstruction ? `${instruction}` === state.instruction : places.has(this.group.placeOfSite.get(id));
    for (const span of this.spans) {
      span.isFaded = isFiltered && !passes(span.site);
    }
    const lit = isFiltered ? this.spans.filter((span) => !span.isFaded) : [];
    this.litCount = isFiltered ? lit.length : null;
    const innermost = lit.findLast(
      (span) => span.site.kind === "kernel" || span.site.kind === "delegate_overhead",
    );
    this.selected = state.instruction ? (innermost ?? lit.at(-1)) : null;
    this.describe(this.selected);
    const from = lit.reduce((least, span) => Math.min(least, span.start), this.last);
    const to = lit.reduce((most, span) => Math.max(most, span.end), this.first);
    const margin = (to - from) * (state.instruction ? 2 : 0.1);
    this.show(...(to > from ? [from - margin, to + margin] : [this.first, this.last]));
  }

  // Makes the picked span's place the page's selection.
  choose() {
    const place = this.group.placeOfSite.get(this.selected?.site.id);
    if (place && place.instruction !== null) {
      go({
        ...NO_FILTERS,
        module: place.module?.path,
        line: place.lines[0]?.key,
        op: place.op,
        instruction: place.instruction,
        file: null,
      });
    }
  }

  listenToKeys() {
    const centre = () =>
      this.selected ? this.selected.start / 2 + this.selected.end / 2 : this.from / 2 + this.to / 2;
    const zoomIn = () => this.zoomAround(centre(), 0.5);
    const zoomOut = () => this.zoomAround(centre(), 2);
    const reset = () => this.show(this.first, this.last);
    byId("zoom-in").onclick = zoomIn;
    byId("zoom-out").onclick = zoomOut;
    byId("zoom-reset").onclick = reset;
    byId("choose-span").onclick = () => this.choose();
    this.canvas.onkeydown = onKeys({
      ArrowLeft: () => this.step(-1, 0),
      ArrowRight: () => this.step(1, 0),
      ArrowUp: () => this.step(0, -1),
      ArrowDown: () => this.step(0, 1),
      Enter: () => this.zoomTo(this.selected),
      Escape: reset,
      s: () => this.choose(),
      "+": zoomIn,
      "=": zoomIn,
      "-": zoomOut,
    });
  }

  listenToPointer() {
    const { canvas } = this;
    let grabbed = null;
    canvas.onpointerdown = (event) => {
      grabbed = this.timeAt(event.offsetX);
      canvas.setPointerCapture(event.pointerId);
      this.select(this.spanAt(event));
    };
    canvas.onlostpointercapture = () => {
      grabbed = null;
    };
    canvas.onpointermove = (event) => {
      if (grabbed === null) {
        this.describe(this.spanAt(event) ?? this.selected);
      } else {
        const shift = grabbed - this.timeAt(event.offsetX);
        this.show(this.from + shift, this.to + shift);
      }
    };
    canvas.onpointerleave = () => this.describe(this.selected);
    canvas.ondblclick = (event) => this.zoomTo(this.spanAt(event));
    canvas.onwheel = (event) => {
      if (event.ctrlKey || event.metaKey) {
        event.preventDefault();
        this.zoomAround(this.timeAt(event.offsetX), Math.exp(event.deltaY / 200));
      }
    };
  }

  timeAt(x) {
    return this.from + (x / this.canvas.clientWidth) * (this.to - this.from);
  }

  spanAt({ offsetX, offsetY }) {
    const row = this.rows.find((each) => each.y <= offsetY && offsetY < each.y + SPAN_ROW);
    const time = this.timeAt(offsetX);
    const span = nearestSpan(row, time);
    return span && distanceFrom(span, time) <= this.timeAt(4) - this.from ? span : null;
  }

  step(along, down) {
    const { selected, rows } = this;
    if (!selected) {
      this.select(rows[0]?.spans[0]);
    } else if (down) {
      this.select(nearestSpan(rows[rows.indexOf(selected.row) + down], selected.start + 0.5) ?? selected);
    } else {
      this.select(selected.row.spans[selected.row.spans.indexOf(selected) + along] ?? selected);
    }
  }

  select(span) {
    this.selected = span;
    this.describe(span);
    const isOutside = span && (span.end < this.from || span.start > this.to);
    const shift = isOutside ? span.start - this.from / 2 - this.to / 2 : 0;
    this.show(this.from + shift, this.to + shift);
  }

  describe(span) {
    byId("choose-span").disabled = !this.group.placeOfSite.has(this.selected?.site.id);
    if (!span) {
      const { run, state, total, merged } = this.run;
      const note =
        merged > 0 &&
        `${counted(merged, "short event")} merged or left out; export --run ${run} has more, and --to chrome all`;
      showDetail(
        byId("timeline-detail"),
        `Run ${run}`,
        amount(total, this.unit),
        state !== "complete" && state,
        this.litCount !== null && `${counted(this.litCount, "span")} in the selection`,
        note,
      );
      return;
    }
    const { site } = span;
    const unit = site.unit ?? span.row.lane?.unit;
    showDetail(
      byId("timeline-detail"),
      site.name,
      unit && amount(span.amount, unit) + (site.isEstimated ? " (estimated)" : ""),
      span.isOpen && "never ended",
      Number.isInteger(site.instruction) && `instruction ${site.instruction}`,
      site.module,
      site.source,
      site.shapes,
      site.detail,
    );
  }

  zoomTo(span) {
    if (span && span.end > span.start) {
      const margin = (span.end - span.start) / 20;
      this.show(span.start - margin, span.end + margin);
    }
  }

  zoomAround(time, factor) {
    this.show(time - (time - this.from) * factor, time + (this.to - time) * factor);
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, 10), this.last - this.first);
    this.from = Math.max(this.first, Math.min(from, this.last - length));
    this.to = this.from + length;
    this.draw();
  }

  draw() {
    const { canvas } = this;
    const width = canvas.clientWidth;
    const height = (this.rows.at(-1)?.y ?? 0) + SPAN_ROW;
    canvas.style.height = `${height}px`;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const style = getComputedStyle(canvas);
    const colors = new Map();
    const view = {
      context: canvas.getContext("2d"),
      width,
      height,
      x: (time) => ((time - this.from) / (this.to - this.from)) * width,
      color: (name) => colors.get(name) ?? colors.set(name, style.getPropertyValue(`--${name}`)).get(name),
    };
    view.context.scale(devicePixelRatio, devicePixelRatio);
    view.context.font = `11.5px ${style.fontFamily}`;
    this.drawAxis(view);
    for (const row of this.rows) {
      this.drawRow(view, row);
    }
    if (this.selected) {
      const [left, length] = extentOf(view, this.selected);
      view.context.strokeStyle = view.color("ink");
      view.context.lineWidth = 1.5;
      view.context.strokeRect(left, this.selected.row.y, length, SPAN_ROW - 1);
    }
  }

  drawAxis({ context, width, height, x, color }) {
    const { step, values } = axisTicks(this.from, this.to, width / 110);
    for (const value of values) {
      context.fillStyle = color("rule");
      context.fillRect(Math.round(x(value)), 0, 1, height);
      context.fillStyle = color("faint");
      const label = value ? amount(value, this.unit, step) : "0";
      if (x(value) + 4 + context.measureText(label).width <= width) {
        context.fillText(label, x(value) + 4, 12);
      }
    }
  }

  drawRow(view, row) {
    const { context, color } = view;
    if (row.title) {
      const foreign = row.lane && row.lane.unit !== this.unit;
      context.fillStyle = color("faint");
      context.fillText(
        row.title + (foreign ? `, in ${row.lane.unit}: not to the axis's scale` : ""),
        4,
        row.y - 5,
      );
    }
    for (const span of row.spans.filter((each) => each.end >= this.from && each.start <= this.to)) {
      const [left, length] = extentOf(view, span);
      context.globalAlpha = span.isFaded ? 0.25 : 1;
      context.fillStyle = color(span.isOpen ? "hot" : span.site.kind);
      context.fillRect(
        left,
        row.y,
        length > 3 ? length - 1 : Math.max(length, this.litCount && !span.isFaded ? 1.5 : 0),
        SPAN_ROW - 1,
      );
      if (length > 30) {
        context.fillStyle = color("ink");
        context.fillText(fitText(context, spanCaption(span.site), length - 9), left + 4, row.y + 14);
      }
    }
    context.globalAlpha = 1;
  }
}

// Left edge and width in pixels, cut to the canvas so that a name stays in sight.
function extentOf({ x, width }, span) {
  const left = Math.min(Math.max(x(span.start), 0), span.isMark ? width - 5 : width);
  return [left, Math.max(Math.min(x(span.end), width) - left, span.isMark ? 5 : 0.4)];
}

// A delegate's events have long names that are all alike, so the end of the module's path comes first.
function spanCaption({ kind, module, name }) {
  return kind === "delegated" && module ? `${pathEnd(module, 2)} · ${name}` : name;
}

function fitText(context, text, room) {
  const { width } = context.measureText(text);
  return width <= room
    ? text
    : `${text.slice(0, Math.max(0, Math.floor((text.length * room) / width) - 2))}…`;
}

function chooseRun({ timelines }, asked) {
  return (
    timelines.find(({ run }) => `${run}` === asked) ??
    timelines.findLast(({ state }) => state === "failed" || state === "unfinished") ??
    timelines.find(({ rank }) => rank === "median") ??
    timelines[0]
  );
}

let shownTimeline = null;

export function showRuns(view) {
  const { data, group, state } = view;
  const run = chooseRun(group, state.run);
  if (!run) {
    return false;
  }
  const choice = ({ run: number, total, state: outcome, rank }) => {
    const note = outcome === "complete" ? rank : outcome;
    return [number, `Run ${number}: ${amount(total, group.unit)}${note ? `, ${note}` : ""}`];
  };
  fillChoices(byId("run"), group.timelines.map(choice), run.run);
  byId("across").hidden = group.latency.length < 2;
  if (group.latency.length > 1) {
    showLatency(group, run.run);
  }
  if (shownTimeline?.run !== run) {
    shownTimeline = new Timeline(data, group, run);
  }
  shownTimeline.follow(view);
  return true;
}
