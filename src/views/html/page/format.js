// Sums, and numbers and labels as people read them.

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

// An exact half, such as 11.25, goes to the even digit, as it does in the terminal.
function fixed(value, decimals) {
  // A double is exactly half way between two decimals only if it is an odd multiple of 2 ** -(decimals + 1).
  const isHalf = Math.abs((value * 2 ** (decimals + 1)) % 2) === 1;
  const power = 10 ** decimals;
  return (isHalf ? (2 * Math.round((value * power) / 2)) / power : value).toFixed(decimals);
}

// With `resolution`, there are as many decimals as it takes to tell apart amounts that far from each other.
export function amount(value, unit, resolution) {
  const { step, scales } = UNITS[unit];
  let scale = 0;
  while (scale + 1 < scales.length && Math.abs(value) / step ** scale >= step - 0.5) {
    scale++;
  }
  const scaled = value / step ** scale;
  let decimals =
    scale === 0 && Number.isInteger(scaled) ? 0 : (Math.abs(scaled) < 99.95) + (Math.abs(scaled) < 9.995);
  if (resolution) {
    decimals = value === 0 ? 0 : Math.max(0, Math.ceil(-Math.log10(resolution / step ** scale) - 1e-9));
  }
  return fixed(scaled, decimals) + scales[scale];
}

export const percent = (share) => `${fixed(100 * share, 1)}%`;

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

// The last `parts` names of a module's path.
export const pathEnd = (path, parts) => path.split(".").slice(-parts).join(".");

export const fileName = (path) => path.split(/[\\/]/).pop();

export const foldNumbers = (path) => path.replace(/(^|\.)\d+(?=\.|$)/g, "$1*");

export const signedPercent = (share) => `${share < 0 ? "" : "+"}${percent(share)}`;

export const signedAmount = (value, unit) => `${value < 0 ? "" : "+"}${amount(value, unit)}`;

export const bytes = (size) => amount(size, "bytes");

// The analyser's sentences are written for terminals, which may have no µ.
export const sentence = (text) => text?.replace(/(\d) us\b/g, "$1 µs");

export const capitalised = (text) => text.replace(/^./, (first) => first.toUpperCase());

export const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

export const timeOf = (places) => sum(places, (place) => place.typical);

export const distinct = (items) => [...new Set(items)].filter(Boolean);

// Like Map.groupBy, which Safari has had only since 17.4.
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) {
      groups.set(key, []);
    }
    groups.get(key).push(item);
  }
  return groups;
}
