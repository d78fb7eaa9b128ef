// The overview, a kernel and the comparison, and the controls that lead to them.
const byId = (id) => document.getElementById(id);
const MOST_FINDINGS = 8;
let run = data.runs[0];
let shown = "overview";  // or "comparison", or a kernel
let charts = [];

const isTimed = (kernel) => kernel.time !== undefined;
const shape = (extents) => (extents ?? []).filter((extent, i) => i === 0 || extents.slice(i).some((later) => later > 1)).join("×");
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const tile = (label, value, remark) => html("div", { class: "card" }, note(label), html("b", null, value), remark && note(remark));
const link = (text, onclick, style = "clip") => html("button", { class: `link ${style}`, title: text, onclick }, text);
const cell = (content, style = "") => html("td", { class: style }, content);
const table = (headings, rows) => html("table", { class: "list" },
  html("tr", null, headings.map((text) => html("th", { class: text.startsWith(">") ? "number" : "" }, text.replace(/^>/, "")))),
  rows.map((cells) => html("tr", null, cells)));

function findingRow(kernel, finding, isInOverview) {
  const share = isInOverview ? Math.min(1, finding.time / run.time) : finding.share;
  return html("div", { class: "finding" },
    html("div", { class: "cost" }, isInOverview ? duration(finding.time) : percent(share), meter(share)),
    html("div", null,
      html("b", null, capitalised(finding.title)), isInOverview && [" in ", link(kernel.name, () => show(kernel))],
      finding.spots.map((spot) => link(spot.place, () => show(kernel, spot.ptx_line), "place")),
      html("p", null, `${capitalised(finding.evidence)}.`),
      html("p", { class: "advice" }, html("b", null, "Try: "), finding.advice)));
}

const kernelNamed = (name) => run.kernels.find((kernel) => kernel.name === name);

function rangeCard() {
  const hasTimes = run.time > 0;
  return card("NVTX ranges", run.range_count > run.ranges.length ? `the longest ${run.ranges.length}` : "the kernels that were launched within each",
    table(["Name", ">Launches", ">Time", "Share", ">Energy", "Longest kernel"], run.ranges.map((range) => [
      cell(html("span", { class: "clip range", title: range.name, style: `padding-left: ${1.2 * range.depth}em` }, range.name)),
      cell(whole(range.launches), "number"),
      cell(hasTimes && duration(range.time), "number"), cell(hasTimes && meter(range.time / run.time)),
      cell(range.joules > 0 && energy(range.joules), "number"),
      cell(hasTimes && (kernelNamed(range.kernel) ? link(range.kernel, () => show(kernelNamed(range.kernel))) : html("span", { class: "clip" }, range.kernel)))])));
}

function overview() {
  const findings = run.kernels.flatMap((kernel) => kernel.findings.map((finding) => ({ kernel, finding })));
  findings.sort((a, b) => b.finding.time - a.finding.time);
  const config = run.config;
  return [
    html("h1", null, "Overview"),
    run.warnings.map((text) => html("div", { class: "warning" }, capitalised(text))),
    html("div", { class: "tiles" },
      tile("Time in kernels", run.time > 0 ? duration(run.time) : "not timed", run.time > 0 ? "summed over the launches" : "run without --functional for times"),
      run.joules > 0 && tile("Energy", energy(run.joules), `at ${whole(1e6 * run.joules / run.time)} W`),
      tile("Launches", whole(run.launches), `of ${plural(run.kernel_count, "kernel")}`),
      tile("GPU", `${config["sm.count"]} SMs`, `at ${config["sm.clock_mhz"]} MHz`)),
    findings.length > 0 && card("Findings", "the most costly first, by a rough estimate",
      findings.slice(0, MOST_FINDINGS).map(({ kernel, finding }) => findingRow(kernel, finding, true))),
    run.ranges.length > 0 && rangeCard(),
    card("Kernels", run.kernel_count > run.kernels.length && `the longest ${run.kernels.length}`,
      table(["Name", ">Launches", ">Time", "Share", ">Energy", ">Occupancy", ">PTX instructions", "Bottleneck"], run.kernels.map((kernel) => [
        cell([link(kernel.name, () => show(kernel)), kernel.library && html("small", null, ` stand-in for ${kernel.library}`)]),
        cell(whole(kernel.launches), "number"),
        cell(isTimed(kernel) && duration(kernel.time), "number"), cell(isTimed(kernel) && meter(kernel.time / run.time)),
        cell(kernel.energy && energy(kernel.joules), "number"),
        cell(isTimed(kernel) && percent(kernel.occupancy), "number"), cell(whole(kernel.instructions), "number"), cell(kernel.findings[0]?.title)]))),
  ];
}

