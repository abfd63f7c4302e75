// What went wrong, and the answer first: the headline figures, the slowest lines and what to change.
import { byId, fill, html, someOf, swatch } from "./dom.js";
import { amount, capitalised, counted, KIND_TITLES, percent, sentence, withOthers } from "./format.js";
import { gatherRows, lineLink, shareBar } from "./rows.js";
import { link, NO_FILTERS } from "./state.js";

const SLOWEST_SHOWN = 7;
const ADVICE_SHOWN = 4;

function problemAlert(problem, data) {
  const { label, run, instruction, logs = [] } = problem;
  const timeline = data.timelines.find((each) => each.run === run);
  const place = { ...NO_FILTERS, group: timeline?.group };
  const showsRun = { ...place, run, instruction, at: "runs" };
  const moduleLink = ({ path }) =>
    html("span", {}, " ", link({ ...place, module: path, at: "modules" }, {}, path));
  return html(
    "div",
    { class: "alert error", role: "alert" },
    html("h2", {}, sentence(problem.sentence)),
    problem.cause && html("p", { class: "prose cause" }, sentence(problem.cause)),
    problem.advice && html("p", { class: "prose" }, sentence(problem.advice)),
    label.modules.length > 0 &&
      html(
        "p",
        {},
        label.modules.length > 1 ? "One of the modules" : "Module",
        someOf(label.modules, 6, moduleLink),
      ),
    label.lines.length > 0 &&
      html(
        "div",
        {},
        someOf(label.lines, 6, (line) => lineLink(line, place)),
      ),
    problem.meaning && html("p", { class: "faint" }, problem.meaning),
    logs.length > 0 && html("pre", { class: "logs" }, logs.join("\n")),
    timeline && html("p", {}, link(showsRun, { class: "button" }, `Show run ${run}`)),
  );
}

export function showAlerts(data) {
  fill(
    byId("alerts"),
    data.problems.map((problem) => problemAlert(problem, data)),
    data.hidden_problems > 0 &&
      html("p", { class: "alert error" }, `${counted(data.hidden_problems, "more run")} went wrong.`),
    data.warnings.length > 0 &&
      html(
        "details",
        { class: "alert", open: data.warnings.length <= 3 },
        html("summary", {}, counted(data.warnings.length, "warning")),
        data.warnings.map((warning) => html("p", {}, sentence(warning))),
      ),
  );
}

function figure(title, value, note) {
  return html(
    "div",
    {},
    html("dt", {}, title),
    html("dd", {}, value, note ? html("small", {}, ` ${note}`) : null),
  );
}

function timeFigures(group) {
  const { total, unit } = group;
  const assumed = group.unit_assumed && "unit assumed";
  if (group.runs < 2) {
    return group.runs === 1 ? [figure("Total", amount(total.p50, unit), assumed)] : [];
  }
  return [
    figure("Typical", amount(total.typical, unit), "without stalls"),
    figure("Median", amount(total.p50, unit), assumed),
    figure("p90", amount(total.p90, unit)),
    figure("Fastest", amount(total.min, unit)),
    figure("Mean", amount(total.mean, unit), `± ${amount(total.stddev, unit)}`),
  ];
}

function showFigures({ data, group }) {
  const load = data.groups.find(
    (other) => other !== group && other.phase === "load" && other.method === group.method,
  );
  const leftOut = Object.entries(group.left_out).filter(([, count]) => count > 0);
  fill(
    byId("figures"),
    timeFigures(group),
    figure(
      "Runs",
      group.runs.toLocaleString("en"),
      leftOut.map(([why, count]) => `+ ${count} ${why}`).join(" "),
    ),
    group.delegate_calls > 0 &&
      group.delegated_share !== null &&
      figure("Delegated", percent(group.delegated_share), `in ${counted(group.delegate_calls, "call")}`),
    load?.runs > 0 && figure("Load", amount(load.total.p50, load.unit)),
  );
  const kinds = Object.keys(KIND_TITLES).filter((kind) => group.shares[kind] > 0);
  fill(
    byId("split"),
    kinds.map((kind) =>
      html("div", { style: { width: percent(group.shares[kind]), background: `var(--${kind})` } }),
    ),
  );
  fill(
    byId("split-legend"),
    kinds.map((kind) => html("li", {}, swatch(kind), `${KIND_TITLES[kind]} ${percent(group.shares[kind])}`)),
  );
}

