// Block against cap: by time for a run, and by occupancy for a plan.

/**
 * Light yellow to dark blue. Lightness alone carries the order, so it reads in any colour vision
 * and in grey.
 */
function shade(fraction) {
  const stops = [
    [253, 231, 85],
    [120, 198, 121],
    [42, 145, 150],
    [48, 88, 150],
    [38, 36, 92],
  ];
  const place = Math.min(Math.max(fraction, 0), 1) * (stops.length - 1);
  const i = Math.min(Math.floor(place), stops.length - 2);
  const mix = (value, channel) => Math.round(value + (place - i) * (stops[i + 1][channel] - value));
  return `rgb(${stops[i].map(mix)})`;
}

/** Sorts the rows' values into at most `most` bins, each named for its first. */
function binsOf(rows, nameOf, compare, most) {
  const names = [...new Map(rows.map((row) => [nameOf(row), row])).values()]
    .sort(compare)
    .map(nameOf);
  const width = Math.ceil(names.length / most);
  const places = new Map(names.map((name, i) => [name, Math.floor(i / width)]));
  return {
    names: names.filter((_, i) => i % width === 0),
    placeOf: (row) => places.get(nameOf(row)),
  };
}

/** Where a row lies on the colour scale, or null if it has failed, and the scale's labels. */
function heatScale(sweep) {
  if (sweep.timed.length === 0) {
    const level = (row) => (row.status === "planned" ? 1 - row.occupancy : null);
    return {title: "theoretical occupancy", level, labels: ["100%", "75%", "50%", "25%", "0%"]};
  }
  // The differences that decide lie near the best, so they get most of the scale.
  const level = (row) => (row.time === null ? null : Math.cbrt(row.time / sweep.timed[0].time - 1));
  return {
    title: "slower than the fastest by",
    level,
    labels: ["0%", "1.6%", "13%", "42%", "2x or more"],
  };
}

function colourKey({title, labels}) {
  const key = svg("svg", {viewBox: "0 0 560 32", role: "img", "aria-label": "Colour scale"});
  key.append(svg("text", {x: 232, y: 12, "text-anchor": "end"}, title));
  for (let i = 0; i < 40; ++i)
    key.append(svg("rect", {x: 240 + 7 * i, y: 2, width: 7.5, height: 12, fill: shade(i / 39)}));
  labels.forEach((text, i) =>
    key.append(svg("text", {x: 240 + 70 * i, y: 28, "text-anchor": "middle"}, text)),
  );
  return key;
}

function heatMap(sweep) {
  const blocks = binsOf(
    sweep.rows,
    (row) => row.block,
    (a, b) => a.threads - b.threads || parseInt(a.block) - parseInt(b.block),
    64,
  );
  const caps = binsOf(sweep.rows, capName, (a, b) => capOrder(a) - capOrder(b), 24);
  const scale = heatScale(sweep);
  const cells = new Map();
  for (const row of sweep.rows) {
    const key = blocks.placeOf(row) * caps.names.length + caps.placeOf(row);
    const cell = cells.get(key) ?? cells.set(key, {row, count: 0}).get(key);
    ++cell.count;
    if ((scale.level(row) ?? Infinity) < (scale.level(cell.row) ?? Infinity)) cell.row = row;
  }

  const chart = new Chart(
    "Heat map of block against register cap",
    {title: "block", names: blocks.names},
    {title: "register cap", names: caps.names},
    Math.min(288, 70 + 36 * caps.names.length),
  );
  const [width, height] = [chart.x(1) - chart.x(0), chart.y(0) - chart.y(1)];
  const failed = {shape: "cross", style: "hollow dots", size: Math.min(width / 4, height / 4, 4)};
  const entries = new Map();
  for (const {row, count} of cells.values()) {
    const [x, y, level] = [blocks.placeOf(row), caps.placeOf(row), scale.level(row)];
    const tip = () => rowTip(row) + (count > 1 ? `\nthe best of ${count} rows in this cell` : "");
    const look = level === null ? {class: "cell void"} : {class: "cell", fill: shade(level)};
    chart.add("rect", {
      x: chart.x(x - 0.5),
      y: chart.y(y + 0.5),
      width: width - 0.6,
      height: height - 0.6,
      tip,
      ...look,
    });
    if (level !== null) continue;
    chart.mark(x, y, failed, tip);
    entries.set(failed, "failed or cannot launch");
  }
  for (const [index, shape, name] of [
    [sweep.baseline, "diamond", "baseline"],
    [sweep.best, "star", "best"],
  ]) {
    if (index === null) continue;
    const look = {shape, style: "inlaid", size: 4.5};
    chart.mark(blocks.placeOf(sweep.rows[index]), caps.placeOf(sweep.rows[index]), look);
    entries.set(look, name);
  }
  const key = sweep.rows.some((row) => scale.level(row) !== null) ? [colourKey(scale)] : [];
  return figure(
    "heat-map",
    "Block against cap",
    chart.node,
    ...key,
    legend([...entries].reverse()),
  );
}