function kernelView(kernel, code) {
  const heading = html("div", null, html("h1", null, kernel.name),
    note(`${plural(kernel.launches, "launch", "launches")} · ${shape(kernel.grid)} blocks of ${shape(kernel.block)} threads · ` +
      `${kernel.registers} registers · ${whole(kernel.shared_bytes)} bytes of shared memory`),
    kernel.library && note(`This is warpsim's stand-in for a kernel of NVIDIA's ${kernel.library}. It does the same work, but its time may differ.`),
    (kernel.doubts ?? []).map((reason) => note(`This kernel's time is less certain: ${reason}.`)));
  if (!isTimed(kernel)) return [heading, html("div", { class: "tiles" }, tile("PTX instructions", whole(kernel.instructions), "this kernel was not timed"))];
  const issued = countOf(kernel, "issued_warp_instructions");
  return [
    heading,
    html("div", { class: "tiles" },
      tile("Time", duration(kernel.time), `${whole(kernel.cycles)} cycles`),
      kernel.energy && tile("Energy", energy(kernel.joules), `at ${whole(kernel.watts)} W`),
      tile("Busiest part", percent(kernel.loads[0].share), kernel.loads[0].name),
      tile("DRAM", `${whole(ratio(dramBytes(kernel), kernel.time * 1000))} GB/s`, `of ${whole(kernel.dram_peak * megahertz(kernel) / 1000)}`),
      tile("Occupancy", percent(kernel.occupancy), `of at most ${percent(kernel.most_occupancy)}`),
      tile("Active threads", ratio(countOf(kernel, "issued_thread_instructions"), issued).toFixed(1), "of 32 in an instruction")),
    card("Findings", "with a rough share of the kernel's time", kernel.findings.map((finding) => findingRow(kernel, finding, false))),
    html("div", { class: "charts" }, [loadCard, stallCard, memoryCard, rooflineCard, timeCard, occupancyCard, energyCard].map((make) => make(kernel))),
    code?.element,
    html("details", { class: "card" }, html("summary", null, "All counters that are not 0"),
      table(["Counter", ">Value", "Unit", "Meaning"], Object.entries(kernel.counters).map(([name, value]) => [
        cell(html("code", null, name)), cell(whole(value), "number"), cell(data.counters[name]?.unit), cell(data.counters[name]?.help)]))),
  ];
}

const COMPARED = [
  ["time", (kernel) => kernel.time, duration],
  ["energy", (kernel) => kernel.joules, energy],
  ["power", (kernel) => kernel.watts, (watts) => `${whole(watts)} W`],
  ["launches", (kernel) => kernel.launches, whole],
  ["PTX instructions", (kernel) => kernel.instructions, whole],
  ["occupancy", (kernel) => kernel.occupancy, percent],
  ["registers", (kernel) => kernel.registers, whole],
  ["traffic to L2", (kernel) => kernel.counters && l2Bytes(kernel), size],
  ["L2 read hits", (kernel) => kernel.counters && ratio(countOf(kernel, "l2.read_hit_sectors"), countOf(kernel, "l2.read_sectors")), percent],
  ["traffic to DRAM", (kernel) => kernel.counters && dramBytes(kernel), size],
  ["bank conflicts", (kernel) => kernel.counters && countOf(kernel, "shared.conflicts"), whole],
  ["main stall", (kernel) => kernel.stalls?.[0], (stall) => `${words(stall.name)} ${percent(stall.share)}`],
  ["bottleneck", (kernel) => kernel.findings[0]?.title, String],
];

function speedUp(before, after) {
  if (!(before > 0 && after > 0) || Math.abs(before / after - 1) < 0.005) return "";
  return html("span", { class: after < before ? "better" : "worse" },
    ` ${(Math.max(before, after) / Math.min(before, after)).toFixed(2)}× ${after < before ? "faster" : "slower"}`);
}

// Only the rows that differ, but always the time.
function kernelComparison(name, paths) {
  const kernels = data.runs.map((each) => each.kernels.find((kernel) => kernel.name === name));
  const rows = COMPARED.map(([label, valueOf, format]) => {
    const texts = kernels.map((kernel) => (kernel ? (valueOf(kernel) === undefined ? "" : format(valueOf(kernel))) : "did not run"));
    if (label !== "time" && new Set(texts).size === 1) return null;
    return [cell(label), texts.map((text, i) => cell([text, label === "time" && speedUp(kernels[0]?.time, kernels[i]?.time)]))];
  });
  return card(html("span", { class: "clip", style: "display: block", title: name }, name), null, fixed(table(["", ...paths], rows.filter(Boolean))));
}
const fixed = (element) => fill(element, { style: "table-layout: fixed; overflow-wrap: anywhere" }, []);

