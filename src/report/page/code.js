// The source beside its PTX, with what happened on each line.
const timeOn = (counts) => sum(Object.entries(counts).filter(([name]) => name === "issued" || name.startsWith("stall.")).map(([, cycles]) => cycles));

function addCounts(sums, counts) {
  for (const [name, value] of Object.entries(counts)) sums[name] = (sums[name] ?? 0) + value;
}

// Flaws are shown only on lines that have a fair part of the kernel's work of that kind.
function badgesOf(counts, totals, isSource) {
  const of = (name) => counts[name] ?? 0;
  const matters = (name, total) => ratio(of(name), total) >= 0.02;
  const badges = [];
  const add = (kind, text) => badges.push(html("span", { class: `badge ${kind}` }, text));
  const sectors = sum(["load", "store", "atomic"].map((access) => totals[`${access}_sectors`] ?? 0));
  for (const access of ["load", "store"]) {
    const [all, excess] = [of(`${access}_sectors`), of(`${access}_excess_sectors`)];
    if (ratio(excess, all) >= 0.3 && matters(`${access}_excess_sectors`, sectors))
      add("bad", `uncoalesced ${access}s: ${ratio(all, all - excess).toFixed(1)}× the sectors`);
  }
  if (matters("atomic_sectors", sectors)) add("bad", `atomics: ${percent(of("atomic_sectors") / sectors)} of the sectors`);
  if (ratio(of("shared_conflicts"), of("shared_passes")) >= 0.15 && matters("shared_conflicts", totals.shared_passes))
    add("bad", `bank conflicts: ${ratio(of("shared_passes"), of("shared_passes") - of("shared_conflicts")).toFixed(1)}× the passes`);
  const lanes = ratio(of("lanes"), of("executions"));
  if (lanes > 0 && lanes <= 24 && matters("issued", totals.issued * (isSource ? 1 : 0.5))) add("bad", `divergence: ${lanes.toFixed(0)} of 32 threads`);
  const time = timeOn(totals);
  for (const [name, cycles] of Object.entries(counts).sort((a, b) => b[1] - a[1])) {
    if (name.startsWith("stall.") && cycles / time >= 0.05) add("", `waits: ${words(name.slice("stall.".length))} ${percent(cycles / time)}`);
  }
  if (!isSource && of("awaited") / time >= 0.05) add("", `awaited ${percent(of("awaited") / time)}`);
  return badges.length > 0 && html("div", { class: "badges" }, badges);
}

// Returns the card, and a function that marks a line of the PTX together with its source.
function codeCard(kernel) {
  const lines = kernel.lines ?? {};
  const totals = {};
  for (const counts of Object.values(lines)) addCounts(totals, counts);
  const time = timeOn(totals);
  const ptx = kernel.code.ptx.map(([number, text, file, line]) => ({ number, text, key: line ? `${file}:${line}` : `ptx:${number}` }));
  const sourceCounts = {};
  for (const { number, key } of ptx) addCounts(sourceCounts[key] ??= {}, lines[number] ?? {});

  const choose = (key, number) => {
    for (const pane of panes) {
      const rows = [...pane.querySelectorAll("tr[data-key]")];
      for (const row of rows) row.classList.toggle("chosen", row.dataset.key === key);
      const chosen = rows.filter((row) => row.dataset.key === key);
      const best = chosen.find((row) => row.dataset.ptx === String(number)) ?? chosen.sort((a, b) => b.dataset.time - a.dataset.time)[0];
      const isSeen = best && best.offsetTop > pane.scrollTop + 30 && best.offsetTop + best.offsetHeight < pane.scrollTop + pane.clientHeight;
      if (best && !isSeen) pane.scrollTop = best.offsetTop - pane.clientHeight / 2;
    }
  };
  const row = (key, number, text, counts, isSource) => {
    const share = ratio(timeOn(counts ?? {}), time);
    const energyShare = ratio(counts?.picojoules ?? 0, totals.picojoules);
    const pick = () => choose(key, isSource ? undefined : number);
    return html("tr", counts && {
      "data-key": key, "data-ptx": isSource ? "" : number, "data-time": share, tabindex: 0,
      title: Object.entries(counts).map(([name, value]) => `${name}: ${whole(value)}`).join("\n"),
      onclick: pick, onkeydown: (event) => { if (event.key === "Enter") pick(); },
    },
    html("td", { class: "heat", style: `--share: ${100 * share}%` }, share >= 0.005 && percent(share)),
    html("td", { class: "energy" }, energyShare >= 0.005 && percent(energyShare)),
    html("td", { class: "line" }, number),
    html("td", { class: "text" }, text, counts && badgesOf(counts, totals, isSource)));
  };
  const pane = (id, name, rows) => html("div", { class: "pane", id }, html("table", null,
    html("tr", null, html("th", { class: "number" }, "time"),
      html("th", { class: "number", title: kernel.energy ? `share of the dynamic energy, ${energy(kernel.dynamic_joules)}` : "" }, "energy"),
      html("th", { class: "number" }, "line"), html("th", null, name)), rows));
  const heading = (text) => html("tr", { class: "file" }, html("td", { colspan: 4 }, text));

  const hasText = kernel.code.files.some((file) => file.lines.length > 0);
  const sourceRows = kernel.code.files.map((file, index) => [
    heading(file.lines.length > 0 ? file.path : `${file.path} could not be read`),
    file.lines.map(([number, text], i) => [
      i > 0 && file.lines[i - 1][0] !== number - 1 && heading("⋯"),
      row(`${index}:${number}`, number, text, sourceCounts[`${index}:${number}`], true)])]);
  const panes = [
    hasText && pane("source", "source", sourceRows),
    pane("ptx", "PTX", ptx.map(({ number, text, key }) => row(key, number, text, lines[number], false)))].filter(Boolean);
  const remark = hasText ? "click a line to see its counterpart; hover for its counters"
    : kernel.code.files.length > 0 ? `the source could not be read: ${kernel.code.files[0].path}`
      : "compile with -lineinfo (in OpenCL, -g) to see the source";
  const element = card(hasText ? "Source and PTX" : "PTX", remark, html("div", { class: "panes" }, panes),
    kernel.profiled < kernel.launches && note(`From ${whole(kernel.profiled)} of the ${whole(kernel.launches)} launches.`));
  const mark = (number) => {
    const key = ptx.find((line) => line.number === number)?.key;
    choose(key, key?.startsWith("ptx") ? number : undefined);
  };
  return { element, mark };
}
