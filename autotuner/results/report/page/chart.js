// Axes and marks. An axis is {title, from, to, log?, format?}, or {title, names} for a list of
// categories.

const SHAPES = {
  circle: (r) => `M${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0`,
  square: (r) => `M${-r},${-r}h${2 * r}v${2 * r}h${-2 * r}z`,
  diamond: (r) => `M0,${-1.3 * r}L${1.3 * r},0L0,${1.3 * r}L${-1.3 * r},0z`,
  up: (r) => `M0,${-r}L${r},${r}L${-r},${r}z`,
  cross: (r) => `M${-r},${-r}L${r},${r}M${r},${-r}L${-r},${r}`,
  star: (r) =>
    "M" +
    Array.from({length: 10}, (_, i) => {
      const [reach, angle] = [(i % 2 ? 0.6 : 1.4) * r, (i * Math.PI) / 5];
      return `${(reach * Math.sin(angle)).toFixed(1)},${(-reach * Math.cos(angle)).toFixed(1)}`;
    }).join("L") +
    "z",
};
const SERIES = ["circle", "square", "diamond"].map((shape, i) => ({
  shape,
  style: `series-${i}`,
  size: 4,
}));

function mark(x, y, {shape, style, size}, tip) {
  const transform = `translate(${x.toFixed(1)},${y.toFixed(1)})`;
  return svg("path", {d: SHAPES[shape](size), transform, class: `mark ${style}`, tip});
}

function ticksOf({from, to, log}) {
  if (log && to / from > 5) {
    const decades = Math.log10(to / from);
    const ticks = [];
    for (
      let power = Math.floor(Math.log10(from));
      power <= Math.log10(to);
      power += Math.ceil(decades / 8)
    ) {
      for (const digit of decades > 3 ? [1] : [1, 2, 5]) ticks.push(digit * 10 ** power);
    }
    return ticks.filter((tick) => tick >= from && tick <= to);
  }
  const unit = 10 ** Math.floor(Math.log10((to - from) / 6));
  const step = unit * [1, 2, 5, 10].find((factor) => (to - from) / (unit * factor) <= 6.5);
  const first = Math.ceil(from / step);
  return Array.from(
    {length: Math.floor(to / step + 1e-9) - first + 1},
    (_, i) => (first + i) * step,
  );
}

/**
 * An axis of time around these values: from a little under to a little over, and logarithmic if
 * they range widely.
 */
function timeAxis(values) {
  const [least, most] = extent(values);
  const log = most > 4 * least;
  const room = Math.max(0.05 * (most - least), 0.01 * least);
  const [from, to] = log
    ? [least * (least / most) ** 0.05, most * (most / least) ** 0.05]
    : [least - room, most + room];
  return {title: `time, µs${log ? " (log scale)" : ""}`, from, to, log, format: plain};
}

const occupancyAxis = (title, most = 1) => ({title, from: 0, to: most * 1.03, format: percent});

class Chart {
  constructor(description, x, y, height = 320) {
    this.box = {left: 66, right: 548, top: 16, bottom: height - 42};
    this.node = svg("svg", {viewBox: `0 0 560 ${height}`, role: "img", "aria-label": description});
    this.x = Chart.scale(x, this.box.left, this.box.right);
    this.y = Chart.scale(y, this.box.bottom, this.box.top);
    this.taken = new Set();
    const {left, right, top, bottom} = this.box;
    for (const [value, text] of Chart.labels(x, (right - left) / 7.5, (name) => name.length + 1)) {
      const at = this.x(value);
      if (!x.names) this.add("line", {class: "grid", x1: at, x2: at, y1: top, y2: bottom});
      this.add("text", {x: at, y: bottom + 16, "text-anchor": "middle"}, text);
    }
    for (const [value, text] of Chart.labels(y, (bottom - top) / 14, () => 1)) {
      const at = this.y(value);
      if (!y.names) this.add("line", {class: "grid", x1: left, x2: right, y1: at, y2: at});
      this.add("text", {x: left - 6, y: at + 4, "text-anchor": "end"}, text);
    }
    const title = {class: "axis-title", "text-anchor": "middle"};
    this.add("text", {...title, x: (left + right) / 2, y: height - 6}, x.title);
    this.add(
      "text",
      {...title, transform: `translate(12,${(top + bottom) / 2}) rotate(-90)`},
      y.title,
    );
  }

  static scale(axis, start, end) {
    const warp = axis.log ? Math.log : (value) => value;
    const [from, to] = axis.names
      ? [-0.5, axis.names.length - 0.5]
      : [warp(axis.from), warp(axis.to)];
    return (value) => start + ((end - start) * (warp(value) - from)) / (to - from);
  }

  /** Pairs of a value and its text. Of categories, only as many as there is room for. */
  static labels(axis, room, roomFor) {
    if (!axis.names) return ticksOf(axis).map((tick) => [tick, (axis.format ?? compact)(tick)]);
    const stride = Math.ceil((axis.names.length * extent(axis.names.map(roomFor))[1]) / room);
    return axis.names.map((name, i) => [i, name]).filter(([i]) => i % stride === 0);
  }

  add(tag, attributes, ...children) {
    return this.node.appendChild(svg(tag, attributes, ...children));
  }

  mark(x, y, look, tip) {
    this.node.append(mark(this.x(x), this.y(y), look, tip));
  }

  /** A mark, unless one already covers that spot. That keeps a chart of 100,000 rows light. */
  sparseMark(x, y, look, tip) {
    const spot = Math.round(this.x(x) / 3) * 1000 + Math.round(this.y(y) / 3);
    if (this.taken.has(spot)) return;
    this.taken.add(spot);
    this.mark(x, y, look, tip);
  }

  trace(points, style) {
    const places = points.map(([x, y]) => `${this.x(x).toFixed(1)},${this.y(y).toFixed(1)}`);
    this.add("polyline", {class: `trace ${style}`, points: places.join(" ")});
  }

  upright(x, text) {
    const at = this.x(x);
    this.add("line", {class: "guide", x1: at, x2: at, y1: this.box.top, y2: this.box.bottom});
    this.add(
      "text",
      {
        class: "label",
        x: Math.min(at, this.box.right - 3.5 * text.length),
        y: this.box.top - 4,
        "text-anchor": "middle",
      },
      text,
    );
  }

  label(x, y, text) {
    const rightward = this.x(x) < this.box.left + 8 * text.length;
    const place = {
      x: this.x(x) + (rightward ? -4 : -8),
      y: Math.max(this.y(y) - 14, 26),
      "text-anchor": rightward ? "start" : "end",
    };
    this.add("text", {class: "label", ...place}, text);
  }
}

/** Entries are pairs of a look and its meaning. */
function legend(entries) {
  const entry = ([look, text]) =>
    html(
      "span",
      {},
      svg("svg", {viewBox: "-8 -8 16 16", "aria-hidden": true}, mark(0, 0, {...look, size: 5})),
      text,
    );
  return html("div", {class: "legend"}, ...entries.map(entry));
}

const aside = (text) => html("p", {class: "aside"}, text);
const figure = (name, title, ...parts) =>
  html("figure", {"data-chart": name}, html("figcaption", {}, title), ...parts);
