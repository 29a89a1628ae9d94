// The charts of one sweep. Each returns a figure, which says why if it has nothing to show.

const DOT = {shape: "circle", style: "dots", size: 2.5};
const BEST = {shape: "star", style: "series-2", size: 7};
const BASELINE = {shape: "diamond", style: "series-1", size: 6};

/**
 * Marks the baseline and the best row at the places that `placeOf` gives, and returns their legend
 * entries.
 */
function markChosen(chart, sweep, placeOf) {
  const entries = [];
  const chosen =
    sweep.best === sweep.baseline
      ? [[sweep.best, BEST, "best and baseline"]]
      : [
          [sweep.baseline, BASELINE, "baseline"],
          [sweep.best, BEST, "best"],
        ];
  for (const [index, look, name] of chosen) {
    const place = placeOf(sweep.rows[index]);
    if (!place) continue;
    chart.mark(...place, look, rowTip(sweep.rows[index]));
    entries.unshift([look, `${name}: ${rowName(sweep.rows[index])}`]);
  }
  return entries;
}

function frontierChart(sweep, chosen) {
  const title = "Time against occupancy";

  // A few very slow rows would flatten the part that matters, so they are left out unless the
  // frontier is among them.
  const [fastest, slowest] = [sweep.timed[0].time, sweep.timed.at(-1).time];
  const near = Math.max(2 * fastest, 1.1 * (sweep.rows[sweep.baseline].time ?? 0));
  const levels = sweep.frontier.map((index) => sweep.rows[index]);
  const showAll = chosen ?? levels.some((row) => row.time > near);
  const y = timeAxis([fastest, showAll ? slowest : Math.min(near, slowest)]);
  const chart = new Chart(title, occupancyAxis("theoretical occupancy"), y);
  const placeOf = (row) => (row.time === null ? null : [row.occupancy, Math.min(row.time, y.to)]);
  const lookOf = (row, look) => (row.time > y.to ? {...look, shape: "up"} : look);

  // With nothing above it, the level may be no knee at all.
  const knee = sweep.sample ? "knee of the sample" : "knee";
  if (levels.length > 1)
    chart.upright(
      sweep.knee,
      `${sweep.knee < levels.at(-1).occupancy ? knee : "highest swept"}, ${percent(sweep.knee)}`,
    );
  for (const row of sweep.timed)
    chart.sparseMark(...placeOf(row), lookOf(row, DOT), () => rowTip(row));
  levels.slice(1).forEach((row, i) => {
    // A line along the top edge would look like a plateau.
    if (Math.min(row.time, levels[i].time) <= y.to)
      chart.trace([levels[i], row].map(placeOf), SERIES[0].style);
  });
  for (const row of levels)
    chart.mark(...placeOf(row), lookOf(row, {...SERIES[0], size: 3.5}), rowTip(row));
  const entries = [
    ...markChosen(chart, sweep, placeOf),
    [SERIES[0], "frontier: the best at each level"],
    [DOT, "other rows"],
  ];
  if (slowest > y.to)
    entries.push([{...DOT, shape: "up"}, `off the scale, up to ${duration(slowest)}`]);

  const result = figure("frontier", title, chart.node, legend(entries));
  if (slowest > near) {
    result.firstChild.append(
      checkbox("whole range", showAll, (all) => result.replaceWith(frontierChart(sweep, all))),
    );
  }
  return result;
}

function stepTip(ladder, step) {
  const achieved = step.achieved === null ? "" : `, achieved ${percent(step.achieved)}`;
  return [
    ladder.label,
    timing(step),
    `${plural(step.blocks, "block")} an SM: occupancy ${percent(step.occupancy)}${achieved}`,
    `${step.shared} bytes of dynamic shared memory, carve-out ${ladder.carveout}%`,
    step.state.replaceAll("_", " ") + (step.reason && `: ${step.reason}`),
  ].join("\n");
}

