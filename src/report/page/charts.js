// The pictures of one kernel, and what the other scripts build their elements with.
const BLUE = "#2563c9", ORANGE = "#d9620f", GREEN = "#12805c", PURPLE = "#8250c4", GREY = "#8793a2";
const SECTOR = 32;

// Children that are strings become text, never markup.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (values) => values.reduce((a, b) => a + b, 0);
const ratio = (part, whole) => (whole > 0 ? part / whole : 0);
const percent = (share) => `${Math.round(100 * share)}%`;
const whole = (value) => Math.round(value).toLocaleString("en");
const plural = (count, noun, nouns = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : nouns}`;
const short = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumFractionDigits: 6 });
function scaled(value, units) {
  const step = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return `${short(value / 1000 ** step)} ${units[step]}`;
}
const duration = (microseconds) => scaled(microseconds, ["µs", "ms", "s"]);
const size = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
const energy = (joules) => scaled(1e6 * joules, ["µJ", "mJ", "J", "kJ"]);
const words = (name) => name.replaceAll("_", " ");
const megahertz = (kernel) => ratio(kernel.cycles, kernel.time);
const note = (text) => html("p", { class: "note" }, text);
const card = (title, remark, ...children) =>
  html("section", { class: "card" }, html("h2", null, title, remark && html("small", null, remark)), children);
const meter = (share) => html("span", { class: "meter" }, html("i", { style: `width: ${100 * share}%` }));
const countOf = (kernel, ...names) => sum(names.map((name) => kernel.counters[name] ?? 0));
const dramBytes = (kernel) => countOf(kernel, "dram.read_bytes", "dram.write_bytes");
const l2Bytes = (kernel) => SECTOR * countOf(kernel, "l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors");

// A chart can be drawn only once its canvas is in the page.
let chartsToDraw = [];
function plot(label, type, content, options) {
  if (!window.Chart) return note("There is no plot, because warpsim was built without Chart.js.");
  const canvas = html("canvas", { role: "img", "aria-label": label });
  chartsToDraw.push(() => new Chart(canvas, { type, data: content, options }));
  return html("div", { class: "plot" }, canvas);
}
if (window.Chart) {
  Object.assign(Chart.defaults, { animation: false, maintainAspectRatio: false, color: "#5f6b7a", borderColor: "#edf0f4" });
  Object.assign(Chart.defaults.font, { family: "Inter, system-ui, sans-serif", size: 11 });
  Object.assign(Chart.defaults.plugins.legend.labels, { boxWidth: 9, boxHeight: 9, padding: 8 });
}
const titled = (text) => ({ display: true, text, padding: 0 });
const PERCENTS = { min: 0, max: 1, ticks: { callback: percent, stepSize: 0.25, maxRotation: 0 } };

function shareBars(label, rows) {
  return plot(label, "bar", {
    labels: rows.map((row) => `${words(row.name)}  ${percent(row.share)}`),
    datasets: [{ data: rows.map((row) => row.share), backgroundColor: rows.map((row) => row.colour), borderRadius: 3, maxBarThickness: 16 }],
  }, {
    indexAxis: "y",
    plugins: { legend: { display: false }, tooltip: { callbacks: { label: (item) => rows[item.dataIndex].help ?? percent(item.raw) } } },
    scales: { x: PERCENTS, y: { grid: { display: false }, ticks: { autoSkip: false, color: "#1b2430" } } },
  });
}

function loadCard(kernel) {
  const pipes = kernel.loads.filter((load) => load.computes).slice(0, 3);
  const rows = kernel.loads.filter((load) => !load.computes || pipes.includes(load));
  return card("How busy", "share of each part's peak",
    shareBars("How busy each part is", rows.map((load) => ({ ...load, colour: load.computes ? GREEN : BLUE }))));
}

function stallCard(kernel) {
  const issuing = { name: "issuing", colour: GREEN, share: ratio(countOf(kernel, "issued_warp_instructions"), countOf(kernel, "warp_cycles")) };
  const rows = kernel.stalls.slice(0, 6).map((stall) => ({ ...stall, colour: ORANGE, help: data.counters[`stall.${stall.name}`]?.help }));
  return card("Why warps wait", "share of their cycles", shareBars("Stall reasons", [...rows, issuing]));
}

function energyCard(kernel) {
  if (!kernel.energy) return null;
  const isStatic = (part) => ["constant", "static", "other_work"].includes(part.name);
  const rows = kernel.energy.filter((part) => part.share >= 0.005).slice(0, 9)
    .map((part) => ({ ...part, colour: isStatic(part) ? GREY : PURPLE, help: energy(part.share * kernel.joules) }));
  return card("Where the energy goes", "share of the whole board's", shareBars("Energy by part", rows),
    kernel.energy_remark && note(`${capitalised(kernel.energy_remark)}.`));
}

// Of the pipe that does most of the kernel's arithmetic; without any, of thread instructions.
function rooflineCard(kernel) {
  const config = kernel.config;
  const [pipe, done] = Object.entries(kernel.operations).sort((a, b) => b[1] - a[1])[0] ?? [];
  const gigahertz = megahertz(kernel) / 1000;
  const issues = config["sm.count"] * config["sm.sub_cores"] * gigahertz;
  const each = { fp32: 64, fp64: 64, fp16: 128, tensor: 2048 }[pipe];
  const interval = Math.min(config[`pipe.${pipe}_interval`] ?? 1, (pipe === "tensor" && config["warpgroup.interval"]) || Infinity);
  const peak = done ? issues * each / interval : issues * 32;
  const operations = done || countOf(kernel, "issued_thread_instructions");
  const unit = done ? "FLOP" : "instructions";
  const rate = ratio(operations, kernel.time * 1000);
  const levels = [
    { name: "DRAM", colour: BLUE, bytes: dramBytes(kernel), width: kernel.dram_peak * gigahertz },
    { name: "L2", colour: PURPLE, bytes: l2Bytes(kernel), width: config["l2.slices"] * config["l2.read_width"] * kernel.l2_clock * gigahertz },
  ].filter((level) => level.width > 0);
  const used = levels.filter((level) => level.bytes > 0);
  const remark = done ? pipe.replace("fp", "FP") : "of instructions; no floating point";
  if (!(rate > 0 && peak > 0) || used.length === 0) return card("Roofline", remark, note("The kernel moves no data."));

  const decade = (round, values) => 10 ** round(Math.log10(round === Math.floor ? Math.min(...values) / 2 : Math.max(...values) * 2));
  const marks = [...used.map((level) => operations / level.bytes), ...levels.map((level) => peak / level.width)];
  const [left, right] = [decade(Math.floor, marks), decade(Math.ceil, marks)];
  const axis = (text, min, max) => ({
    type: "logarithmic", min, max, title: titled(text), ticks: { callback: short, maxRotation: 0 },
    afterBuildTicks: (scale) => { scale.ticks = scale.ticks.filter(({ value }) => Math.abs(Math.log10(value) - Math.round(Math.log10(value))) < 1e-6); },
  });
  const colours = (level) => ({ borderColor: level.colour, backgroundColor: level.colour });
  return card("Roofline", remark, plot("Roofline", "scatter", {
    datasets: [
      ...used.map((level) => ({ ...colours(level), label: `the kernel, by ${level.name} bytes`, pointRadius: 5, data: [{ x: operations / level.bytes, y: rate / 1000 }] })),
      ...levels.map((level) => ({
        ...colours(level), label: `${level.name} roof`, showLine: true, pointRadius: 0, borderWidth: 2,
        data: [left, peak / level.width, right].map((x) => ({ x, y: Math.min(peak, x * level.width) / 1000 })),
      })),
    ],
  }, {
    plugins: { legend: { labels: { filter: (item) => item.text.endsWith("roof") } }, tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${short(item.raw.x)} a byte, ${short(item.raw.y)} T/s` } } },
    scales: {
      x: axis(`${unit} a byte`, left, right),
      y: axis(done ? "TFLOP/s" : "T instructions/s", decade(Math.floor, [rate / 1000, left * levels[0].width / 500]), decade(Math.ceil, [peak / 1500])),
    },
  }));
}

