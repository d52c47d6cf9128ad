// One person's visits, as a lane for each camera.

import { h } from "../dom.js";
import { clock, duration, moment } from "../format.js";

/** Tracks whose times cannot be compared, being on different timelines, get separate charts. */
export function timelines(tracks, onChoose) {
  const groups = Map.groupBy(tracks, (track) => track.timeline);
  return [...groups.values()].map((group) => chart(group, onChoose));
}

function chart(tracks, onChoose) {
  const dated = tracks[0].started_at !== null;
  const first = Math.min(...tracks.map((track) => track.origin + track.start));
  const length = Math.max(...tracks.map((track) => track.origin + track.end - first), 1);
  const time = dated ? moment : clock;
  const share = (seconds) => `${(100 * seconds) / length}%`;

  function bar(track) {
    const [start, stay] = [track.origin + track.start, track.end - track.start];
    const title = `${track.camera}, ${time(start)}, ${duration(stay)}`;
    const style = { left: share(start - first), width: share(stay) };
    // The list of sightings says the same to the keyboard and to screen readers.
    return h("span.visit", { style, title, onclick: () => onChoose(track) });
  }
  const lanes = [...Map.groupBy(tracks, (track) => track.camera)];
  const route = `Seen in ${lanes.map(([camera]) => camera).join(", then ")}`;
  return h(
    "div.card.timeline",
    { role: "img", "aria-label": route },
    lanes.map(([camera, visits]) => [h("strong", camera), h("div.lane", visits.map(bar))]),
    h(
      "div.axis.faint",
      [0, 0.5, 1].map((part) => h("time", time(first + part * length))),
    ),
  );
}
