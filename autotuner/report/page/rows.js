// A sweep's rows, from the lists that html_data.cpp writes.

const FIELDS = ["block", "threads",  "cap", "parameters", "status", "reason", "rank", "sameAs", "achieved",
                "regs", "spills", "shared", "capIgnored",  "occupancy", "limiter", "time", "low", "high", "samples"];

function readSweep({head, rows}) {
  const read = (cells, index) => {
    const row = {index};
    FIELDS.forEach((field, i) => { row[field] = cells[i]; });
    return row;
  };
  const sweep = {...head, rows: rows.map(read)};
  sweep.timed = sweep.rows.filter((row) => row.time !== null).sort((a, b) => a.time - b.time);
  return sweep;
}

const capName = (cap) => (cap === null ? "none" : String(cap));
/** No cap sorts above every cap. */
const capOrder = (cap) => cap ?? 256;
const rowName = (row) =>
  [`block ${row.block}`, row.cap === null ? "no cap" : `cap ${row.cap}`, row.parameters].filter(Boolean).join(", ");

function rowTip(row) {
  const lines = [rowName(row)];
  if (row.time !== null) lines.push(`${timing(row)}, rank ${row.rank}`);
  if (row.occupancy !== null) {
    const achieved = row.achieved === null ? "" : `, achieved ${percent(row.achieved)}`;
    lines.push(`occupancy ${percent(row.occupancy)}${achieved}, limited by ${row.limiter}`);
  }
  if (row.regs !== null) lines.push(`${row.regs} registers, ${row.spills} bytes of spills`);
  if (row.reason) lines.push(`${row.status}: ${row.reason}`);
  return lines.join("\n");
}