function ladderChart(sweep) {
  const title = "The ladder: only occupancy changes";
  const ladders = sweep.ladders.filter((ladder) => ladder.steps.length > 0);
  if (ladders.length === 0) return figure("ladder", title, aside("No ladder was measured."));
  const steps = ladders.flatMap((ladder) => ladder.steps);
  const x = occupancyAxis("occupancy allowed", extent(steps.map((step) => step.occupancy))[1]);
  const chart = new Chart(title, x, timeAxis(steps.map((step) => step.time)));
  const ring = {shape: "circle", style: "ring", size: 9};
  const dropped = (style) => ({shape: "cross", style: `${style} hollow`, size: 4});
  const entries = ladders.map((ladder, i) => {
    const look = SERIES[i % SERIES.length];
    const looks = {
      confirmed: look,
      unconfirmed: {...look, style: `${look.style} hollow`},
      did_not_take: dropped(look.style),
    };
    const held = ladder.steps.filter((step) => step.state !== "did_not_take");
    chart.trace(
      held.map((step) => [step.occupancy, step.time]),
      look.style,
    );
    for (const step of ladder.steps) {
      chart.mark(step.occupancy, step.time, looks[step.state], stepTip(ladder, step));
      if (step.enough) chart.mark(step.occupancy, step.time, ring);
    }
    return [look, ladder.label];
  });
  if (steps.some((step) => step.enough)) entries.push([ring, "the least occupancy that is enough"]);
  if (steps.some((step) => step.state === "unconfirmed"))
    entries.push([{...DOT, style: "dots hollow"}, "hollow: unconfirmed"]);
  if (steps.some((step) => step.state === "did_not_take"))
    entries.push([dropped("dots"), "the limit did not take"]);
  return figure("ladder", title, chart.node, legend(entries));
}

function resourceChart(sweep) {
  const title = "Registers and spills against cap";
  // One row for each cap, as near to the best row's parameters and block as there is one.
  const model = sweep.rows[sweep.best ?? sweep.baseline];
  const likeness = (row) => 2 * (row.parameters === model.parameters) + (row.block === model.block);
  const byCap = new Map();
  for (const row of sweep.rows) {
    const cap = capOrder(row);
    if (row.regs !== null && (!byCap.has(cap) || likeness(row) > likeness(byCap.get(cap))))
      byCap.set(cap, row);
  }
  if (byCap.size === 0) return figure("resources", title, aside("Nothing compiled."));
  const rows = [...byCap.values()].sort((a, b) => capOrder(a) - capOrder(b));
  if (rows[0].spills === null)
    return figure(
      "resources",
      title,
      aside(`${resourcesText(rows[0])}. Caps and spills need the source.`),
    );
  const panel = (field, name, look) => {
    const most = Math.max(extent(rows.map((row) => row[field]))[1], 8);
    const chart = new Chart(
      `${name} against cap`,
      {title: "register cap", names: rows.map((row) => capName(row))},
      {title: name, from: 0, to: 1.05 * most},
      160,
    );
    const width = Math.min(0.7 * (chart.x(1) - chart.x(0)), 40);
    rows.forEach((row, i) => {
      const tip = `${rowName(row)}\n${resourcesText(row)}${row.capIgnored ? "\ncap ignored" : ""}`;
      const top = chart.y(row[field]);
      chart.add("rect", {
        x: chart.x(i) - width / 2,
        y: top,
        width,
        height: chart.y(0) - top,
        class: `mark ${look.style}`,
        tip,
      });
      if (rows.length <= 16)
        chart.add("text", {x: chart.x(i), y: top - 3, "text-anchor": "middle"}, String(row[field]));
    });
    return chart.node;
  };
  return figure(
    "resources",
    title,
    panel("regs", "registers", SERIES[0]),
    panel("spills", "spill bytes", SERIES[1]),
    aside(`For each thread${model.parameters && `, with ${model.parameters}`}.`),
  );
}

function achievedChart(sweep) {
  const title = "Achieved against theoretical occupancy";
  const rows = sweep.timed.filter((row) => row.achieved !== null);
  if (rows.length === 0) {
    return figure(
      "achieved",
      title,
      aside(`Achieved occupancy was not measured: ${sweep.whyNoAchieved}.`),
    );
  }
  const chart = new Chart(
    title,
    occupancyAxis("theoretical occupancy"),
    occupancyAxis("achieved occupancy"),
  );
  chart.add("line", {
    class: "guide",
    x1: chart.x(0),
    y1: chart.y(0),
    x2: chart.x(1),
    y2: chart.y(1),
  });
  const placeOf = (row) => (row.achieved === null ? null : [row.occupancy, row.achieved]);
  for (const row of rows) chart.sparseMark(...placeOf(row), DOT, () => rowTip(row));
  const entries = [...markChosen(chart, sweep, placeOf), [DOT, "other rows"]];
  return figure(
    "achieved",
    title,
    chart.node,
    legend(entries),
    aside("On the dashed line, every place for a warp is always taken."),
  );
}