// A sample is [cycle, resident blocks, and totals of issues, L2 sectors and DRAM bytes].
function timeCard(kernel) {
  const title = ["Over time", kernel.launches > 1 ? "of one launch" : "share of peak"];
  const samples = kernel.samples ?? [];
  if (samples.length < 2) return card(...title, note("The kernel is too short to sample."));
  const config = kernel.config;
  const series = (label, colour, valueOf) => ({
    label, borderColor: colour, backgroundColor: colour, borderWidth: 1.6, pointRadius: 0, clip: 3,
    data: samples.slice(1).map((to, i) => ({ x: to[0] / megahertz(kernel), y: Math.min(1, valueOf(samples[i], to)) })),
  });
  const rate = (column, most) => (from, to) => ratio(to[column] - from[column], (to[0] - from[0]) * most);
  const l2Share = kernel.loads.find((load) => load.name === "L2").share;
  return card(...title, plot("Utilisation over time", "line", {
    datasets: [
      series("blocks", GREY, (from, to) => ratio(to[1], kernel.blocks_per_sm * config["sm.count"])),
      series("issue", GREEN, rate(2, config["sm.count"] * config["sm.sub_cores"])),
      series("L2", PURPLE, rate(3, ratio(l2Bytes(kernel) / SECTOR, kernel.cycles * l2Share))),
      series("DRAM", BLUE, rate(4, kernel.dram_peak)),
    ],
  }, {
    interaction: { mode: "index", intersect: false },
    plugins: { tooltip: { callbacks: { title: (items) => duration(items[0].raw.x), label: (item) => `${item.dataset.label}: ${percent(item.raw.y)}` } } },
    scales: { x: { type: "linear", min: 0, title: titled("µs"), ticks: { maxTicksLimit: 7, maxRotation: 0 } }, y: PERCENTS },
  }));
}

