// Gallery: tracks, newest first, as they arrive.

import { href, remember } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { emptyState, header } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { filterBar, filtersOf, forServer } from "../parts/filters.js";
import { pager, pageStart } from "../parts/paging.js";
import { results } from "../parts/results.js";
import { trackCard } from "../parts/tracks.js";
import { every, keyed } from "../polling.js";

const PAGE = 48;

export async function galleryPage({ parameters, signal }) {
  let shown;
  const cards = keyed(trackCard);
  const waiting = h("div");
  const fetchPage = () =>
    get("tracks", {
      ...forServer(filtersOf(parameters)),
      before: pageStart(parameters),
      limit: PAGE,
    });

  function draw(page) {
    shown = page;
    fill(waiting);
    if (!page.tracks.length) return nothing(Object.keys(filtersOf(parameters)).length);
    return [h("ul.track-grid", cards(page.tracks)), pager("gallery", parameters, page.next)];
  }
  const [list, reload] = results(async () => {
    shown = undefined; // if this fails, the next poll draws the page
    return draw(await fetchPage());
  });

  async function followArrivals() {
    const asked = parameters;
    if (pageStart(asked)) return;
    const page = await fetchPage();
    if (asked !== parameters || JSON.stringify(page) === JSON.stringify(shown)) return;
    const arrived = page.tracks.filter((track) => track.id > shown?.tracks[0]?.id).length;
    // Cards must not move while the user is about to choose one.
    if (arrived && list.querySelector(".track-card:is(:hover, :focus-within)")) {
      fill(waiting, button(`Show ${count(arrived, "new track")}`, reload, { "data-key": "new" }));
    } else {
      fill(list, () => draw(page));
    }
  }

  function narrow(filters) {
    remember(href("gallery", (parameters = filters)));
    reload();
  }
  const [bar] = await Promise.all([filterBar(filtersOf(parameters), narrow), reload()]);
  every(2, signal, followArrivals);
  return [
    header(
      "Gallery",
      "Every visit to a camera, newest first. Choose one to search for that person.",
      waiting,
    ),
    bar,
    list,
  ];
}

function nothing(filtered) {
  if (filtered)
    return emptyState("gallery", "No tracks match", "Widen the filters, or clear them.");
  const advice = [
    "People appear here by themselves while ",
    h("code", "retrace run"),
    " is going.",
  ];
  return emptyState("gallery", "No tracks yet", advice);
}
