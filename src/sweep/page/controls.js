// The controls, and the figure and the table that they choose.
"use strict";
const TITLES = new Map([
  [SPEEDUP, "Speed-up"], ["cycles", "Cycles"], ["microseconds", "Time (µs)"], ["ipc", "IPC"],
  ["warp_ipc", "Warp IPC"], ["l1_hit_rate", "L1 hit rate"], ["l2_hit_rate", "L2 hit rate"],
  [ENERGY, "Energy (J)"], ["power_watts", "Power (W)"],
]);
const MEASURES = [SPEEDUP, ...data.measures];
const RESULTS = data.programs.flatMap((program) => program.points);
const KERNELS = distinct(RESULTS.flatMap((result) => result.kernels.map(({ name }) => name)));
const HAS_BASELINE = data.baseline.some((place) => place !== null);
const HAS_SEVERAL = data.programs.length > 1;
const has = (measure) => RESULTS.some(({ totals }) => totals.measures[data.measures.indexOf(measure)] !== null);
// The choice of axis that follows the keys.
const BY_PROGRAM = data.keys.length;

const element = (id) => document.getElementById(id);
const valueAt = (key, place) => data.axes[key].values[place];
const settings = (places) => places.flatMap((place, key) => (place === null ? [] : `${data.keys[key]} = ${valueAt(key, place)}`));

function offer(select, names, chosen) {
  select.append(...names.map((name) => new Option(name)));
  select.selectedIndex = chosen;
}

// A list for each key. It starts with `none`, which stands for null.
function offerValues(id, none, places) {
  data.keys.forEach((key, i) => {
    const label = element(id).appendChild(document.createElement("label"));
    const select = Object.assign(document.createElement("select"), { id: `${id}-${i}` });
    label.append(`${key} `, select);
    offer(select, [none, ...data.axes[i].values], (places[i] ?? -1) + 1);
  });
}

function chosenValues(id) {
  return data.keys.map((_, i) => element(`${id}-${i}`).selectedIndex - 1).map((place) => (place < 0 ? null : place));
}

function chosenView() {
  const measure = MEASURES[element("measure").selectedIndex];
  const axis = element("axis").selectedIndex;
  const numbers = data.axes[axis]?.numbers.length > 0 ? data.axes[axis].numbers : null;
  const isNormalised = measure !== SPEEDUP && element("normalised").checked;
  const allowsEnergyAxis = numbers !== null && has(ENERGY);
  return {
    allowsEnergyAxis,
    isByEnergy: allowsEnergyAxis && element("by-energy").checked,
    measure,
    axis,
    numbers,
    isNormalised,
    isRelative: isNormalised || measure === SPEEDUP,
    allowsLogarithmicX: numbers?.every((number) => number > 0) ?? false,
    kernel: KERNELS[element("kernel").selectedIndex - 1],
    baseline: chosenValues("baseline"),
    shown: chosenValues("shown").map((place, key) => (key === axis ? null : place)),
    // None for all of them.
    subject: HAS_SEVERAL ? SUBJECTS[axis === BY_PROGRAM ? -1 : element("program").selectedIndex - 1] : SUBJECTS[0],
  };
}

function showControls(view) {
  const show = (id, isShown) => { element(id).parentElement.hidden = !isShown; };
  show("normalised", view.measure !== SPEEDUP);
  show("by-energy", view.allowsEnergyAxis);
  show("logarithmic-x", view.allowsLogarithmicX && !view.isByEnergy);
  show("program", HAS_SEVERAL && view.axis !== BY_PROGRAM);
  data.keys.forEach((_, key) => show(`shown-${key}`, key !== view.axis));
  element("baseline").hidden = !view.isRelative;
  element("shown").hidden = !HAS_SEVERAL && data.keys.length === 1;
}

const shownPoints = ({ shown }) => [...POINTS.keys()].filter((point) => POINTS[point].every((place, key) => (shown[key] ?? place) === place));

function titleOf({ measure, isNormalised }) {
  const title = TITLES.get(measure) ?? measure;
  return isNormalised ? `${title.replace(/ \(.*/, "")}, normalised` : title;
}

const energyView = (view) => ({ ...view, measure: ENERGY, isNormalised: view.isRelative });

// A series for each combination of what is neither on the axis nor fixed.
function seriesOf(view) {
  const { axis, subject } = view;
  const keys = [...data.keys.keys()].filter((key) => key !== axis && view.shown[key] === null);
  const namesSubject = axis !== BY_PROGRAM && !subject;
  const all = new Map();
  for (const one of subject ? [subject] : SUBJECTS) {
    for (const point of shownPoints(view)) {
      const parts = [...(namesSubject ? [one.name] : []), ...keys.map((key) => valueAt(key, POINTS[point][key]))];
      const label = parts.join(", ");
      if (!all.has(label)) all.set(label, { label, readings: [] });
      const reading = one.read(point, view);
      if (view.isByEnergy) reading.x = one.read(point, energyView(view)).value;
      all.get(label).readings.push(reading.x === null ? { value: null } : reading);
    }
  }
  const legendTitle = [...(namesSubject ? ["program"] : []), ...keys.map((key) => data.keys[key])].join(", ");
  return { series: [...all.values()], legendTitle };
}

