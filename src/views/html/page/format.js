// Numbers and labels as people read them. Amounts look as they do in the terminal.
import { html } from "./dom.js";

const UNITS = {
  ns: { step: 1000, scales: [" ns", " µs", " ms", " s"] },
  cycles: { step: 1000, scales: [" cycles", " kcycles", " Mcycles", " Gcycles"] },
  ticks: { step: 1000, scales: [" ticks", " kticks", " Mticks", " Gticks"] },
  bytes: { step: 1024, scales: [" B", " KiB", " MiB", " GiB"] },
  count: { step: 1000, scales: ["", "k", "M", "G"] },
};

export const KIND_TITLES = {
  delegated: "Inside delegates",
  delegate_overhead: "Rest of delegate calls",
  kernel: "Kernels",
  framework: "Framework",
  counter: "Counter",
};

// With `resolution`, there are as many decimals as it takes to tell apart amounts that far from each other.
export function amount(value, unit, resolution) {
  const { step, scales } = UNITS[unit];
  let scale = 0;
  while (scale + 1 < scales.length && Math.abs(value) / step ** scale >= step - 0.5) {
    scale++;
  }
  const scaled = value / step ** scale;
  let decimals = scale === 0 && Number.isInteger(scaled) ? 0 : (scaled < 99.95) + (scaled < 9.995);
  if (resolution) {
    decimals = value === 0 ? 0 : Math.max(0, Math.ceil(-Math.log10(resolution / step ** scale) - 1e-9));
  }
  return scaled.toFixed(decimals) + scales[scale];
}

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Round values from `low` to `high`, no more than `most` steps apart. The step is 1 or more.
export function axisTicks(low, high, most) {
  const rough = Math.max((high - low) / Math.max(most, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  const length = Math.max(0, Math.floor(high / step) - first + 1);
  return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
}

export const withOthers = (first, count) => (count > 1 ? `${first} +${count - 1}` : first);

// The last `parts` of a module's path, which tell most.
export const pathEnd = (path, parts) => path.split(".").slice(-parts).join(".");

export const andMore = (shown, count) => (count > shown.length ? ` and ${count - shown.length} more` : "");

export const sourceName = (source) => `${source.file.split(/[\\/]/).pop()}:${source.line}`;

export const sourceLine = (source) =>
  html("div", {}, `${source.file}:${source.line}  `, html("code", { class: "faint" }, source.text));
