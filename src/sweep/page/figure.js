// The figure. It has only SVG's own attributes, so the file that is saved needs nothing of the page.
// Lengths are in points.
"use strict";
const FONT = "Helvetica, Arial, sans-serif";
const FONT_SIZE = 8;
const LINE = 10;
const MARGIN = 3;
const PLOT_HEIGHT = 120;
const LONGEST_LABEL = 80;
// Okabe and Ito's, which colour-blind readers can tell apart.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#555555"];
const HATCHES = [null, "M0 3L3 0", "M0 1.5H3", "M0 0L3 3M0 3L3 0"];
const DASHES = ["none", "4 2", "1 1.5", "5 1.5 1 1.5"];
const MARKS = ["M-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0", "M-1.9-1.9h3.8v3.8h-3.8z", "M0-2.6L2.4 1.8H-2.4z", "M0-2.6L2.6 0L0 2.6L-2.6 0z"];
const MOST_SERIES = COLOURS.length * HATCHES.length;

const colourOf = (series) => COLOURS[series % COLOURS.length];
const variantOf = (series) => Math.floor(series / COLOURS.length) % HATCHES.length;
const fillOf = (series) => (variantOf(series) === 0 ? colourOf(series) : `url(#hatch${series % MOST_SERIES})`);
const rounded = (length) => Math.round(length * 100) / 100;

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, typeof value === "number" ? rounded(value) : value);
  // XML has no way to write these characters.
  node.textContent = text.replace(/[\0-\x1f\ufffe\uffff]/g, "\ufffd");
  parent?.append(node);
  return node;
}

const rule = (parent, x1, y1, x2, y2, style = {}) => add(parent, "line", { x1, y1, x2, y2, stroke: "#000", "stroke-width": 0.5, ...style });
const write = (parent, text, x, y, anchor = "start", angle = 0) =>
  add(parent, "text", { x, y, "text-anchor": anchor, ...(angle && { transform: `rotate(${angle} ${rounded(x)} ${rounded(y)})` }) }, text);

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `100px ${FONT}`;
// With some room to spare, since the reader of the file may have another font.
const widthOf = (text) => ruler.measureText(text).width * FONT_SIZE / 100 * 1.04;
const widest = (texts) => texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);

// The middle goes, because names that are alike mostly differ at an end.
function shortened(text, width) {
  const letters = [...text];
  for (let kept = Math.min(letters.length >> 1, 100); kept > 0 && widthOf(text) > width; --kept)
    text = `${letters.slice(0, kept).join("")}…${letters.slice(-kept).join("")}`;
  return text;
}

function wrapped(text, width) {
  const lines = [];
  for (const word of text.split(" ")) {
    if (lines.length > 0 && widthOf(`${lines.at(-1)} ${word}`) <= width) lines.push(`${lines.pop()} ${word}`);
    else lines.push(shortened(word, width));
  }
  return lines;
}

function linearTicks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 6));
  const step = power * [1, 2, 5, 10].find((factor) => power * factor * 6 >= most * (1 - 1e-9));
  return Array.from({ length: Math.ceil(most / step - 1e-9) + 1 }, (_, i) => i * step);
}

// The lowest lies below every value, so that each bar has a height.
function logarithmicTicks(least, most) {
  const base = most / least > 64 || most > 1024 || least < 1 / 16 ? 10 : 2;
  const exponent = (value) => Math.log(value) / Math.log(base);
  const first = Math.ceil(exponent(least) - 1e-9) - 1;
  return Array.from({ length: Math.ceil(exponent(most) - 1e-9) - first + 1 }, (_, i) => base ** (first + i));
}

function verticalTicks({ series, isLogarithmic, isRelative }) {
  const values = series.flatMap(({ readings }) => readings.map(({ value }) => value)).filter((value) => value > 0);
  if (isRelative || values.length === 0) values.push(1);
  const most = Math.max(...values);
  return isLogarithmic ? logarithmicTicks(Math.min(...values), most) : linearTicks(most);
}

