// The model's source, with the selection's time beside each line.
import { byId, fill, html, someOf } from "./dom.js";
import { amount, counted, distinct, groupBy, percent, timeOf } from "./format.js";
import { shareBar, showFacts } from "./rows.js";
import { selectionTest } from "./selection.js";
import { link } from "./state.js";

const LINES_AROUND = 2;
const SHORTEST_GAP = 4;

// For each line, the places that come from it `alone`, those `fused` from it and other lines, and those in the
// functions that it `called`. The first two are its `own`.
function tallyLines(places) {
  const tallies = new Map();
  const add = (line, how, place) => {
    if (!tallies.has(line.key)) {
      tallies.set(line.key, { line, alone: [], fused: [], called: [] });
    }
    const list = tallies.get(line.key)[how];
    if (list.at(-1) !== place) {
      list.push(place);
    }
  };
  for (const place of places) {
    for (const stack of place.stacks) {
      stack.forEach((line, depth) => {
        add(line, depth > 0 ? "called" : place.stacks.length > 1 ? "fused" : "alone", place);
      });
    }
  }
  return [...tallies.values()].map((tally) => ({ ...tally, own: [...tally.alone, ...tally.fused] }));
}

function listFiles(tallies) {
  const files = [...groupBy(tallies, (tally) => tally.line.file)].map(([file, lines]) => ({
    file,
    lines,
    time: timeOf(distinct(lines.flatMap((tally) => tally.own))),
  }));
  return files.sort((a, b) => b.time - a.time);
}

const plainLine = (number, text) =>
  html(
    "div",
    { class: "line" },
    html("span"),
    html("span", { class: "lineno" }, number),
    html("code", {}, text),
  );

function timedLine(view, { line, own, fused, called }, text) {
  const { unit, total } = view.measure;
  const filter = own.length > 0 ? "line" : "caller";
  const isOpen = [view.state.line, view.state.caller].includes(line.key);
  const places = isOpen && view.state.caller ? called : own.length > 0 ? own : called;
  const time = timeOf(places);
  const changes = { line: null, caller: null, file: line.file.name, ...(!isOpen && { [filter]: line.key }) };
  const notes = [
    places === called && "in its calls",
    places === own && fused.length > 0 && `${amount(timeOf(fused), unit)} fused with other lines`,
  ];
  const note = notes.find(Boolean);
  const figures = `${amount(time, unit)} ${percent(time / total).padStart(6, "\u2007")}`;
  return [
    link(
      changes,
      { class: "line", "data-key": `line ${line.key}`, "aria-expanded": `${isOpen}` },
      places === own ? shareBar(own, time / total, figures) : html("div", { class: "bar faint" }, figures),
      html("span", { class: "lineno" }, line.number),
      html("code", {}, text, note && html("small", {}, note)),
    ),
    isOpen && places.length > 0 && showFacts(view, places, places === own ? line.key : null),
  ];
}

// The lines from `first` to `last` are far from any time, so they are behind a button.
function gap(text, first, last) {
  const lines = () => text.slice(first - 1, last).map((line, index) => plainLine(first + index, line));
  const onclick = ({ currentTarget: button }) => {
    button.replaceWith(...lines());
    byId("code").focus({ preventScroll: true });
  };
  const count = last - first + 1;
  return count < SHORTEST_GAP
    ? lines()
    : [html("button", { type: "button", class: "gap", onclick }, `⋯ ${counted(count, "line")}`)];
}

function wholeFile(view, text, tallies) {
  const timed = new Map(tallies.map((tally) => [tally.line.number, tally]));
  const isNear = (number) => tallies.some(({ line }) => Math.abs(line.number - number) <= LINES_AROUND);
  const nodes = [];
  let gapStart = 1;
  for (let number = 1; number <= text.length; number++) {
    if (isNear(number)) {
      const line = text[number - 1];
      nodes.push(
        ...gap(text, gapStart, number - 1),
        timed.has(number) ? timedLine(view, timed.get(number), line) : plainLine(number, line),
      );
      gapStart = number + 1;
    }
  }
  return [...nodes, ...gap(text, gapStart, text.length)];
}

function quotedLines(view, tallies) {
  const sorted = tallies.toSorted((a, b) => a.line.number - b.line.number);
  return sorted.flatMap((tally, index) => [
    tally.line.function !== sorted[index - 1]?.line.function &&
      html("div", { class: "gap" }, `in ${tally.line.function}`),
    timedLine(view, tally, tally.line.text),
  ]);
}

// Brings the chosen line into view, or the slowest when the file is new.
function scrollCode(file, lines) {
  const code = byId("code");
  const slowest = lines.reduce((best, tally) => (timeOf(tally.own) > timeOf(best.own) ? tally : best));
  const isSlowest = (node) => node.dataset.key === `line ${slowest.line.key}`;
  const target =
    code.querySelector("[aria-expanded=true]") ?? (code.file !== file && [...code.children].find(isSlowest));
  const offset = target && target.offsetTop - code.scrollTop;
  if (target && (offset < 0 || offset > code.clientHeight - 200)) {
    code.scrollTop = target.offsetTop - 90;
  }
  code.file = file;
}

export function showSource(view) {
  const { state, group, measure } = view;
  if (!group.places.some((place) => place.lines.length > 0)) {
    return false;
  }
  // The chosen line's neighbours keep their times, so that the reader can go on to them.
  const passes = selectionTest({ ...state, line: null, caller: null }, group);
  const files = listFiles(
    tallyLines(group.places.filter((place) => place.measure === measure.key && passes(place))),
  );
  const chosen =
    files.find(({ file }) => file.name === state.file) ??
    files.find(({ lines }) => lines.some(({ line }) => line.key === (state.line ?? state.caller))) ??
    files[0];
  const tab = (each) =>
    link(
      { file: each.file.name },
      { class: "chip", "data-key": `file ${each.file.name}`, "aria-current": each === chosen && "true" },
      each.file.name,
      each.time > 0 && html("span", { class: "faint" }, ` ${percent(each.time / measure.total)}`),
    );
  // Files that only call others come last, and are behind a button.
  const timed = files.findLastIndex((each) => each.time > 0 || each === chosen) + 1;
  fill(byId("source-files"), someOf(files, timed, tab));
  byId("code").hidden = !chosen;
  if (!chosen) {
    fill(byId("source-detail"), "No source line has time in this selection.");
    return true;
  }
  const { file, lines } = chosen;
  fill(byId("code"), file.text ? wholeFile(view, file.text, lines) : quotedLines(view, lines));
  fill(
    byId("source-detail"),
    file.path,
    !file.text &&
      ". These are the lines that the ETRecord quotes. For the whole file, give etscope export its folder with --source.",
  );
  scrollCode(file, lines);
  return true;
}