function comparison() {
  const paths = data.runs.map((each) => each.path);
  const keys = [...new Set(data.runs.flatMap((each) => Object.keys(each.config)))]
    .filter((key) => data.runs.some((each) => each.config[key] !== data.runs[0].config[key]));
  const names = [...new Set(data.runs.flatMap((each) => each.kernels.map((kernel) => kernel.name)))];
  const timeOf = (each, name) => each.kernels.find((kernel) => kernel.name === name)?.time ?? null;
  const plotted = names.slice(0, 12);
  return [
    html("h1", null, "Comparison"),
    data.runs.map((each) => each.warnings.map((text) => html("div", { class: "warning" }, `${each.path}: ${text}`))),
    html("div", { class: "tiles" }, data.runs.map((each, i) =>
      tile(each.path, each.time > 0 ? duration(each.time) : "not timed", i === 0 ? "the baseline" : speedUp(data.runs[0].time, each.time) || "no change"))),
    card("What differs in the config", null, keys.length === 0 ? note("Nothing.")
      : fixed(table(["Key", ...paths], keys.map((key) => [cell(html("code", null, key)), data.runs.map((each) => cell(String(each.config[key] ?? "")))])))),
    card("Time of each kernel", null, plot("The time of each kernel in each run", "bar", {
      labels: plotted.map((name) => (name.length > 28 ? `${name.slice(0, 27)}…` : name)),
      datasets: data.runs.map((each, i) => ({
        label: each.path, data: plotted.map((name) => timeOf(each, name)), backgroundColor: [GREY, BLUE, ORANGE, GREEN, PURPLE][i % 5], borderRadius: 3, maxBarThickness: 48,
      })),
    }, { scales: { x: { grid: { display: false } }, y: { title: titled("µs") } } })),
    names.slice(0, 100).map((name) => kernelComparison(name, paths)),
  ];
}

function drawNavigation() {
  const wanted = byId("filter").value.toLowerCase();
  byId("kernels").replaceChildren(...run.kernels.filter((kernel) => kernel.name.toLowerCase().includes(wanted)).map((kernel) =>
    html("button", { class: kernel === shown ? "tab chosen" : "tab", title: kernel.name, onclick: () => show(kernel) },
      html("span", { class: "pair" }, html("span", { class: "clip" }, kernel.name), html("small", null, isTimed(kernel) && duration(kernel.time))),
      isTimed(kernel) && meter(ratio(kernel.time, run.kernels[0].time)))));
  for (const view of ["overview", "comparison"]) byId(`show-${view}`).classList.toggle("chosen", shown === view);
  byId("command").textContent = run.command.join(" ");
  byId("gpu").textContent = run.config["device.name"];
}

// The part of the URL after its #, which leads to what is shown.
function fragment() {
  const parts = new URLSearchParams(typeof shown === "string" ? { view: shown } : { kernel: shown.name });
  if (run !== data.runs[0]) parts.set("run", data.runs.indexOf(run) + 1);
  return `#${parts}`;
}

// A kernel's name may be given without its parameters.
function showFragment() {
  const parts = new URLSearchParams(location.hash.slice(1));
  run = data.runs[parts.get("run") - 1] ?? data.runs[0];
  byId("run").selectedIndex = data.runs.indexOf(run);
  const name = parts.get("kernel");
  const kernel = kernelNamed(name) ?? run.kernels.find((each) => each.name.replace(/^void |\(.*$/g, "") === name);
  const first = data.runs.length > 1 ? "comparison" : run.kernels.length === 1 && run.warnings.length + run.ranges.length === 0 ? run.kernels[0] : "overview";
  draw(kernel ?? (name !== null || parts.get("view") === "overview" ? "overview" : first));
  if (name !== null && !kernel) byId("main").prepend(html("div", { class: "warning" }, `This run has no kernel ${name}`));
}

// With a line of the PTX, a kernel opens at its code.
function show(view, ptxLine) {
  draw(view, ptxLine);
  if (location.hash !== fragment()) history.pushState(null, "", fragment());
}

function draw(view, ptxLine) {
  shown = view;
  for (const chart of charts) chart.destroy();
  const code = view.code && codeCard(view);
  const parts = view === "overview" ? overview() : view === "comparison" ? comparison() : kernelView(view, code);
  byId("main").replaceChildren();
  fill(byId("main"), null, parts).scrollTop = 0;
  charts = chartsToDraw.splice(0).map((drawChart) => drawChart());
  code?.mark(ptxLine ?? view.findings[0]?.spots[0]?.ptx_line);
  if (ptxLine !== undefined) code?.element.scrollIntoView({ block: "center" });
  drawNavigation();
}

byId("run-choice").hidden = byId("show-comparison").hidden = data.runs.length === 1;
byId("run").append(...data.runs.map((each) => new Option(each.path)));
byId("run").onchange = () => {
  run = data.runs[byId("run").selectedIndex];
  show(typeof shown === "string" ? "overview" : kernelNamed(shown.name) ?? "overview");
};
byId("filter").oninput = drawNavigation;
for (const view of ["overview", "comparison"]) byId(`show-${view}`).onclick = () => show(view);
window.onpopstate = showFragment;
showFragment();
