// Draws every section from the data and the state in the URL, and again whenever that changes.
import { showChanges } from "./changes.js";
import { readData } from "./data.js";
import { byId, fill, fillChoices, html } from "./dom.js";
import { showFlame } from "./flame.js";
import { capitalised, fileName, timeOf } from "./format.js";
import { showLanguage } from "./language.js";
import { showMemory } from "./memory.js";
import { showRoofline } from "./roofline.js";
import { select, showSelection } from "./selection.js";
import { showSource } from "./source.js";
import { go, link, readState } from "./state.js";
import { showAlerts, showSummary } from "./summary.js";
import { showTable } from "./table.js";
import { showRuns } from "./timeline.js";
import { showWeights } from "./weights.js";

const pageData = readData(byId("data").textContent);
const PHONE_WIDTH = 700;
const FOLD_ABOVE = 60; // Modules.

// `show` says whether the section has anything to show. One that is `whole` is of the whole run, whatever is
// selected, so it is drawn again only for another kind of run or another width.
const SECTIONS = [
  { id: "summary", show: showSummary, whole: true },
  { id: "changes", show: showChanges },
  { id: "modules", show: showFlame },
  { id: "source", show: showSource },
  { id: "operators", show: showTable },
  { id: "language", show: showLanguage, whole: true },
  { id: "roofline", show: showRoofline },
  { id: "runs", show: showRuns },
  { id: "weights", show: showWeights },
  { id: "memory", show: showMemory, whole: true, needsNoRuns: true },
];

// Where an accelerator does most of the work, the host's time shows only the wait for it.
function chooseMeasure(group, asked) {
  const waiting = timeOf(
    group.places.filter((place) => place.measure === "time" && place.kind === "delegate_overhead"),
  );
  const [time, ...others] = group.measures.values();
  const accelerated = waiting > time.total / 2 ? others.find((other) => other.total > 0) : null;
  return group.measures.get(asked) ?? accelerated ?? time;
}

// Unless the URL names a group, it is the one with the first problem, or else a language model's decode stage,
// where its time goes, or else the first.
function chooseGroup({ groups, timelines, problems }, asked) {
  const failed = timelines.find(({ run }) => run === problems[0]?.run);
  const decode = groups[0]?.stage && groups.find((group) => group.stage === "decode");
  return (/^\d+$/.test(asked) && groups[asked]) || groups[failed?.group] || decode || groups[0];
}

function makeView(data) {
  const state = readState();
  const group = chooseGroup(data, state.group);
  const view = { data, state, group, isNarrow: innerWidth <= PHONE_WIDTH };
  if (!group) {
    return view;
  }
  const measure = chooseMeasure(group, state.measure);
  const canFold = new Set([...group.modules].map((module) => module.foldedPath)).size < group.modules.size;
  const folds = canFold && (state.fold ? state.fold === "1" : group.modules.size > FOLD_ABOVE);
  return { ...view, measure, canFold, folds, selection: select(state, group, measure) };
}

function showControls(view) {
  const { data, group, measure } = view;
  byId("selection").hidden = !group;
  byId("group").hidden = !group;
  byId("measure").hidden = !(group?.measures.size > 1);
  if (group) {
    fillChoices(
      byId("group"),
      data.groups.map((each) => [each.index, each.title.replace(/^load/, "Load")]),
      group.index,
    );
    fillChoices(
      byId("measure"),
      [...group.measures.keys()].map((key) => [key, capitalised(key)]),
      measure.key,
    );
    showSelection(view);
  }
}

let drawnFor = null;

function drawSections(view) {
  const setting = `${view.group?.index} ${view.measure?.key} ${innerWidth}`;
  for (const { id, show, whole, needsNoRuns } of SECTIONS) {
    if (!whole || setting !== drawnFor) {
      // A section must be laid out for its charts to know their width.
      byId(id).hidden = false;
      byId(id).hidden = !((view.group || needsNoRuns) && show(view));
    }
  }
  if (setting !== drawnFor) {
    const shown = SECTIONS.filter(({ id }) => !byId(id).hidden);
    fill(
      byId("sections"),
      shown.map(({ id }) => link({ at: id }, {}, byId(id).dataset.title)),
    );
  }
  drawnFor = setting;
}

// Drawing replaces elements and changes heights. This keeps the reader's focus, and their place on the screen.
function draw() {
  const focused = document.activeElement;
  const section = focused?.closest("section");
  const top = section?.getBoundingClientRect().top;
  const view = makeView(pageData);
  showControls(view);
  drawSections(view);
  if (section && !section.hidden) {
    scrollBy(0, section.getBoundingClientRect().top - top);
  }
  if (focused && !focused.isConnected) {
    const keyed = [...document.querySelectorAll("[data-key]")];
    const replacement = keyed.find((node) => node.dataset.key === focused.dataset.key);
    (replacement ?? section ?? byId("selection")).focus({ preventScroll: true });
  }
  document.documentElement.style.scrollPaddingTop = `${byId(view.isNarrow ? "selection" : "top").offsetHeight + 8}px`;
}

function drawAndScroll() {
  draw();
  const section = SECTIONS.some(({ id }) => id === readState().at) && byId(readState().at);
  if (section && !section.hidden) {
    section.scrollIntoView();
    section.focus({ preventScroll: true });
  }
}

function listenToControls() {
  const choices = {
    grouping: "by",
    "change-grouping": "changes",
    widths: "widths",
    measure: "measure",
    run: "run",
  };
  for (const [id, key] of Object.entries(choices)) {
    byId(id).onchange = () => go({ [key]: byId(id).value });
  }
  byId("group").onchange = () => go({ group: byId("group").value, run: null });
  byId("fold").onchange = () => go({ fold: byId("fold").checked ? 1 : 0 });
  // A search is one step for Back, however many keys it took.
  byId("search").oninput = () =>
    go({ q: byId("search").value }, { replaces: Boolean(readState().q && byId("search").value) });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").setAttribute("aria-pressed", isDark);
}

function listenToBrowser() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const redrawIn = (isDark) => {
    setTheme(isDark);
    draw();
  };
  setTheme(prefersDark.matches);
  prefersDark.onchange = () => redrawIn(prefersDark.matches);
  byId("theme").onclick = () => redrawIn(document.documentElement.dataset.theme !== "dark");
  addEventListener("statechange", drawAndScroll);
  addEventListener("popstate", draw);
  // A phone changes its height as it scrolls, which is no reason to draw.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) {
      width = innerWidth;
      draw();
    }
  });
}

function start({ files, baseline_files: baselineFiles, source_files: sourceFiles, version }) {
  document.title = `${files[0]} · etscope`;
  fill(
    byId("subject"),
    files[0],
    baselineFiles && html("span", { class: "faint" }, ` against ${baselineFiles.at(-1)}`),
  );
  fill(
    byId("files"),
    `Made by etscope ${version} from ${files.join(", ")}`,
    baselineFiles && `, against ${baselineFiles.join(", ")}`,
    sourceFiles.length > 0 &&
      `. It holds the whole of ${sourceFiles.map(({ path }) => fileName(path)).join(", ")}`,
    ".",
  );
  listenToControls();
  listenToBrowser();
  showAlerts(pageData);
  drawAndScroll();
}

start(pageData);