const tickLabel = (value) => value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });

function scale(least, most, start, end, isLogarithmic) {
  const warp = isLogarithmic ? Math.log : (value) => value;
  return (value) => start + (end - start) * (most === least ? 0.5 : (warp(value) - warp(least)) / (warp(most) - warp(least)));
}

function drawHatches(svg, count) {
  const definitions = add(svg, "defs");
  for (let i = COLOURS.length; i < Math.min(count, MOST_SERIES); ++i) {
    const pattern = add(definitions, "pattern", { id: `hatch${i}`, width: 3, height: 3, patternUnits: "userSpaceOnUse" });
    add(pattern, "rect", { width: 3, height: 3, fill: colourOf(i) });
    add(pattern, "path", { d: HATCHES[variantOf(i)], stroke: "#fff", "stroke-width": 0.6 });
  }
}

const drawBar = (parent, series, x, y, width, height) =>
  add(parent, "rect", { x, y, width, height, fill: fillOf(series), stroke: "#000", "stroke-width": Math.min(0.4, width / 10) });
const drawMark = (parent, series, x, y) =>
  add(parent, "path", { d: MARKS[series % MARKS.length], transform: `translate(${rounded(x)} ${rounded(y)})`, fill: colourOf(series) });
const lineStyle = (series) => ({ stroke: colourOf(series), "stroke-width": 1, "stroke-dasharray": DASHES[variantOf(series)] });

// Returns where it ends.
function drawLegend(svg, { series, legendTitle, numbers, width }, top) {
  const KEY = 15;
  if (legendTitle === "") return top;
  const legend = add(svg, "g", { class: "legend" });
  const room = width - 2 * MARGIN;
  const title = series.length > MOST_SERIES ? `${series.length} series are too many to name; show fewer.` : `${legendTitle}:`;
  const titleLines = wrapped(title, room);
  titleLines.forEach((line, i) => write(legend, line, MARGIN, top + FONT_SIZE + i * LINE));
  let y = top + FONT_SIZE + (titleLines.length - 1) * LINE;
  if (series.length > MOST_SERIES) return y + 4;

  const labels = series.map(({ label }) => shortened(label, room - KEY));
  const cell = KEY + widest(labels) + 6;
  const afterTitle = widthOf(titleLines.at(-1)) + 6;
  const fitsBeside = afterTitle + labels.length * cell <= room;
  const columns = Math.max(1, Math.floor(room / cell));
  labels.forEach((label, i) => {
    if (!fitsBeside && i % columns === 0) y += LINE;
    const x = MARGIN + (fitsBeside ? afterTitle : 0) + (i % columns) * cell;
    if (numbers) {
      rule(legend, x, y - 3, x + KEY - 3, y - 3, lineStyle(i));
      drawMark(legend, i, x + (KEY - 3) / 2, y - 3);
    } else {
      drawBar(legend, i, x + 3, y - 6, KEY - 6, 6);
    }
    write(legend, label, x + KEY, y);
  });
  return y + 4;
}

// The hint that a browser shows over a bar or a mark.
function describe(shape, series, label, value) {
  add(shape, "title", {}, `${[label, series.label].filter(Boolean).join(", ")}: ${Number(value.toPrecision(7))}`);
}

// What stands where a value is missing, or cannot be drawn, so that it is not taken for a small one.
const signFor = (value, isLogarithmic) => (value === null ? "×" : isLogarithmic && value === 0 ? "0" : "");

