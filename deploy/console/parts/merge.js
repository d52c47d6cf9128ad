// The dialog that offers people who may be the same as one person.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { personName } from "../format.js";
import { button, field, form, input } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { results } from "./results.js";
import { caption, confidence, picture, strip } from "./tracks.js";

const SEARCHED = 50;
const OFFERED = 5;

/** `merge(id, name)` is called with the other person. */
export async function chooseMerge(person, merge) {
  const { matches } = await post("search", { person: person.id, top: SEARCHED });
  const others = matches.filter(({ track }) => ![null, person.id].includes(track.person));
  const nearest = [...Map.groupBy(others, ({ track }) => track.person).values()].map(
    ([best]) => best,
  );

  const own = personName(person.id, person.name);
  openDialog("Merge two people", (close) => {
    function offer(track, more) {
      const name = personName(track.person, track.person_name);
      return h(
        "li.track-row.card",
        caption(track, h("p", name), more),
        strip(track, 5),
        form([], "Merge", () => merge(track.person, name), { name: `Merge with ${name}` }),
      );
    }
    const wanted = input("other", { type: "search", oninput: () => reload() });
    const [list, reload] = results(async () => {
      const text = wanted.value.trim();
      const offers = text
        ? (await lookUp(text))
            .filter((track) => track.person !== person.id)
            .map((track) => offer(track))
        : nearest.slice(0, OFFERED).map((match) => offer(match.track, confidence(match)));
      return offers.length ? h("ul.stack", offers) : h("p.faint", "Nobody else was found.");
    });
    reload();
    return [
      h(
        "div.track-row.merging",
        h(
          "div.caption",
          h("strong", own),
          h("p.faint", "Which of those below is this person too?"),
        ),
        h("div.strip", person.tracks.slice(-5).map(picture)),
      ),
      field("The most similar are offered. Find another by name or number", wanted),
      list,
      h("div.actions", button("Cancel", close)),
    ];
  });
}

/** A track of each person with that number or name. */
async function lookUp(text) {
  const [, number] = text.match(/^(?:person\s*)?(\d+)$/i) ?? [];
  if (number) return (await get(`people/${number}`)).tracks.slice(-1);
  return (await get("people", { name: text, limit: OFFERED })).people.map(({ track }) => track);
}
