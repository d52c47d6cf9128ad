// Narrowing tracks by camera, time and direction, for the gallery and for searches.

import { get } from "../api.js";
import { h } from "../dom.js";
import { button, field, input, select } from "./controls.js";
import { DIRECTIONS } from "./tracks.js";

const NAMES = ["camera", "since", "until", "direction"];

/** The filters among an address's parameters. */
export function filtersOf(parameters) {
  return Object.fromEntries(
    Object.entries(parameters).filter(([name, value]) => value && NAMES.includes(name)),
  );
}

/** Filters as the API takes them: a date is in the browser's time zone, not the server's. */
export function forServer({ since, until, ...others }) {
  const zoned = (text) => (/T/.test(text) && new Date(text).toJSON()) || text;
  return { ...others, since: zoned(since), until: zoned(until) };
}

export async function cameraChoice(chosen) {
  const names = (await get("cameras")).map(({ camera }) => [camera, camera]);
  return select("camera", [["", "All cameras"], ...names], chosen);
}

export async function filterBar(filters, onChange) {
  const [cameras, newest] = await Promise.all([
    cameraChoice(filters.camera),
    get("tracks", { limit: 1 }),
  ]);
  // Recordings without a start time have no dates, only times into the recording.
  const undated = newest.tracks[0]?.started_at === null;
  const time = undated ? { placeholder: "m:ss into the video" } : { type: "datetime-local" };
  const directions = [["", "Any"], ...Object.entries(DIRECTIONS)];
  const changed = () => onChange(filtersOf(Object.fromEntries(new FormData(bar))));
  function clear() {
    for (const name of NAMES) bar.elements[name].value = "";
    changed();
  }
  const bar = h(
    "form.filters",
    { "aria-label": "Filters", onchange: changed },
    field("Camera", cameras),
    field("From", input("since", { ...time, value: filters.since })),
    field("Until", input("until", { ...time, value: filters.until })),
    field("Direction", select("direction", directions, filters.direction)),
    button("Clear", clear, { class: "quiet" }),
  );
  // A phone has no room for the fields until they are wanted.
  const open = Object.keys(filters).length > 0 || matchMedia("(width >= 48rem)").matches;
  return h("details.foldable", { open }, h("summary", "Filters"), bar);
}