function drawBars(parent, { series, labels, endsWithMean, isLogarithmic }, frame, xs, y) {
  const group = (frame.right - frame.left) / labels.length;
  const bar = Math.min(0.8 * group / series.length, 24);
  const divide = frame.right - group;
  if (endsWithMean) rule(parent, divide, frame.top, divide, frame.bottom, { "stroke-dasharray": "1 2" });
  series.forEach((one, i) => one.readings.forEach(({ value, isPartial }, place) => {
    const x = xs[place] + (i - series.length / 2) * bar;
    const sign = signFor(value, isLogarithmic);
    if (sign) return write(parent, sign, x + bar / 2, frame.bottom - 2, "middle");
    describe(drawBar(parent, i, x, y(value), bar, frame.bottom - y(value)), one, labels[place], value);
    if (isPartial) write(parent, "*", x + bar / 2, y(value) + 1, "middle");
  }));
}

// `xsOf(series)` gives the place of each of its readings.
function drawLines(parent, { series, labels, numbers, isLogarithmic, hasOwnXs }, frame, xsOf, y) {
  const inOrder = [...numbers.keys()].sort((a, b) => numbers[a] - numbers[b]);
  series.forEach((one, i) => {
    const xs = xsOf(one);
    const line = add(parent, "path", { fill: "none", ...lineStyle(i) });
    let path = "";
    let pen = "M";
    for (const place of inOrder) {
      const { value, isPartial } = one.readings[place];
      const sign = signFor(value, isLogarithmic);
      if (sign) {
        write(parent, sign, xs[place], frame.bottom - 2, "middle").setAttribute("fill", colourOf(i));
      } else {
        path += `${pen}${rounded(xs[place])} ${rounded(y(value))}`;
        describe(drawMark(parent, i, xs[place], y(value)), one, labels[place], value);
        if (isPartial) write(parent, "*", xs[place] + 4, y(value), "middle");
        if (hasOwnXs) write(parent, labels[place], xs[place], y(value) + LINE, "middle").setAttribute("fill", colourOf(i));
      }
      pen = sign ? "M" : "L";
    }
    line.setAttribute("d", path);
  });
}

function horizontalPlaces({ labels, numbers, isLogarithmicX }, { left, right }) {
  if (!numbers) return labels.map((_, i) => left + (i + 0.5) * (right - left) / labels.length);
  const inset = Math.max(8, widest(labels) / 2);
  return numbers.map(scale(Math.min(...numbers), Math.max(...numbers), left + inset, right - inset, isLogarithmicX));
}

// The marks of an axis that just holds the readings' own `x`.
function ownAxis({ series, xTitle }) {
  const values = series.flatMap(({ readings }) => readings.map(({ x }) => x)).filter((x) => x > 0);
  const [least, most] = values.length > 0 ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const step = linearTicks(Math.max(most - least, most / 100))[1];
  const first = Math.floor(least / step);
  const numbers = Array.from({ length: Math.floor(most / step) - first + 2 }, (_, i) => (first + i) * step);
  return { numbers, labels: numbers.map(tickLabel), xTitle };
}

// Returns where it ends. Labels turn if they must, and those that would still collide are left out.
function drawHorizontalAxis(svg, { labels, numbers, xTitle }, frame, xs) {
  const axis = add(svg, "g", { class: "x-axis" });
  const texts = labels.map((label) => shortened(label, LONGEST_LABEL));
  const length = widest(texts);
  const group = (frame.right - frame.left) / labels.length;
  const fitsSlanted = group > 1.4 * FONT_SIZE && texts.every((text, i) => widthOf(text) * Math.SQRT1_2 < xs[i]);
  const angle = numbers || length + 2 < group ? 0 : fitsSlanted ? 45 : 90;
  let taken = Infinity;
  // From the right, so that the mean always has its label.
  for (const i of [...xs.keys()].sort((a, b) => xs[b] - xs[a])) {
    rule(axis, xs[i], frame.bottom, xs[i], frame.bottom + 2);
    const half = angle === 0 ? widthOf(texts[i]) / 2 + 1 : FONT_SIZE / 2;
    if (xs[i] + half > taken) continue;
    taken = xs[i] - half;
    if (angle === 0) write(axis, texts[i], xs[i], frame.bottom + LINE + 1, "middle");
    else write(axis, texts[i], xs[i] + 3, frame.bottom + (angle === 45 ? 8 : 4), "end", -angle);
  }
  const y = frame.bottom + LINE + (angle === 0 ? LINE + 2 : 5 + length * Math.sin(angle * Math.PI / 180));
  write(axis, xTitle, (frame.left + frame.right) / 2, y, "middle");
  return y + 3;
}

