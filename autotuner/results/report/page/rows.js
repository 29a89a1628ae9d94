// A sweep's rows, from the lists that html_data.cpp writes.

const FIELDS = [
  "block",
  "threads",
  "cap",
  "parameters",
  "status",
  "reason",
  "rank",
  "sameAs",
  "achieved",
  "regs",
  "spills",
  "shared",
  "capIgnored",
  "occupancy",
  "limiter",
  "time",
  "low",
  "high",
  "samples",
  "minBlocks",
  "overBounds",
];

function readSweep({head, rows}) {
  const read = (cells, index) => {
    const row = {index};
    FIELDS.forEach((field, i) => {
      row[field] = cells[i] ?? null;
    });
    return row;
  };
  const sweep = {...head, rows: rows.map(read)};
  sweep.timed = sweep.rows.filter((row) => row.time !== null).sort((a, b) => a.time - b.time);
  return sweep;
}

/** A row's limit on registers, by either mechanism. */
const capName = (row) =>
  row.minBlocks === null ? String(row.cap ?? "none") : `min ${row.minBlocks}`;
/** No cap sorts above every cap, and bounds above that, the tightest first. */
const capOrder = (row) => (row.minBlocks === null ? (row.cap ?? 256) : 1000 - row.minBlocks);

function rowName(row) {
  const limits = [
    row.cap !== null && `cap ${row.cap}`,
    row.minBlocks !== null && `min_blocks ${row.minBlocks}`,
  ];
  return [`block ${row.block}`, limits.filter(Boolean).join(", ") || "no cap", row.parameters]
    .filter(Boolean)
    .join(", ");
}

const resourcesText = (row) =>
  `${row.regs} registers${row.spills === null ? "" : `, ${row.spills} bytes of spills`}`;

function rowTip(row) {
  const lines = [rowName(row)];
  if (row.time !== null) lines.push(`${timing(row)}, rank ${row.rank}`);
  if (row.occupancy !== null) {
    const achieved = row.achieved === null ? "" : `, achieved ${percent(row.achieved)}`;
    lines.push(`occupancy ${percent(row.occupancy)}${achieved}, limited by ${row.limiter}`);
  }
  if (row.regs !== null) lines.push(resourcesText(row));
  if (row.reason) lines.push(`${row.status}: ${row.reason}`);
  return lines.join("\n");
}
