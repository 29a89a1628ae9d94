// Making elements, and wording numbers. Text goes in as text nodes, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "tip") node.tip = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const percent = (fraction) => `${Math.round(100 * fraction)}%`;
const plain = (number) => String(Number(number.toPrecision(4)));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function compact(number) {
  for (const [unit, size] of [
    ["T", 1e12],
    ["G", 1e9],
    ["M", 1e6],
    ["k", 1e3],
  ]) {
    if (number >= size) return plain(number / size) + unit;
  }
  return plain(number);
}

const unitFor = (us) =>
  us >= 1e6 ? [1e6, 3, "s"] : us >= 1e4 ? [1e3, 2, "ms"] : [1, us < 100 ? 2 : 1, "µs"];

function duration(us) {
  const [unit, digits, name] = unitFor(us);
  return `${(us / unit).toFixed(digits)} ${name}`;
}

/** The 95% bounds, in the unit and with the digits that `duration` gives the time. */
function bounds({time, low, high}, between) {
  const [unit, digits] = unitFor(time);
  return [low, high].map((us) => (us / unit).toFixed(digits)).join(between);
}

const timing = (timed) =>
  `${duration(timed.time)} (95%: ${bounds(timed, " to ")}, ${plural(timed.samples, "sample")})`;

// Math.min(...values) overflows the stack on a long list.
function extent(values) {
  let [least, most] = [Infinity, -Infinity];
  for (const value of values) [least, most] = [Math.min(least, value), Math.max(most, value)];
  return [least, most];
}

function checkbox(label, checked, onChange) {
  const box = html("input", {type: "checkbox"});
  box.checked = checked;
  box.addEventListener("change", () => onChange(box.checked));
  return html("label", {class: "aside"}, box, " " + label);
}