function memoryCard(kernel) {
  const count = (...names) => countOf(kernel, ...names);
  const hits = (level, access) => count(`${level}.${access}_sectors`) === 0 ? "no reads"
    : `${percent(count(`${level}.${access}_hit_sectors`) / count(`${level}.${access}_sectors`))} of reads hit`;
  const passes = count("shared.passes");
  const boxes = [
    ["Threads", passes ? `shared memory: ${scaled(passes, ["", "k", "M", "G"]).trim()} passes` : ""],
    ["L1", hits("l1", "load")], ["L2", hits("l2", "read")], ["DRAM", `${whole(ratio(dramBytes(kernel), kernel.time * 1000))} GB/s`]];
  const flows = [
    [SECTOR * count("l1.load_sectors"), SECTOR * count("l1.store_sectors", "l2.atomic_sectors")],
    [SECTOR * count("l2.read_sectors"), SECTOR * count("l2.write_sectors", "l2.atomic_sectors")],
    [count("dram.read_bytes"), count("dram.write_bytes")]];
  const most = Math.max(...flows.flat());
  const STEP = 58, BOX = 25;
  const arrow = (bytes, level, writes) => {
    const x = writes ? 185 : 155, top = level * STEP + BOX + 3, bottom = (level + 1) * STEP - 2;
    const width = 1 + 11 * ratio(bytes, most);
    const [tail, neck, tip] = writes ? [top, bottom - 9, bottom] : [bottom, top + 9, top];
    return svg("g", { class: writes ? "write" : "read", opacity: bytes ? 1 : 0.35 },
      svg("line", { x1: x, x2: x, y1: tail, y2: neck, "stroke-width": width }),
      svg("polygon", { points: `${x - width / 2 - 4},${neck} ${x + width / 2 + 4},${neck} ${x},${tip}` }),
      svg("text", { x: x + (writes ? 16 : -16), y: (top + bottom) / 2 + 4, "text-anchor": writes ? "start" : "end" },
        `${size(bytes)} ${writes ? "written" : "read"}`));
  };
  return card("Memory", "traffic, in whole sectors",
    svg("svg", { class: "memory", viewBox: "0 0 340 201", role: "img", "aria-label": "Traffic between the levels of memory" },
      boxes.map(([name, remark], level) => [
        svg("rect", { x: 20, y: level * STEP + 1, width: 300, height: BOX, rx: 5 }),
        svg("text", { x: 32, y: level * STEP + 18, "font-weight": 600 }, name),
        svg("text", { x: 308, y: level * STEP + 18, "text-anchor": "end" }, remark)]),
      flows.map(([read, written], level) => [arrow(read, level, false), arrow(written, level, true)])));
}

function occupancyCard(kernel) {
  const config = kernel.config, blocks = kernel.blocks_per_sm;
  const threads = Math.ceil(kernel.block.reduce((a, b) => a * b) / 32) * 32;
  const row = (name, share, text) => html("tr", { class: name === kernel.occupancy_limiter ? "limit" : "" },
    html("td", null, name), html("td", null, meter(Math.min(share, 1))), html("td", { class: "number" }, text));
  const resource = (name, each, key, format = whole) => row(name, ratio(blocks * each, config[key]), `${format(blocks * each)} of ${format(config[key])}`);
  return card("Occupancy", `${plural(blocks, "block")} on an SM`,
    html("table", { class: "resources" },
      row("achieved", kernel.occupancy, `${percent(kernel.occupancy)} of ${percent(kernel.most_occupancy)}`),
      resource("threads", threads, "sm.max_threads"),
      resource("registers", threads * Math.ceil(kernel.registers / 8) * 8, "sm.registers"),
      resource("shared memory", kernel.shared_bytes + config["shared.reserved"], "shared.size", (bytes) => `${whole(bytes / 1024)} KiB`),
      resource("blocks", 1, "sm.max_blocks")),
    note(`The SM runs out of ${kernel.occupancy_limiter} first. The achieved figure also counts the launch and idle SMs.`));
}