// `series` have a `label`, and a reading for each of `labels`. With `numbers`, one for each label,
// the figure has lines on a numeric axis. Without, it has bars, since nothing lies between two policies.
// With `hasOwnXs`, each reading stands at its `x`, and has its label beside it.
function drawFigure(figure) {
  const { width, series, yTitle } = figure;
  const svg = add(null, "svg", { role: "img", "font-family": FONT, "font-size": FONT_SIZE });
  add(svg, "title", {}, `${yTitle} against ${figure.xTitle}`);
  const paper = add(svg, "rect", { width, fill: "#fff" });
  drawHatches(svg, series.length);

  const ticks = verticalTicks(figure);
  const titleLines = wrapped(yTitle, PLOT_HEIGHT + LINE);
  const top = drawLegend(svg, figure, MARGIN) + 6;
  const left = MARGIN + titleLines.length * LINE + widest(ticks.map(tickLabel)) + 6;
  const frame = { left, right: width - MARGIN, top, bottom: top + PLOT_HEIGHT };
  const y = scale(ticks[0], ticks.at(-1), frame.bottom, top, figure.isLogarithmic);
  const axis = add(svg, "g", { class: "y-axis" });
  titleLines.forEach((line, i) => write(axis, line, MARGIN + FONT_SIZE + i * LINE, top + PLOT_HEIGHT / 2, "middle", -90));
  for (const tick of ticks) {
    rule(axis, left, y(tick), frame.right, y(tick), { stroke: "#ddd" });
    write(axis, tickLabel(tick), left - 3, y(tick) + 3, "end");
  }

  const horizontal = figure.hasOwnXs ? ownAxis(figure) : figure;
  const xs = horizontalPlaces(horizontal, frame);
  const values = add(svg, "g", { class: "values" });
  if (figure.hasOwnXs) {
    const x = scale(horizontal.numbers[0], horizontal.numbers.at(-1), xs[0], xs.at(-1));
    drawLines(values, figure, frame, ({ readings }) => readings.map((reading) => x(reading.x ?? horizontal.numbers[0])), y);
  } else if (figure.numbers) {
    drawLines(values, figure, frame, () => xs, y);
  } else {
    drawBars(values, figure, frame, xs, y);
  }
  if (figure.isRelative) rule(svg, left, y(1), frame.right, y(1), { "stroke-dasharray": "3 2" });
  add(svg, "rect", { x: left, y: top, width: frame.right - left, height: PLOT_HEIGHT, fill: "none", stroke: "#000", "stroke-width": 0.5 });

  const readings = series.flatMap((one) => one.readings);
  const notes = [...figure.notes];
  if (readings.some(({ value }) => value === null)) notes.push("× No value.");
  if (readings.some(({ value, isPartial }) => value !== null && isPartial)) notes.push("* From a partial run.");
  let height = drawHorizontalAxis(svg, horizontal, frame, xs);
  const footer = add(svg, "g", { class: "notes" });
  const room = width - 2 * MARGIN;
  const paragraphs = notes.length > 1 && widthOf(notes.join(" ")) <= room ? [notes.join(" ")] : notes;
  for (const line of paragraphs.flatMap((text) => wrapped(text, room))) write(footer, line, MARGIN, height += LINE);
  height = Math.ceil(height + MARGIN);
  paper.setAttribute("height", height);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("width", `${width}pt`);
  svg.setAttribute("height", `${height}pt`);
  return svg;
}