function showSlowest(view) {
  const places = view.group.places.filter((place) => place.measure === view.measure.key);
  const hasLines = places.some((place) => place.lines.length > 0);
  const rows = gatherRows(view, places, hasLines ? "source" : "op").slice(0, SLOWEST_SHOWN);
  const item = ({ name, first, places: parts, typical, unit, share, selects }) =>
    html(
      "li",
      {},
      shareBar(parts, share ?? 0),
      html("span", { class: "number" }, amount(typical, unit)),
      html(
        "div",
        {},
        link({ ...NO_FILTERS, ...selects, at: selects.line ? "source" : "operators" }, {}, name),
        hasLines && html("code", { class: "faint" }, " ", first.lines[0]?.text),
      ),
    );
  byId("slowest").hidden = rows.length === 0;
  fill(
    byId("slowest"),
    html("h2", {}, hasLines ? "Slowest lines" : "Slowest operators"),
    html("ol", {}, rows.map(item)),
  );
}

// Names the costliest module, as a pattern if the same module in other layers has the advice too.
function adviceModules(modules) {
  const alike = modules.filter((module) => module.foldedPath === modules[0].foldedPath);
  const pattern = alike.length > 1 ? alike[0].foldedPath : alike[0].path;
  return [
    ", in ",
    link({ ...NO_FILTERS, module: pattern, at: "modules" }, {}, pattern),
    alike.length < modules.length && " and others",
  ];
}

function adviceItem(piece, index, group) {
  const { modules, lines } = piece.label;
  const gain = piece.gain > 0 && `may save ${Math.min(100 * piece.gain, 99).toFixed(0)}%`;
  return html(
    "details",
    { open: index === 0 },
    html(
      "summary",
      {},
      html("strong", {}, capitalised(piece.rule.replaceAll("_", " ")).replace(/\bkv\b/, "KV")),
      gain && html("span", { class: "gain" }, gain),
      link(
        {
          ...NO_FILTERS,
          advice: piece.key,
          file: lines[0]?.file.name,
          at: lines.length > 0 ? "source" : "operators",
        },
        {},
        lines.length > 0 ? withOthers(lines[0].key, lines.length) : "its operators",
      ),
    ),
    html("p", {}, `${sentence(piece.cause)} ${sentence(piece.change)}`),
    piece.code && html("pre", { class: "logs" }, piece.code),
    html(
      "p",
      { class: "faint" },
      `${piece.results} It now takes ${amount(piece.time, group.unit)}`,
      modules.length > 0 && adviceModules(modules),
      ".",
    ),
  );
}

// A page with less to show says what would add the rest.
function describeMissing({ data, group }) {
  if (group.has_program && !data.memory.stored) {
    return "Several programs ran, so weights and the memory plan are left out. Export one program's traces for those.";
  }
  const missing = [
    !group.has_program && "the .pte for shapes, FLOPs, the roofline, weights and the memory plan",
    !group.has_etrecord && "the ETRecord for modules and source lines",
  ].filter(Boolean);
  return group.phase === "execute" && missing.length > 0 && `Give etscope export ${missing.join(", and ")}.`;
}

export function showSummary(view) {
  const { group } = view;
  const { count, time } = group.hidden_places;
  showFigures(view);
  showSlowest(view);
  byId("advice").hidden = group.advice.length === 0;
  const pieces = group.advice.map((piece, index) => adviceItem(piece, index, group));
  fill(
    byId("advice"),
    html("h2", {}, "What to change"),
    someOf(pieces, ADVICE_SHOWN, (piece) => piece),
  );
  fill(
    byId("findings"),
    group.findings.map((finding) => html("li", {}, sentence(finding))),
    count > 0 &&
      html(
        "li",
        {},
        `The page has no room for the ${counted(count, "smallest row")}, with ${amount(time, group.unit)}, so its sums lack that.`,
      ),
  );
  fill(byId("missing"), describeMissing(view));
  return true;
}
