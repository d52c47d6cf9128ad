// Telling the user of new alerts, on whatever page they are, and in the tab's icon.

import { here, href } from "./address.js";
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { notify } from "./parts/notices.js";
import { picture, when } from "./parts/tracks.js";
import { every, leaveToNextRound } from "./polling.js";
import { me } from "./session.js";

const COUNTED = 20;
const ANNOUNCED = 3;

export const unseenBadge = h("span.count", { hidden: true });

const seenKey = () => JSON.stringify(["seen alert", me.site, me.name]);
const lastSeen = () => Number(localStorage.getItem(seenKey()));

export const isUnseen = (alert) => alert.time > lastSeen();

/** Call with the alerts on show, newest first. */
export function markSeen([newest]) {
  if (newest && isUnseen(newest)) localStorage.setItem(seenKey(), newest.time);
  showCount(0);
}

// Polled, not streamed: a browser has six connections to a server for all of its tabs.
export function watchAlerts() {
  let announced;
  async function check() {
    const { alerts } = await get("alerts", { limit: COUNTED + 1 });
    const unseen = alerts.filter(isUnseen);
    showCount(unseen.length);
    const fresh = unseen.filter((alert) => alert.time > announced);
    if (here().page !== "watches") fresh.slice(0, ANNOUNCED).reverse().forEach(announce);
    announced = alerts[0]?.time ?? 0;
  }
  check().catch(leaveToNextRound);
  every(2, new AbortController().signal, check, { whileHidden: true });
}

function showCount(count) {
  unseenBadge.hidden = !count;
  fill(unseenBadge, count > COUNTED ? `${COUNTED}+` : count, h("span.unseen", " new alerts"));
  const tabIcon = document.querySelector("link[rel=icon]");
  const file = count ? "console/favicon-alert.svg" : "console/favicon.svg";
  if (tabIcon.getAttribute("href") !== file) tabIcon.href = file;
}

function announce({ watch_name: name, track }) {
  const content = h(
    "a.thumbnail",
    { href: href("watches") },
    picture(track),
    h("div", h("strong", `Possible match: ${name}`), h("p", track.camera, " · ", when(track))),
  );
  notify(content, { tone: "caution", seconds: 20 });
}
