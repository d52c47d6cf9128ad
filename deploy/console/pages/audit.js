// Audit log: who searched, watched, exported and erased, newest first.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { dateAndTime } from "../format.js";
import { emptyState, header, table } from "../parts/blocks.js";
import { button, field, input } from "../parts/controls.js";

const FIRST = 100;
const MOST = 1000;

export async function auditPage() {
  const list = h("div.stack");
  const wanted = input("text", { type: "search", oninput: draw });
  let entries, limit;

  async function load(most) {
    entries = (await get("audit", { limit: (limit = most) })).map(cells);
    draw();
  }
  function draw() {
    const text = wanted.value.trim().toLowerCase();
    const rows = entries.filter((row) => row.join(" ").toLowerCase().includes(text));
    const older =
      limit < MOST
        ? button("Show older entries", () => load(MOST))
        : h("p.faint", "For older entries, use ", h("code", "retrace audit"), ".");
    fill(
      list,
      rows.length
        ? table(["Time", "Account", "Action", "Details"], rows)
        : emptyState("audit", "No entries", `None of the latest ${limit} matches.`),
      entries.length === limit && h("div.pager", older),
    );
  }
  await load(FIRST);
  return [
    header("Audit log", "Searches, watches, exports and erasures, newest first."),
    h("div.filters", field("Containing", wanted)),
    list,
  ];
}

function cells({ time, account, action, ...details }) {
  const text = (value) =>
    [value]
      .flat()
      .map((one) => (one instanceof Object ? JSON.stringify(one) : one))
      .join(", ");
  const described = Object.entries(details).map(
    ([name, value]) => `${name.replaceAll("_", " ")}: ${text(value)}`,
  );
  return [dateAndTime(Date.parse(time) / 1000), account, action, described.join(" · ")];
}
