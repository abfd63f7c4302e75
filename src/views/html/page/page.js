// Reads the data, and keeps the sections on the chosen method, run and theme.
import { byId, fill, html } from "./dom.js";
import { showFlame } from "./flame.js";
import { amount } from "./format.js";
import { showLatency } from "./latency.js";
import { showMemory } from "./memory.js";
import { showAlerts, showSummary } from "./summary.js";
import { showTable } from "./table.js";
import { showTimeline } from "./timeline.js";

const page = { data: JSON.parse(byId("data").textContent), group: null, run: null, timeline: null };

function reveal(id, isShown) {
  byId(id).hidden = !isShown;
  return isShown;
}

// These are drawn to the width of the page and, for the canvas, in the colours of the theme.
function redraw() {
  if (page.run) {
    showLatency(page.group, page.run.run, chooseRun);
    page.timeline.draw();
  }
  if (!byId("memory").hidden) {
    showMemory(page.data.memory, page.group?.method);
  }
}

function chooseRun(number) {
  page.run = page.group.timelines.find((each) => each.run === number);
  byId("run").value = number;
  page.timeline = showTimeline(page.data, page.group.unit, page.run);
  showLatency(page.group, number, chooseRun);
}

function listRuns(group) {
  const option = ({ run, total, state, rank }) => {
    const note = state === "complete" ? rank : state;
    return html(
      "option",
      { value: run },
      `Run ${run}: ${amount(total, group.unit)}${note ? `, ${note}` : ""}`,
    );
  };
  reveal("across", group.latency.length > 1);
  fill(byId("run"), group.timelines.map(option));
  const failed = group.timelines.findLast(({ state }) => state === "failed" || state === "unfinished");
  chooseRun((failed ?? group.timelines.find(({ rank }) => rank === "median") ?? group.timelines[0]).run);
}

function chooseGroup(index) {
  const { groups, memory } = page.data;
  const group = groups[index];
  Object.assign(page, { group, run: null });
  byId("group").value = index;
  if (reveal("summary", group)) {
    const isItsLoad = (other) => other !== group && other.phase === "load" && other.method === group.method;
    showSummary(group, groups.find(isItsLoad));
  }
  if (
    reveal(
      "modules",
      group?.tree.some((branch) => branch.class && branch.total > 0),
    )
  ) {
    showFlame(group);
  }
  if (reveal("runs", group?.timelines.length > 0)) {
    listRuns(group);
  }
  if (reveal("operators", group?.tables.op.rows.length > 0)) {
    showTable(group);
  }
  if (reveal("memory", memory.plans.length + memory.allocators.length > 0)) {
    showMemory(memory, group?.method);
  }
  const sections = [...document.querySelectorAll("section:not([hidden])")];
  fill(
    byId("sections"),
    sections.map((section) => html("a", { href: `#${section.id}` }, section.dataset.title)),
  );
}

function findRun(number) {
  const index = page.data.groups.findIndex((group) => group.timelines.some(({ run }) => run === number));
  const show = () => {
    chooseGroup(index);
    chooseRun(number);
    byId("timeline").focus();
  };
  return index < 0 ? null : show;
}

function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").setAttribute("aria-pressed", isDark);
  redraw();
}

function listen() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches);
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  byId("theme").onclick = () => setTheme(document.documentElement.dataset.theme !== "dark");
  byId("group").onchange = () => chooseGroup(Number(byId("group").value));
  byId("run").onchange = () => chooseRun(Number(byId("run").value));
  addEventListener("resize", redraw);
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    }
  });
}

function start({ subject, files, version, groups, timelines }) {
  groups.forEach((group, index) => {
    group.timelines = timelines.filter((timeline) => timeline.group === index);
  });
  document.title = `${subject} · etscope`;
  fill(byId("subject"), subject);
  fill(byId("files"), `Made by etscope ${version} from ${files.join(", ")}.`);
  const title = (group) => group.title.replace(/^load/, "Load");
  fill(
    byId("group"),
    groups.map((group, index) => html("option", { value: index }, title(group, index))),
  );
  reveal("group", groups.length > 0);
  listen();
  showAlerts(page.data, findRun);
  chooseGroup(0);
}

start(page.data);
