// What went wrong, and the headline figures.
import { byId, fill, html, swatch } from "./dom.js";
import { amount, andMore, counted, KIND_TITLES, percent, sourceLine } from "./format.js";

function problemAlert(problem, showRun) {
  const lines = problem.logs ?? [];
  return html(
    "div",
    { class: "alert error", role: "alert" },
    html("h2", {}, problem.sentence),
    problem.modules &&
      html(
        "p",
        {},
        problem.module_count > 1 ? "One of the modules " : "Module ",
        html("strong", {}, problem.modules.join(", ")),
        andMore(problem.modules, problem.module_count),
      ),
    problem.source?.map(sourceLine),
    problem.source && andMore(problem.source, problem.source_count),
    problem.meaning && html("p", { class: "faint" }, problem.meaning),
    lines.length > 0 && html("pre", { class: "logs" }, lines.join("\n")),
    showRun && html("button", { type: "button", onclick: showRun }, `Show run ${problem.run}`),
  );
}

// `findRun` gives a function that shows a run's timeline, if the page holds it.
export function showAlerts(data, findRun) {
  const others = data.incident_count - data.incidents.length;
  fill(
    byId("alerts"),
    [...data.incidents, data.first_nan].filter(Boolean).map((each) => problemAlert(each, findRun(each.run))),
    others > 0 && html("p", { class: "alert error" }, `${counted(others, "more run")} went wrong.`),
    data.warnings.length > 0 &&
      html(
        "details",
        { class: "alert", open: data.warnings.length <= 3 },
        html("summary", {}, counted(data.warnings.length, "warning")),
        data.warnings.map((warning) => html("p", {}, warning)),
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
    figure("Typical", amount(total.typical, unit), "with stalls left out"),
    figure("Median", amount(total.p50, unit), assumed),
    figure("p90", amount(total.p90, unit)),
    figure("Fastest", amount(total.min, unit)),
    figure("Mean", amount(total.mean, unit), `± ${amount(total.stddev, unit)}`),
  ];
}

export function showSummary(group, load) {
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
  fill(
    byId("findings"),
    group.findings.map((finding) => html("li", {}, finding)),
  );
}
