// How a track looks, wherever it appears.

import { href } from "../address.js";
import { h } from "../dom.js";
import { clock, duration, moment, percent, personName } from "../format.js";
import { icon } from "./icons.js";

export const DIRECTIONS = {
  left: "Going left",
  right: "Going right",
  towards: "Coming closer",
  away: "Going away",
  still: "Staying in place",
};

export const searchWith = (track) => href("search", { track: track.id });
export const cropAddress = (id) => `api/crops/${id}`;
export const crop = (src, alt = "") => h("img.crop", { loading: "lazy", src, alt });

/** The track's best crop. */
export function picture(track) {
  if (!track.crops.length) return h("span.crop", icon("people"));
  return crop(`api/tracks/${track.id}/picture`);
}

/** At most `most` crops, spread over the visit. */
export function strip(track, most) {
  const { crops } = track;
  const shown = Math.min(most, crops.length);
  const spread = (_, index) => crops[Math.floor(((index + 0.5) * crops.length) / shown)];
  return h(
    "div.strip",
    { role: "img", "aria-label": `Pictures of track ${track.id}` },
    shown
      ? Array.from({ length: shown }, spread).map((id) => crop(cropAddress(id)))
      : picture(track),
  );
}

export function when(track) {
  if (track.started_at !== null) return h("time", moment(track.started_at));
  return h("time", { title: `Time into ${track.source}` }, clock(track.start));
}

export function personLink(track) {
  if (track.person === null) return null;
  const attributes = { href: href(`people/${track.person}`), "data-key": `person of ${track.id}` };
  return h("a.person-link", attributes, personName(track.person, track.person_name));
}

/** Camera and time, then the rest of what is known, then any `more`. */
export function caption(track, ...more) {
  const facts = [
    `Track ${track.id}`,
    duration(track.end - track.start),
    DIRECTIONS[track.direction],
    track.hidden && "Left out of searches",
  ];
  return h(
    "div.caption",
    h("p", h("strong", track.camera), " · ", when(track)),
    h("p.faint", facts.filter(Boolean).join(" · ")),
    more,
  );
}

/** Where a candidate leads: to its person, or to a search of its own. */
export function onwardLinks(track, person = personLink(track)) {
  return h("p.links", person, h("a", { href: searchWith(track) }, "Search from here"));
}

/** A small card that searches for the track. */
export function trackCard(track, footer = personLink(track)) {
  return h(
    "li.card.track-card",
    { "data-track": track.id },
    h(
      "a",
      { href: searchWith(track), "data-key": `track ${track.id}` },
      picture(track),
      h("span.unseen", `Search with track ${track.id}:`),
      h("strong", { title: track.camera }, track.camera),
      h("span.faint", when(track)),
    ),
    footer,
  );
}

/** A wide row of crops and facts. */
export function trackRow(track, { more, actions }) {
  return h(
    "li.card.track-row",
    { "data-track": track.id },
    caption(track, more),
    strip(track, 6),
    h("div.actions", actions),
  );
}

export function confidence({ confidence: share, confident }) {
  return h(
    "p.confidence",
    { class: confident && "good" },
    h("span.gauge", h("span", { style: { width: percent(share) } })),
    h("span", h("strong", percent(share)), h("span.word", " confidence")),
    confident && [icon("check"), h("span.unseen", ", a confident match")],
  );
}
