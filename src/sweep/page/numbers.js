// The numbers: measures, baselines and means. A point is known by its place in each program's list.
"use strict";
const SPEEDUP = "speedup";
const ENERGY = "energy_joules";
const distinct = (values) => [...new Set(values)];
const hasResult = (result) => result.status === "ok" || result.status === "limit";
const quotient = (part, whole) => (part !== null && whole > 0 ? part / whole : null);

// For each point, the place of its value on each axis. The last axis runs fastest.
const POINTS = data.axes.reduce((points, axis) => points.flatMap((point) => axis.values.map((_, i) => [...point, i])), [[]]);
const pointAt = (places) => places.reduce((point, place, key) => point * data.axes[key].values.length + place, 0);

function totalsOf(result, kernel) {
  return kernel === undefined ? result.totals : result.kernels.find(({ name }) => name === kernel);
}

// Its value is null if there is none. `baseline` has a place on each axis, or null for the point's own.
function reading(program, point, { measure, kernel, baseline, isNormalised }) {
  const own = totalsOf(program.points[point], kernel);
  const valueOf = (totals, name) => totals?.measures[data.measures.indexOf(name)] ?? null;
  if (measure !== SPEEDUP && !isNormalised) return { value: valueOf(own, measure), isPartial: own?.isPartial };

  const base = totalsOf(program.points[pointAt(POINTS[point].map((place, key) => baseline[key] ?? place))], kernel);
  if (!own || !base) return { value: null };
  const isPartial = own.isPartial || base.isPartial;
  if (measure !== SPEEDUP) return { value: quotient(valueOf(own, measure), valueOf(base, measure)), isPartial };
  // The time of a partial run may be for other work than its baseline's.
  if (isPartial) return { value: quotient(own.throughput, base.throughput), isPartial };
  return { value: quotient(valueOf(base, "microseconds"), valueOf(own, "microseconds")) };
}

// A mean is of all the programs, or there is none.
function meanReading(point, view) {
  const all = data.programs.map((program) => reading(program, point, view));
  if (all.some(({ value }) => value === null)) return { value: null };
  const logarithms = all.reduce((sum, { value }) => sum + Math.log(value), 0);
  return { value: Math.exp(logarithms / all.length), isPartial: all.some(({ isPartial }) => isPartial) };
}

// What has a value at each point: the programs, and their mean if there are several.
const SUBJECTS = data.programs.map((program) => ({ name: program.name, program, read: (point, view) => reading(program, point, view) }));
if (data.programs.length > 1) SUBJECTS.push({ name: data.meanName, read: meanReading });
