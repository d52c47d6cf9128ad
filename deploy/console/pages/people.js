// People: finding someone again, by the name that an operator gave them.

import { href, remember } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, personName } from "../format.js";
import { emptyState, header } from "../parts/blocks.js";
import { field, input, select } from "../parts/controls.js";
import { pager, pageStart } from "../parts/paging.js";
import { results } from "../parts/results.js";
import { picture } from "../parts/tracks.js";

const PAGE = 48;

export async function peoplePage({ parameters }) {
  const [list, reload] = results(async () => {
    const { name, named } = parameters;
    const { people, next } = await get("people", {
      name,
      named,
      before: pageStart(parameters),
      limit: PAGE,
    });
    if (people.length)
      return [h("ul.track-grid", people.map(card)), pager("people", parameters, next)];
    if (name || named)
      return emptyState(
        "people",
        "Nobody matches",
        "An operator gives names on each person's page.",
      );
    return emptyState("people", "Nobody yet", "Tracks are linked into people as they arrive.");
  });
  function oninput() {
    remember(href("people", (parameters = Object.fromEntries(new FormData(bar)))));
    reload();
  }
  const bar = h(
    "form.filters",
    { "aria-label": "Filters", oninput, onsubmit: (event) => event.preventDefault() },
    field("Name", input("name", { type: "search", value: parameters.name })),
    field(
      "Show",
      select(
        "named",
        [
          ["", "Everyone"],
          ["true", "People with a name"],
        ],
        parameters.named,
      ),
    ),
  );
  await reload();
  return [header("People", "Tracks believed to be one individual, newest first."), bar, list];
}

function card({ id, name, track, track_count: tracks, cameras }) {
  return h(
    "li.card.track-card",
    h(
      "a",
      { href: href(`people/${id}`) },
      picture(track),
      h("strong", personName(id, name)),
      h("span.faint", count(tracks, "sighting")),
      h("span.faint", { title: cameras.join(", ") }, cameras.join(", ")),
    ),
  );
}
