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
  "maxnreg",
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

/** A row's limit on registers, by any mechanism. */
function capName(row) {
  if (row.maxnreg !== null) return `maxnreg ${row.maxnreg}`;
  return row.minBlocks === null ? String(row.cap ?? "none") : `min ${row.minBlocks}`;
}

/** No cap sorts above every cap, and bounds above that, the tightest first. */
function capOrder(row) {
  if (row.maxnreg !== null) return row.maxnreg + 0.5;
  return row.minBlocks === null ? (row.cap ?? 256) : 1000 - row.minBlocks;
}

function rowName(row) {
  const limits = [
    row.cap !== null && `cap ${row.cap}`,
    row.minBlocks !== null && `min_blocks ${row.minBlocks}`,
    row.maxnreg !== null && `maxnreg ${row.maxnreg}`,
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
