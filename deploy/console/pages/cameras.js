// Cameras: each one's health, and its picture while that is on the screen.

import { href } from "../address.js";
import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { count, moment } from "../format.js";
import { badge, emptyState, figures, header } from "../parts/blocks.js";
import { button } from "../parts/controls.js";
import { picture, searchWith } from "../parts/tracks.js";
import { every, leaveToNextRound, whenChanged } from "../polling.js";

const STATES = {
  connecting: ["Connecting", "caution"],
  running: ["Running", "good"],
  overloaded: ["Overloaded", "caution"],
  down: ["Down", "bad"],
  silent: ["Not reporting", "bad"],
  finished: ["Finished"],
  stopped: ["Stopped"],
};
const RECENT = 5;
const FEW_IN_VIEW = 2; // more get their pictures half as often, since each costs the run time

const isRunning = ({ state }) => ["running", "overloaded"].includes(state);

export async function camerasPage({ signal }) {
  const [cards, inView] = [new Map(), new Set()];
  const [summary, list] = [h("span"), h("div")];
  const arrange = whenChanged((names) => {
    const advice = [
      "List them in the site's ",
      h("code", "site.toml"),
      ", then start ",
      h("code", "retrace run"),
      ".",
    ];
    const grid = h(
      "ul.cameras",
      names.map((name) => cards.get(name).element),
    );
    fill(list, names.length ? grid : emptyState("cameras", "No cameras yet", advice));
  });
  async function refresh() {
    const cameras = await get("cameras");
    for (const health of cameras) {
      const name = health.camera;
      if (!cards.has(name)) cards.set(name, cameraCard(name, inView, signal));
      cards.get(name).update(health);
    }
    arrange(cameras.toSorted((a, b) => b.live - a.live).map((health) => health.camera));
    const running = cameras.filter(isRunning).length;
    fill(
      summary,
      running ? `${running} of ${count(cameras.length, "camera")} running.` : "None is running.",
    );
  }
  await refresh();
  every(2, signal, refresh);
  return [header("Cameras", summary), list];
}

function cameraCard(name, inView, signal) {
  const [screen, details] = [h("div.screen"), h("div.stack")];
  const element = h("li.card.camera", screen, details);
  const video = h("img.preview", { alt: `Live view of ${name}` });
  let health, recentAsked;

  const draw = whenChanged((content) => fill(screen, still(content)));
  async function showPicture() {
    if (!inView.has(name) || (document.fullscreenElement ?? screen) !== screen) return;
    if (health.live && isRunning(health)) {
      const frame = await get(`cameras/${encodeURIComponent(name)}/preview`);
      draw(frame ? "" : "Waiting for a picture…");
      if (!frame) return;
      URL.revokeObjectURL(video.src);
      video.src = URL.createObjectURL(frame);
      fill(screen, video);
    } else if (health.live && health.state !== "stopped") {
      draw("No picture");
    } else if (recentAsked !== health) {
      recentAsked = health;
      draw((await get("tracks", { camera: name, limit: RECENT })).tracks);
    }
  }
  const observer = new IntersectionObserver((entries) => {
    if (entries.at(-1).isIntersecting) inView.add(name);
    else inView.delete(name);
    showPicture().catch(leaveToNextRound);
  });
  observer.observe(screen);
  signal.addEventListener("abort", () => {
    observer.disconnect();
    URL.revokeObjectURL(video.src);
  });
  const pause = () => (document.fullscreenElement || inView.size <= FEW_IN_VIEW ? 0.5 : 1);
  every(pause, signal, showPicture);

  const update = whenChanged((latest) => fill(details, report((health = latest), screen)));
  return { element, update };
}

/** In place of a live picture: a message, or the camera's latest tracks. */
function still(content) {
  if (!Array.isArray(content)) return h("p", content);
  if (!content.length) return h("p", "Nobody seen yet");
  const link = (track) =>
    h(
      "a",
      { href: searchWith(track), "aria-label": `Search with track ${track.id}` },
      picture(track),
    );
  return [h("div.strip", content.map(link)), h("p", "Not live. These were seen last.")];
}

function report(health, screen) {
  const { camera, state, error, last_frame_at: lastFrame } = health;
  const now = {
    "Frames/s": Math.round(health.rate),
    Delay: `${health.lag.toFixed(1)} s`,
    "In view": health.people,
  };
  const losses = health.live && { Dropped: health.dropped, Reconnects: health.reconnects };
  return [
    h("div.spread", h("h2", camera), badge(...(STATES[state] ?? [state]))),
    error && !isRunning(health) && h("p.problem", error),
    health.frames > 0 &&
      figures({ ...(isRunning(health) ? now : { Frames: health.frames }), ...losses }),
    h(
      "div.spread",
      h("a", { href: href("gallery", { camera }), "data-key": "tracks" }, "See its tracks"),
      health.live &&
        isRunning(health) &&
        document.fullscreenEnabled &&
        button("Full screen", () => screen.requestFullscreen(), { class: "quiet" }),
      lastFrame &&
        health.live &&
        !isRunning(health) &&
        h("span.faint", `Last picture ${moment(lastFrame)}`),
    ),
  ];
}
