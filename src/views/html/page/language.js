// A language model's stages side by side, and what a step of decoding costs as the position grows.
import { amountTicks, chart, chartArea, linearScale } from "./chart.js";
import { byId, fill, html, isGiven, plainTable, svg } from "./dom.js";
import { amount, axisTicks, sentence } from "./format.js";
import { link } from "./state.js";

function stageCells(stage, { group, isNarrow }) {
  const given = (value, show) => isGiven(value) && show(value);
  return [
    !isNarrow && stage.runs.toLocaleString("en"),
    !isNarrow && stage.tokens > 0 && amount(stage.tokens, "count"),
    amount(stage.total.typical, stage.unit),
    given(stage.tokens_per_second, (rate) => rate.toFixed(rate < 1000 ? 1 : 0)),
    given(stage.first_token_time, (time) => amount(time, stage.unit)),
    link(
      { group: stage.index, run: null },
      { "aria-current": stage === group && "true", "data-key": `stage ${stage.index}` },
      stage.title,
    ),
  ];
}

function positionChart({ by_position: points, unit, total, stage_inferred: isInferred }) {
  const area = chartArea(byId("positions"), 150);
  const [first, last] = [points[0].position, points.at(-1).position];
  const top = 1.05 * Math.min(Math.max(...points.map((point) => point.max), 1), 2 * total.p90 || 1);
  const x = linearScale(first, last, area.left, area.right);
  const y = (value) => linearScale(0, top, area.floor, area.top)(Math.min(value, top));
  const path = (some, value) => some.map((point) => `${x(point.position)} ${y(point[value])}`).join("L");
  const word = isInferred ? "step" : "position";
  const { values } = axisTicks(first, last, (area.right - area.left) / 90);
  return chart(
    area,
    { "aria-label": `The time of a step against its ${word}` },
    values.map((value, index) => [x(value), index === 0 ? `${word} ${value}` : `${value}`]),
    amountTicks(top, unit, y),
    svg("path", {
      d: `M${path(points, "max")}L${path(points.toReversed(), "min")}Z`,
      fill: "var(--accent)",
      opacity: 0.15,
    }),
    svg("path", {
      class: "median",
      d: `M${path(points, "p50")}`,
      fill: "none",
      stroke: "var(--accent)",
      "stroke-width": 1.5,
    }),
  );
}

export function showLanguage(view) {
  const stages = view.data.groups.filter((group) => group.stage && group.runs > 0);
  if (!view.group.stage || stages.length === 0) {
    return false;
  }
  const cells = stages.map((stage) => stageCells(stage, view));
  fill(
    byId("stages"),
    plainTable(["Runs", "Tokens", "Typical", "Tokens/s", "First token", "Stage"], 5, cells),
  );
  const decode = [view.group, ...stages].find((stage) => stage.by_position.length > 1);
  const growth = decode?.findings.find((finding) => finding.includes(" grows "));
  fill(
    byId("positions"),
    decode && [
      html("h3", {}, `A step of ${decode.title}`),
      positionChart(decode),
      html(
        "p",
        { class: "detail faint" },
        "The line is the median at each position, stalls included. ",
        sentence(growth),
      ),
    ],
  );
  return true;
}
