// Watches: the standing searches, their best candidates so far, and their alerts.

import { href } from "../address.js";
import { isUnseen, markSeen } from "../alerts.js";
import { get, remove } from "../api.js";
import { fill, h } from "../dom.js";
import { count, moment } from "../format.js";
import { addWatch } from "../parts/add-watch.js";
import { badge, emptyState, header, section } from "../parts/blocks.js";
import { button, linkButton } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { pager, pageStart } from "../parts/paging.js";
import { photoButton } from "../parts/photo.js";
import { caption, confidence, crop, onwardLinks, strip, trackCard } from "../parts/tracks.js";
import { every, keyed, whenChanged } from "../polling.js";
import { can } from "../session.js";

const PAGE = 10;
const SHORTLIST = 5;

export async function watchesPage({ parameters, signal }) {
  const [content, spoken] = [h("div"), h("div.unseen", { role: "status" })];
  const unseen = new Set();
  const watchCards = keyed((watch) => watchCard(watch, refresh));
  const alertRows = keyed((alert) => alertRow(alert, unseen.has(alert.id)));
  const draw = whenChanged(({ watches, alerts, next }) => {
    const [newest] = alerts;
    const news = unseen.has(newest?.id) ? `Possible match: ${newest.watch_name}` : "";
    if (news !== spoken.textContent) fill(spoken, news);
    if (!watches.length && !alerts.length) return fill(content, nothing());
    const quiet = emptyState(
      "check",
      "No alerts",
      "They appear here, and on every other page, as they happen.",
    );
    return fill(content, () =>
      h(
        "div.watches",
        section(
          "Alerts",
          alerts.length ? h("ol.stack", alertRows(alerts)) : quiet,
          pager("watches", parameters, next),
        ),
        section("Watching for", h("ul.stack", watchCards(watches))),
      ),
    );
  });
  async function refresh() {
    const [watches, page] = await Promise.all([
      get("watches"),
      get("alerts", { limit: PAGE, before: pageStart(parameters) }),
    ]);
    if (signal.aborted) return;
    for (const alert of page.alerts.filter(isUnseen)) unseen.add(alert.id);
    draw({ watches: watches.map(steady), ...page });
    if (!pageStart(parameters)) markSeen(page.alerts);
  }
  await refresh();
  every(2, signal, refresh);
  const fromPhoto =
    can("operator") &&
    photoButton("Watch from a photo", signal, (image) => addWatch({ image, pick: 0 }, "", refresh));
  return [
    header("Watches", "Standing searches. Each new track is compared with every watch.", fromPhoto),
    content,
    spoken,
  ];
}

/** Only what is shown, so that a ticking `seconds_listed` does not redraw the page. */
function steady({ shortlist, ...watch }) {
  const shown = ({ track, confidence }) => ({ track, confidence });
  return { ...watch, shortlist: shortlist.slice(0, SHORTLIST).map(shown) };
}

function nothing() {
  if (!can("operator")) return emptyState("watches", "No watches", "An operator can add one.");
  const advice = "Search for someone and choose “Watch for this person”, or start from a photo.";
  return emptyState(
    "watches",
    "No watches",
    advice,
    linkButton("Open the gallery", href("gallery")),
  );
}

function watchCard(watch, refresh) {
  const { id, name, cameras, shortlist } = watch;
  const stop = () => remove(`watches/${id}`).then(refresh);
  const warning = h("p", "Its alerts are removed with it. The tracks stay.");
  const confirm = () =>
    ask(`Stop watching for ${name}?`, warning, "Remove watch", stop, { danger: true });
  return h(
    "li.card.stack.watch",
    h(
      "div.thumbnail",
      crop(`api/watches/${id}/picture`),
      h(
        "div",
        h("h3", name),
        h("p", `${cameras.join(", ") || "All cameras"} · ${count(watch.alerts, "alert")}`),
        h("p.faint", `Added by ${watch.account}, ${moment(watch.created_at)}`),
      ),
      can("operator") &&
        button(`Remove the watch ${name}`, confirm, { icon: "cross", iconOnly: true }),
    ),
    h("p.faint", shortlist.length ? "Nearest so far" : "Nobody has passed since it was added."),
    shortlist.length > 0 &&
      h(
        "ol.track-grid",
        shortlist.map((match) => trackCard(match.track, confidence(match))),
      ),
  );
}

function alertRow(alert, isNew) {
  const { track } = alert;
  return h(
    "li.card.stack.alert",
    { "data-track": track.id },
    h(
      "div.thumbnail",
      crop(`api/watches/${alert.watch}/picture`),
      h("div", h("h3", alert.watch_name), h("p.faint", `Possible match, ${moment(alert.time)}`)),
      isNew && badge("New", "caution"),
    ),
    h("div.track-row", caption(track, confidence(alert), onwardLinks(track)), strip(track, 4)),
  );
}
