// One launch of the winner and one of the baseline, over time.

/** A launch this many times as long as the other would squeeze it, so each gets its own axis. */
const MOST_ON_ONE_AXIS = 3;

/** In a tuned program, the sweep's winner was traced, and another row may have won in the end. */
const timelineLook = ({isBest, isBaseline}) => (isBest ? BEST : isBaseline ? BASELINE : SERIES[0]);

function timelinePanel(timelines, height) {
  const longest = extent(timelines.map((timeline) => timeline.ends.at(-1)))[1];
  const x = {title: "time from the launch's start, µs", from: 0, to: 1.02 * longest, format: plain};
  const chart = new Chart("Occupancy over time", x, occupancyAxis("occupancy; busy SMs"), height);
  for (const timeline of timelines) {
    const {ends, occupancy, busy, tailBegins} = timeline;
    const {style} = timelineLook(timeline);
    const middles = ends.map((end, i) => (end + (ends[i - 1] ?? 0)) / 2);
    const curve = (values) => [[0, 0], ...middles.map((at, i) => [at, values[i]]), [ends.at(-1), 0]];
    chart.trace(curve(busy), `${style} thin`);
    chart.trace(curve(occupancy), style);
    const last = ends.findLastIndex((end) => end <= tailBegins);
    const tip = [
      timeline.label,
      `the tail lasts from ${duration(tailBegins)} to ${duration(ends.at(-1))}`,
      `${percent(timeline.lost)} of the time is lost to it`,
    ].join("\n");
    chart.mark(middles[last], occupancy[last], timelineLook(timeline), tip);
  }
  return chart.node;
}

/** The sweep must have a timeline. */
function timelineChart({timelines}) {
  const [shortest, longest] = extent(timelines.map((timeline) => timeline.ends.at(-1)));
  const panels =
    longest > MOST_ON_ONE_AXIS * shortest
      ? timelines.map((timeline) => timelinePanel([timeline], 170))
      : [timelinePanel(timelines, 320)];
  const entries = timelines.map((timeline) => [
    timelineLook(timeline),
    `${timeline.label}: ${percent(timeline.lost)} lost to the tail`,
  ]);
  return figure(
    "timeline",
    "Occupancy over time",
    ...panels,
    legend(entries),
    aside("Thick: occupancy over all SMs. Thin: the SMs that have work. A mark begins the tail."),
  );
}
