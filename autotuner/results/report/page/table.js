// Every row of a sweep, a page at a time, to sort and to filter.

const PAGE_ROWS = 20;

/**
 * `value` sorts and compares; `text` shows. A null value is an empty cell, and sorts last either
 * way.
 */
function columnsOf(sweep) {
  const number = (name, value = (row) => row[name], text = String) => ({
    name,
    value,
    text: (row) => text(value(row), row),
    numeric: true,
  });
  const words = (name, value = (row) => row[name]) => ({
    name,
    value: (row) => value(row) || null,
    text: value,
  });
  const share = (name) =>
    number(
      name,
      (row) => (row[name] === null ? null : 100 * row[name]),
      (value) => `${Math.round(value)}%`,
    );
  const note = (row) =>
    [
      row.index === sweep.best && "best",
      row.index === sweep.baseline && "baseline",
      row.capIgnored && "cap ignored",
      row.overBounds && "over bounds",
      row.sameAs !== null &&
        row.index !== sweep.best &&
        row.index !== sweep.baseline &&
        `same as ${rowName(sweep.rows[row.sameAs])}`,
      row.reason,
    ]
      .filter(Boolean)
      .join(", ");
  const columns = [
    number("rank"),
    number(
      "block",
      (row) => row.threads,
      (_, row) => row.block,
    ),
    number("cap", capOrder, (_, row) => capName(row)),
    words("parameters"),
    number("regs"),
    number("spills"),
    number("shared"),
    share("occupancy"),
    share("achieved"),
    words("limiter"),
    number("time", undefined, duration),
    number(
      "95%",
      (row) => row.low,
      (_, row) => bounds(row, "–"),
    ),
    number("n", (row) => row.samples),
    words("status"),
    words("note", note),
  ];
  return columns.filter((column) => sweep.rows.some((row) => column.value(row) !== null));
}

const cellText = (column, row) => (column.value(row) === null ? "" : column.text(row));

const COMPARISONS = {
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};

/**
 * A test for one word of the filter: `regs<=64` and `cap=none` ask one column, and other words any
 * text of the row.
 */
function testFor(word, columns) {
  const [, name, operator, wanted] = word.match(/^(\w+)(<=|>=|!=|<|>|=)(.+)$/) ?? [];
  const column = columns.find((each) => each.name === name);
  if (!column) {
    return (row) =>
      (row.text ??= columns
        .map((each) => cellText(each, row))
        .join(" ")
        .toLowerCase()).includes(word);
  }
  if (operator in COMPARISONS) {
    return (row) =>
      column.value(row) !== null && COMPARISONS[operator](column.value(row), parseFloat(wanted));
  }
  const bare = (text) => text.toLowerCase().replace(/%$/, "");
  return (row) =>
    (bare(cellText(column, row)) === bare(wanted) || column.value(row) === Number(wanted)) ===
    (operator === "=");
}

function sortedBy(rows, column, descending) {
  const keyed = rows.map((row) => [column.value(row), row]);
  keyed.sort(
    ([a], [b]) => (a === null) - (b === null) || (a === b ? 0 : a < b === descending ? 1 : -1),
  );
  return keyed.map(([, row]) => row);
}

class RowTable {
  constructor(sweep) {
    this.sweep = sweep;
    this.columns = columnsOf(sweep);
    const planned = (row) => row.status === "planned";
    this.ranked = [...sweep.rows].sort(
      (a, b) =>
        (a.rank ?? 1e9) - (b.rank ?? 1e9) ||
        (b.index === sweep.best) - (a.index === sweep.best) ||
        a.time - b.time ||
        planned(b) - planned(a),
    );
    this.sorted = this.ranked;
    this.folded = sweep.rows.some((row) => row.sameAs !== null);
    this.body = html("tbody");
    this.heads = this.columns.map((column) => this.head(column));
    const table = html(
      "table",
      {class: "rows"},
      html("thead", {}, html("tr", {}, ...this.heads)),
      this.body,
    );
    this.node = html(
      "div",
      {},
      html("h3", {}, "Configurations"),
      this.controls(),
      html("div", {class: "scroll"}, table),
    );
    this.filter();
  }

  head(column) {
    const button = html("button", {type: "button"}, column.name);
    const head = html("th", {scope: "col", class: column.numeric ? "number" : ""}, button);
    head.addEventListener("click", () => {
      const descending = head.getAttribute("aria-sort") === "ascending";
      for (const each of this.heads) each.removeAttribute("aria-sort");
      head.setAttribute("aria-sort", descending ? "descending" : "ascending");
      this.sorted = sortedBy(this.ranked, column, descending);
      this.filter();
    });
    return head;
  }

  controls() {
    this.search = html("input", {
      type: "search",
      "aria-label": "Filter",
      placeholder: "Filter: words, or regs<=64 cap=none",
    });
    this.search.addEventListener("input", () => this.filter());
    const statuses = [...new Set(this.sweep.rows.map((row) => row.status))];
    this.status = html(
      "select",
      {"aria-label": "Status"},
      html("option", {value: ""}, "any status"),
      ...statuses.map((name) => html("option", {}, name)),
    );
    this.status.addEventListener("change", () => this.filter());
    const turner = (label, by) => {
      const button = html("button", {type: "button"}, label);
      button.addEventListener("click", () => this.show(this.first + by * PAGE_ROWS));
      return button;
    };
    [this.back, this.forward, this.count] = [
      turner("Previous", -1),
      turner("Next", 1),
      html("output"),
    ];
    const fold = checkbox("hide identical rows", true, (folded) => {
      this.folded = folded;
      this.filter();
    });
    return html(
      "div",
      {class: "controls"},
      this.search,
      this.status,
      ...(this.folded ? [fold] : []),
      this.back,
      this.forward,
      this.count,
    );
  }

  isChosen(row) {
    return row.index === this.sweep.best || row.index === this.sweep.baseline;
  }

  filter() {
    const typed = this.search.value.toLowerCase().replace(/\s*(<=|>=|!=|<|>|=)\s*/g, "$1");
    const tests = typed
      .split(/\s+/)
      .filter(Boolean)
      .map((word) => testFor(word, this.columns));
    const status = this.status.value;
    this.matches = this.sorted.filter(
      (row) => (!status || row.status === status) && tests.every((test) => test(row)),
    );
    if (this.folded) {
      // Folding comes last, so that a row which the filter asks for is not hidden behind a twin
      // that it does not.
      const twinOf = (row) => row.sameAs ?? row.index;
      const seen = new Set(this.matches.filter((row) => this.isChosen(row)).map(twinOf));
      this.matches = this.matches.filter(
        (row) => this.isChosen(row) || (!seen.has(twinOf(row)) && seen.add(twinOf(row))),
      );
    }
    this.show(0);
  }

  show(first) {
    this.first = first;
    const page = this.matches.slice(first, first + PAGE_ROWS);
    const line = (row) =>
      html(
        "tr",
        {class: this.isChosen(row) ? "marked" : ""},
        ...this.columns.map((column) =>
          html("td", {class: column.numeric ? "number" : ""}, cellText(column, row)),
        ),
      );
    this.body.replaceChildren(...page.map(line));
    this.count.value = page.length
      ? `${first + 1} to ${first + page.length} of ${this.matches.length}`
      : "No row matches.";
    this.back.disabled = first === 0;
    this.forward.disabled = first + PAGE_ROWS >= this.matches.length;
  }
}
