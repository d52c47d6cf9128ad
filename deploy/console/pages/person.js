// Person: one path across the cameras, and the edits that correct it.

import { go, href } from "../address.js";
import { get, patch, post, remove } from "../api.js";
import { h } from "../dom.js";
import { count, personName } from "../format.js";
import { addWatch } from "../parts/add-watch.js";
import { banner, header, section } from "../parts/blocks.js";
import { button, field, input, linkButton } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { chooseMerge } from "../parts/merge.js";
import { notify } from "../parts/notices.js";
import { timelines } from "../parts/timeline.js";
import { onwardLinks, trackRow } from "../parts/tracks.js";
import { can } from "../session.js";

// This tab's edits, oldest first: {edit, message, from, shownOn}, the last two being people's ids.
const edits = [];

export async function personPage({ id }) {
  const person = await get(`people/${id}`);
  const { tracks, track_count: total } = person;
  const name = personName(person.id, person.name);
  const cameras = new Set(tracks.map((track) => track.camera)).size;
  const facts = [
    person.name && `Person ${person.id}`,
    `${count(total, "sighting")} in ${count(cameras, "camera")}`,
    total > tracks.length && `the latest ${tracks.length} are shown`,
  ];
  const sightings = sightingsOf(person);
  const reveal = (track) => sightings.querySelector(`[data-track="${track.id}"] a`).focus();
  return [
    header(
      name,
      facts.filter(Boolean).join(" · "),
      linkButton("Search for more", href("search", { person: person.id }), { icon: "search" }),
      can("operator") && [
        button("Watch", () => addWatch({ person: person.id }, name), { icon: "watches" }),
        button("Name and note", () => rename(person)),
        button("Merge", () =>
          chooseMerge(person, (other, message) => merge(person, other, message)),
        ),
      ],
    ),
    lastEdit(person),
    person.note && h("p.card.note", person.note),
    section("Timeline", timelines(tracks, reveal)),
    sightings,
    can("admin") &&
      h(
        "div.actions",
        button("Erase this person", () => erase(person), { class: "bad" }),
      ),
  ];
}

function sightingsOf(person) {
  const splittable = can("operator") && person.track_count > 1;
  const ticked = () => [...list.querySelectorAll(":checked")].map((box) => Number(box.value));
  const splitButton = button("Split off", () => split(person, ticked()), { class: "primary" });
  const tickedCount = h("span");
  const splitBar = h("div.card.spread.split-bar", { hidden: true }, tickedCount, splitButton);
  function onchange() {
    const { length } = ticked();
    splitBar.hidden = !length;
    splitButton.disabled = length === person.track_count;
    tickedCount.textContent = splitButton.disabled
      ? "Leave at least one sighting with this person."
      : `${count(length, "sighting")} of someone else`;
  }
  const tick = ({ id }) =>
    h(
      "label.button.quiet",
      h("input", { type: "checkbox", value: id, "aria-label": `Someone else: track ${id}` }),
      "Someone else",
    );
  const row = (track) =>
    trackRow(track, {
      more: onwardLinks(track, null),
      actions: splittable && tick(track),
    });
  const list = h("ol.stack", { onchange }, person.tracks.map(row));
  const download = (label, format) =>
    linkButton(label, `api/people/${person.id}/sightings?format=${format}`, {
      icon: "download",
      download: true,
    });
  return h(
    "section.stack",
    { "aria-label": "Sightings" },
    h(
      "div.spread",
      h("h2", "Sightings"),
      can("operator") &&
        h("div.actions", download("Export page", "html"), download("Export CSV", "csv")),
    ),
    list,
    splitBar,
  );
}

function record(person, { edit }, message, shownOn = person.id) {
  edits.push({ edit, message, from: person.id, shownOn });
  go(href(`people/${shownOn}`));
}

function lastEdit(person) {
  const last = edits.findLast(({ shownOn }) => shownOn === person.id);
  async function undo() {
    await post(`edits/${last.edit}/undo`);
    edits.splice(edits.indexOf(last), 1);
    notify("Undone.");
    go(href(`people/${last.from}`));
  }
  return (
    last &&
    h(
      "div",
      { role: "status" },
      banner("good", "", last.message, button("Undo", undo, { icon: "undo" })),
    )
  );
}

function rename(person) {
  const fields = [
    field("Name", input("name", { value: person.name })),
    field("Note", h("textarea", { name: "note", rows: 4 }, person.note)),
  ];
  ask("Name and note", fields, "Save", async (values) => {
    record(person, await patch(`people/${person.id}`, values), "Name and note saved.");
  });
}

async function merge(person, other, otherName) {
  const done = await post(`people/${person.id}/merge`, { other });
  record(person, done, `Merged with ${otherName}.`, done.person);
}

async function split(person, tracks) {
  const done = await post(`people/${person.id}/split`, { tracks });
  const other = h("a", { href: href(`people/${done.person}`) }, personName(done.person));
  record(person, done, [`Moved ${count(tracks.length, "sighting")} to `, other, "."]);
}

function erase({ id, name, track_count: total }) {
  const warning = `This deletes ${count(total, "sighting")} with their pictures. It cannot be undone.`;
  async function submit() {
    await remove(`people/${id}`);
    notify(`${personName(id, name)} was erased.`);
    go(href("people"));
  }
  ask(`Erase ${personName(id, name)}?`, h("p", warning), "Erase for good", submit, {
    danger: true,
  });
}
