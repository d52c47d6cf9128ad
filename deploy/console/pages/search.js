// Search: a probe, its ranked candidates, and the verdicts that refine them.

import { go, href, remember } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, personName } from "../format.js";
import { addWatch } from "../parts/add-watch.js";
import { banner, emptyState, header, section } from "../parts/blocks.js";
import { attempt, button, linkButton } from "../parts/controls.js";
import { filterBar, filtersOf, forServer } from "../parts/filters.js";
import { jpegAddress, photoButton } from "../parts/photo.js";
import { results } from "../parts/results.js";
import {
  caption,
  confidence,
  crop,
  onwardLinks,
  personLink,
  picture,
  strip,
  trackRow,
  when,
} from "../parts/tracks.js";
import { can } from "../session.js";
import { Verdicts } from "../verdicts.js";

const STEP = 10;
const MOST = 100;

// Both outlive the page, so that Back returns to a search as it was left.
const photos = [];
const verdictsOn = new Map();

export async function searchPage({ parameters, signal }) {
  const searchPhoto = (image) => go(href("search", { photo: photos.push(image) }));
  const subject = await subjectOf(parameters);
  if (!subject) {
    const advice = "Drop or paste a photo here, or choose a track in the gallery.";
    const choices = h(
      "div.actions",
      photoButton("Choose a photo", signal, searchPhoto, { class: "primary" }),
      linkButton("Open the gallery", href("gallery"), { icon: "gallery" }),
    );
    return [
      header("Search", "Find one person in every camera."),
      emptyState("search", "Who are you looking for?", advice, choices),
    ];
  }

  const key = href("search", subject.address);
  if (!verdictsOn.has(key)) verdictsOn.set(key, new Verdicts(subject.track));
  const verdicts = verdictsOn.get(key);
  const judged = h("div.stack");
  let filters = filtersOf(parameters);
  let top = STEP;

  const [list, reload] = results(async () => {
    const { camera, ...others } = forServer(filters);
    const [confirmed, rejected] = [verdicts.ids(true), verdicts.ids(false)];
    const narrowed = { ...others, cameras: camera ? [camera] : [], confirmed, rejected };
    const { matches } = await post("search", { ...subject.probe, ...narrowed, top });
    function more() {
      top += STEP;
      return reload();
    }
    return [
      h("div", { role: "status" }, summary(matches, confirmed.length)),
      h("ol.stack", { "aria-label": "Candidates" }, matches.map(candidate)),
      matches.length >= top && top < MOST && h("div.pager", button("Show more", more)),
    ];
  });

  // One verdict at a time, as each depends on the labels before it.
  const refine = (change) =>
    attempt(judged, async () => {
      await change();
      drawVerdicts();
      await reload();
    });

  function candidate(match, index) {
    const { track } = match;
    // Keyed by place, so that focus moves on to the candidate that takes this one's.
    const verdict = (label, same, icon, tone) =>
      button(label, () => refine(() => verdicts.give(track, same)), {
        icon,
        class: tone,
        "aria-label": `${label} track ${track.id}`,
        "data-key": `${label} ${index}`,
      });
    const actions = can("operator") && [
      verdict("Confirm", true, "check", "good"),
      verdict("Reject", false, "cross", "bad"),
    ];
    return trackRow(track, { more: [confidence(match), onwardLinks(track)], actions });
  }

  function drawVerdicts() {
    function entry(verdict) {
      const { track } = verdict;
      const undo = () => refine(() => verdicts.withdraw(verdict));
      return h(
        "li.thumbnail",
        picture(track),
        h("div", h("strong", track.camera), h("p.faint", when(track))),
        button(`Undo for track ${track.id}`, undo, { icon: "undo", iconOnly: true }),
      );
    }
    const group = (title, same) => {
      const given = verdicts.list.filter((verdict) => verdict.same === same);
      return given.length > 0 && section(title, h("ul.verdicts", given.map(entry)));
    };
    fill(judged, group("Confirmed", true), group("Rejected", false));
  }

  function narrow(chosen) {
    remember(href("search", { ...subject.address, ...(filters = chosen) }));
    reload();
  }
  drawVerdicts();
  const [bar] = await Promise.all([filterBar(filters, narrow), reload()]);
  const watch = () => addWatch(subject.probe, subject.name);
  return [
    header(
      "Search",
      "Candidates are ranked by clothing and build. You judge who it is.",
      photoButton("Search with a photo", signal, searchPhoto),
    ),
    h(
      "div.search",
      h(
        "aside.card.stack.probe",
        section("Looking for", h("div.subject", subject.view)),
        can("operator") && button("Watch for this person", watch, { icon: "watches" }),
        judged,
      ),
      h("div.stack", bar, list),
    ),
  ];
}

/** What is searched for: its `probe` for the API, its `address`, `name`, `view` and own `track`. */
async function subjectOf({ track: trackId, person: personId, photo }) {
  if (trackId) {
    const track = await get(`tracks/${encodeURIComponent(trackId)}`);
    const probe = { track: track.id };
    const view = [strip(track, 3), caption(track, personLink(track))];
    return {
      probe,
      address: probe,
      name: track.person_name || `Track ${track.id}`,
      view,
      track: track.id,
    };
  }
  if (personId) {
    const { id, name: given, tracks } = await get(`people/${encodeURIComponent(personId)}`);
    const [probe, name] = [{ person: id }, personName(id, given)];
    const view = [
      h("div.strip", tracks.slice(-3).map(picture)),
      h("a", { href: href(`people/${id}`) }, name),
    ];
    const clearest = tracks.reduce((best, one) =>
      one.crops.length > best.crops.length ? one : best,
    );
    return { probe, address: probe, name, view, track: clearest.id };
  }
  const image = photos[photo - 1];
  const view = image && h("div.strip", crop(jpegAddress(image), "The person in your photo"));
  return image && { probe: { image, pick: 0 }, address: { photo }, name: "", view };
}

function summary(matches, confirmed) {
  if (!matches.length) {
    return emptyState("search", "No candidates", "No other track is left within these filters.");
  }
  const confident = matches.filter((match) => match.confident).length;
  if (confident) {
    const advice = can("operator") ? "Confirm or reject candidates to sharpen the search." : "";
    return banner("good", `${count(confident, "confident match", "confident matches")}.`, advice);
  }
  const title = confirmed ? "No further confident match." : "No confident match.";
  return banner("caution", title, "These are the nearest, and may all be other people.");
}