// What a reader of the saved figure could not otherwise know.
function notesOf({ subject, kernel, shown, baseline, isRelative, isByEnergy, axis }) {
  const notes = isByEnergy ? [`Beside each point: ${data.keys[axis]}.`] : [];
  if (HAS_SEVERAL && subject) notes.push(subject.program ? `Program: ${subject.name}.` : `Geometric mean of ${data.programs.length} programs.`);
  if (kernel !== undefined) notes.push(`Kernel: ${shortened(kernel, 400)}.`);
  if (settings(shown).length > 0) notes.push(`At ${settings(shown).join(", ")}.`);
  if (isRelative) notes.push(`Baseline: ${settings(baseline).join(", ") || "each point itself"}.`);
  return notes;
}

function showFigure(view) {
  const isByProgram = view.axis === BY_PROGRAM;
  const width = Number(element("width").value);
  const svg = drawFigure({
    ...seriesOf(view),
    width,
    labels: isByProgram ? SUBJECTS.map(({ name }) => name) : data.axes[view.axis].values,
    numbers: view.numbers,
    endsWithMean: isByProgram,
    hasOwnXs: view.isByEnergy,
    xTitle: isByProgram ? "Program" : view.isByEnergy ? titleOf(energyView(view)) : data.keys[view.axis],
    yTitle: titleOf(view),
    notes: notesOf(view),
    isRelative: view.isRelative,
    isLogarithmic: element("logarithmic").checked,
    isLogarithmicX: view.allowsLogarithmicX && element("logarithmic-x").checked,
  });
  const file = `<?xml version="1.0" encoding="UTF-8"?>\n${new XMLSerializer().serializeToString(svg)}\n`;
  element("save").href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(file)}`;
  element("save").download = `${data.title}-${view.measure}.svg`;
  // A screen needs it larger than paper does.
  svg.style.width = `${2 * width}px`;
  element("plot").replaceChildren(svg);
}

function statusOf({ program }, point) {
  if (program) return [program.points[point].status, program.points[point].note].filter(Boolean).join(": ");
  const lacking = data.programs.filter(({ points }) => !hasResult(points[point])).map(({ name }) => name);
  return lacking.length > 0 ? `incomplete: no result for ${lacking.join(", ")}` : "";
}

function showTable(view) {
  const usual = [...TITLES.keys()].filter((measure) => measure !== SPEEDUP || HAS_BASELINE || view.isRelative);
  const columns = usual.map((measure) => ({ ...view, measure, isNormalised: false }));
  if (view.isNormalised || !usual.includes(view.measure)) columns.push(view);
  const number = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
  const small = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
  const cell = ({ value, isPartial }, { measure }) =>
    (value === null ? "–" : (measure === ENERGY ? small : number).format(value) + (isPartial ? "*" : ""));
  const table = element("table");
  const addRow = (tag, texts) => {
    const row = table.appendChild(document.createElement("tr"));
    for (const text of texts) row.appendChild(document.createElement(tag)).textContent = text;
    return row;
  };
  table.replaceChildren();
  addRow("th", ["Program", ...data.keys, ...columns.map(titleOf), "Status"]);
  for (const subject of SUBJECTS) {
    for (const point of shownPoints(view)) {
      const values = POINTS[point].map((place, key) => valueAt(key, place));
      const row = addRow("td", [subject.name, ...values, ...columns.map((column) => cell(subject.read(point, column), column)), statusOf(subject, point)]);
      row.classList.toggle("mean", !subject.program);
      row.classList.toggle("missing", !(subject.program ? [subject.program] : data.programs).every(({ points }) => hasResult(points[point])));
    }
  }
}

function draw() {
  const view = chosenView();
  showControls(view);
  showFigure(view);
  showTable(view);
}

const lengths = data.axes.map(({ values }) => values.length);
const firstAxis = HAS_SEVERAL ? BY_PROGRAM : lengths.indexOf(Math.max(...lengths));
// Cycles say little when the clock varies.
const isClock = (key) => key?.endsWith("clock_mhz") ?? false;
const firstMeasure = !has("cycles") ? "ptx_warp_instructions" : HAS_BASELINE ? SPEEDUP : data.keys.some(isClock) ? "microseconds" : "cycles";
element("by-energy").checked = isClock(data.keys[firstAxis]);
element("title").textContent = document.title = `Sweep: ${data.title}`;
element("summary").textContent =
  `${RESULTS.filter(hasResult).length} of ${RESULTS.length} points have results. ` +
  "Each value is a total over the launches, as in summary.csv; results.csv has them one by one.";
offer(element("measure"), MEASURES, MEASURES.indexOf(firstMeasure));
offer(element("kernel"), ["all kernels", ...KERNELS], 0);
offer(element("axis"), [...data.keys, ...(HAS_SEVERAL ? ["program"] : [])], firstAxis);
offer(element("program"), ["all", ...SUBJECTS.map(({ name }) => name)], SUBJECTS.length);
offerValues("baseline", "the point's own", HAS_BASELINE ? data.baseline : lengths.map(() => 0));
offerValues("shown", "all", []);
element("choices").addEventListener("change", draw);
draw();
