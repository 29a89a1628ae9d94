// A kernel across its problem sizes.

function curveChart(curve, hasSingle, name, title, valueOf, axisFor) {
  const series = [
    ["best", "the best for each size"],
    ["baseline", "the baseline"],
  ];
  if (hasSingle) series.push(["single", `the single choice: ${curve.points[0].single.label}`]);
  const pointsOf = (key) => curve.points.filter((point) => point[key] !== null);
  const values = series.flatMap(([key]) =>
    pointsOf(key).map((point) => valueOf(point, point[key].time)),
  );
  const [least, most] = extent(curve.points.map((point) => point.size));
  const log = most > 8 * least;
  const room = log ? (most / least) ** 0.03 : 1.02;
  const x = {
    title: curve.axis + (log ? " (log scale)" : ""),
    from: least / room,
    to: most * room,
    log,
  };
  const y = axisFor(values);
  const chart = new Chart(title, x, y);

  let lastAt = -Infinity;
  for (const {waves, size} of curve.boundaries) {
    if (chart.x(size) - lastAt < (lastAt === chart.x(curve.boundaries[0].size) ? 34 : 24)) continue;
    chart.upright(size, lastAt === -Infinity ? plural(waves, "wave") : compact(waves));
    lastAt = chart.x(size);
  }
  // The later series are smaller, so that all show where they coincide.
  const entries = series.map(([key, meaning], i) => {
    const look = {...SERIES[i], size: [6, 4, 3][i]};
    const placeOf = (point) => [point.size, valueOf(point, point[key].time)];
    chart.trace(pointsOf(key).map(placeOf), look.style);
    for (const point of pointsOf(key)) {
      const lines = [point.problem, point[key].label, duration(point[key].time)];
      if (y.unit) lines.push(`${plain(placeOf(point)[1])} ${y.unit}`);
      if (key === (hasSingle ? "single" : "best") && point.waves !== null)
        lines.push(`${plain(point.waves)} waves`);
      chart.mark(...placeOf(point), look, lines.join("\n"));
    }
    return [look, meaning];
  });
  const note =
    curve.boundaries.length > 0
      ? `Dashed lines: whole waves of ${hasSingle ? "the single choice" : "the best"}.`
      : "";
  if (name === "scaling") {
    for (const [index, text] of [
      [curve.flatUntil, "flat up to here"],
      [curve.linearFrom, "linear from here"],
    ]) {
      if (index === null || (index === curve.linearFrom && text.startsWith("flat"))) continue;
      const point = curve.points[index];
      chart.mark(point.size, point.single.time, {shape: "circle", style: "ring", size: 10});
      chart.label(point.size, point.single.time, text);
    }
  }
  return figure(
    name,
    title + (curve.fixed && `, at ${curve.fixed}`),
    chart.node,
    legend(entries),
    aside(note),
  );
}

function scalingCharts({curves, hasSingle}) {
  return curves.flatMap((curve) => {
    const figures = [
      curveChart(curve, hasSingle, "scaling", "Time against size", (_, us) => us, timeAxis),
    ];
    for (const [amount, unit] of [
      ["bytes", "GB/s"],
      ["operations", "GFLOP/s"],
    ]) {
      if (curve.points.some((point) => point[amount] === null)) continue;
      const axisFor = (values) => ({
        title: `throughput, ${unit}`,
        unit,
        from: 0,
        to: 1.05 * extent(values)[1],
      });
      figures.push(
        curveChart(
          curve,
          hasSingle,
          "throughput",
          "Throughput against size",
          (point, us) => point[amount] / us / 1e3,
          axisFor,
        ),
      );
    }
    return figures;
  });
}
