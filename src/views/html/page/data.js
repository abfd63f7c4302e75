// Turns the numbered arrays that the analyser wrote into objects that refer to each other.
import { fileName, foldNumbers, groupBy, timeOf } from "./format.js";

// A place is a row of the analyser's table: an instruction or a delegated event. These are the items that
// places.c writes for each, in order. Those in PLACE_NAMES are stored as indices into the data's `names`.
const PLACE_NAMES = [
  "op",
  "name",
  "sourceRow",
  "moduleRow",
  "backendRow",
  "kind",
  "unit",
  "backend",
  "shapes",
  "dtype",
  "detail",
  "attribution",
];
const PLACE_COLUMNS = [
  ...PLACE_NAMES,
  "site",
  "instruction",
  "module",
  "label",
  "flags",
  "calls",
  "typical",
  "p50",
  "min",
  "flopRate",
  "byteRate",
  "growth",
  "bound",
];
const PLACE_FLAGS = { isEstimated: 1, ownsOps: 2, ownsLines: 4, isInOwnUnit: 8, isAside: 16 };

export const ROOT_PATH = "(root)";

// A module's `chain` leads to it from the root, which is left out.
function readModules({ modules, names }) {
  const read = [];
  for (const [parentNumber, nameNumber, classNumber] of modules) {
    const parent = read[parentNumber];
    const name = names[nameNumber];
    const path = parent?.parent ? `${parent.path}.${name}` : name;
    const module = {
      parent,
      name,
      path,
      class: names[classNumber],
      foldedName: foldNumbers(name),
      foldedPath: foldNumbers(path),
    };
    module.chain = parent ? [...parent.chain, module] : [];
    read.push(module);
  }
  return read;
}

// A file is called by the shortest ending of its path that no other file has.
function nameFiles(files) {
  const ending = (file, parts) => file.path.split(/[\\/]/).slice(-parts).join("/");
  for (let parts = 1, left = files; left.length > 0; parts++) {
    for (const file of left) {
      file.name = ending(file, parts);
    }
    const alike = groupBy(left, (file) => file.name);
    left = left.filter((file) => alike.get(file.name).length > 1 && file.name !== ending(file, parts + 1));
  }
}

function readLines({ lines, names, source_files: wholeFiles }) {
  const files = new Map();
  const read = lines.map(([fileNumber, number, functionNumber, textNumber]) => {
    const path = names[fileNumber];
    if (!files.has(path)) {
      files.set(path, { path, text: wholeFiles.find((whole) => whole.path === path)?.lines });
    }
    return { file: files.get(path), number, function: names[functionNumber], text: names[textNumber] };
  });
  nameFiles([...files.values()]);
  for (const line of read) {
    line.key = `${line.file.name}:${line.number}`;
  }
  return read;
}

function readLabels(stored, modules) {
  const lines = readLines(stored);
  const stacks = stored.stacks.map((stack) => stack.map((line) => lines[line]));
  return stored.labels.map(([ops, owners, sources, opCount, moduleCount, lineCount]) => ({
    ops: ops.map((op) => stored.names[op]),
    modules: owners.map((module) => modules[module]),
    stacks: sources.map((stack) => stacks[stack]),
    lines: sources.map((stack) => stacks[stack][0]),
    isCut: Boolean(opCount || moduleCount || lineCount),
  }));
}

function readPlace(values, data) {
  const place = {};
  PLACE_COLUMNS.forEach((column, index) => {
    place[column] =
      index < PLACE_NAMES.length || column === "bound" ? data.names[values[index]] : values[index];
  });
  for (const [flag, bit] of Object.entries(PLACE_FLAGS)) {
    place[flag] = (place.flags & bit) !== 0;
  }
  place.module = data.modules[place.module];
  place.label = data.labels[place.label];
  place.lines = place.ownsLines ? place.label.lines : [];
  place.stacks = place.ownsLines ? place.label.stacks : [];
  // Amounts add up only within one measure: the run's time, or one backend's work in a unit of its own.
  place.measure = place.isAside
    ? null
    : place.isInOwnUnit
      ? `${place.backend ?? "Delegate"} ${place.unit}`
      : "time";
  return place;
}

function findMeasures(group) {
  const measures = new Map([["time", { key: "time", unit: group.unit, total: group.total.typical ?? 0 }]]);
  const apart = group.places.filter((place) => place.isInOwnUnit);
  for (const [key, places] of groupBy(apart, (place) => place.measure)) {
    measures.set(key, { key, unit: places[0].unit, total: timeOf(places) });
  }
  return measures;
}

// An edit moves the lines below it. So a line of the baseline stands for the nearest new one with its text,
// and one that is gone keeps a key of its own.
function alignLines(baseline, places) {
  const identity = (line) => `${fileName(line.file.path)} ${line.function} ${line.text}`;
  const present = groupBy(new Set(places.flatMap((place) => place.stacks.flat())), identity);
  const align = (line) => {
    const distance = (other) => Math.abs(other.number - line.number);
    const twins = present.get(identity(line));
    return (
      twins?.reduce((best, twin) => (distance(twin) < distance(best) ? twin : best)) ?? {
        ...line,
        key: `${line.key} (old)`,
      }
    );
  };
  for (const place of baseline) {
    place.stacks = place.stacks.map((stack) => stack.map(align));
    place.lines = place.stacks.map(([line]) => line);
  }
}

function readGroup(group, index, data) {
  group.index = index;
  group.places = group.places.map((place) => readPlace(place, data));
  group.placeOfSite = new Map(group.places.map((place) => [place.site, place]));
  group.measures = findMeasures(group);
  group.timelines = data.timelines.filter((timeline) => timeline.group === index);
  group.modules = new Set(group.places.flatMap((place) => place.module?.chain ?? []));
  if (group.baseline) {
    group.baseline = group.baseline.places.map((place) => readPlace(place, data));
    alignLines(group.baseline, group.places);
  }
  for (const [rule, pieces] of groupBy(group.advice, (piece) => piece.rule)) {
    pieces.forEach((piece, number) => {
      piece.key = number > 0 ? `${rule} ${number + 1}` : rule;
      piece.label = data.labels[piece.label];
      piece.places = new Set(piece.sites.map((site) => group.placeOfSite.get(site)));
    });
  }
}

const readBuffer = ([role, offset, size, first, last, shape, name]) => ({
  role,
  offset,
  size,
  first,
  last,
  shape,
  name,
});

export function readData(text) {
  const data = JSON.parse(text);
  const { names } = data;
  data.modules = readModules(data);
  data.labels = readLabels(data, data.modules);
  data.groups.forEach((group, index) => {
    readGroup(group, index, data);
  });
  for (const problem of data.problems) {
    problem.label = data.labels[problem.label];
  }
  data.sites = data.sites.map(([id, name, kind, unit, instruction, isEstimated, ...facts]) => {
    const [detail, module, source, shapes] = facts.map((fact) => names[fact]);
    return {
      id,
      name: names[name],
      kind: names[kind],
      unit: names[unit],
      instruction,
      isEstimated,
      detail,
      module,
      source,
      shapes,
    };
  });
  data.weights = data.weights.map(([name, module, size, dtype, shape, sameAs]) => ({
    name: names[name],
    module: data.modules[module],
    size,
    dtype: names[dtype],
    shape: names[shape],
    sameAs: names[sameAs],
  }));
  for (const arena of data.memory.plans.flatMap((plan) => plan.arenas)) {
    arena.buffers = arena.buffers.map(readBuffer);
  }
  return data;
}
