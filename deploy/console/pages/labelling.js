// Labelling: one pair of tracks at a time, answered from the keyboard.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { clock, count } from "../format.js";
import { emptyState, figures, header } from "../parts/blocks.js";
import { attempt, button } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { caption, crop, cropAddress, strip } from "../parts/tracks.js";

const CROPS = 10;
const MOST_SKIPPED = 300; // so that the address stays within what proxies accept

// Both outlive the page. A step is {message, undo}.
const steps = [];
const skipped = [];

export async function labellingPage({ signal }) {
  const [desk, status] = [h("div.stack.desk"), h("p.faint", { role: "status" })];

  async function next(message) {
    const { proposals, progress } = await get("labelling/proposals", {
      limit: 1,
      skip: skipped.slice(-MOST_SKIPPED),
    });
    if (!progress.tracks) {
      fill(desk, emptyState("labelling", "Nothing to label yet", "The site has no tracks."));
      return;
    }
    fill(desk, progressBar(progress), proposals.length ? question(proposals[0]) : finished());
    fill(status, message);
  }

  /** A key does nothing until the next pair is on the screen: nobody answers a pair unseen. */
  const act = (action) => () => attempt(desk, async () => next(await action()));

  async function send(route, body, message) {
    const { edit } = await post(`labelling/${route}`, body);
    steps.push({ message, undo: () => post("labelling/undo", { edit }) });
    return message;
  }

  async function undo() {
    await steps.at(-1).undo();
    return `Undone: ${steps.pop().message}`;
  }
  const undoButton = () =>
    button("Undo", act(undo), { icon: "undo", shortcut: "U", disabled: !steps.length });

  function question({ a, b, joinable }) {
    const [pair, both] = [{ a: a.id, b: b.id }, `Tracks ${a.id} and ${b.id}`];
    const answer = (same, words) =>
      act(() => send("answer", { ...pair, same }, `${both} are ${words}.`));
    function skip() {
      skipped.push(`${a.id}-${b.id}`);
      steps.push({ message: `${both} were skipped.`, undo: () => skipped.pop() });
      return steps.at(-1).message;
    }
    const join = act(() => send("join", pair, `${both} are now one track.`));
    return [
      h("div.stack.pair", side(a, "1", "3"), side(b, "2", "4")),
      h(
        "div.card.actions.answers",
        button("Same", answer(true, "the same person"), {
          icon: "check",
          shortcut: "Y",
          class: "good",
        }),
        button("Different", answer(false, "different people"), {
          icon: "cross",
          shortcut: "N",
          class: "bad",
        }),
        joinable && button("Join: one visit", join, { shortcut: "J" }),
        button("Skip", act(skip), { shortcut: "S" }),
        undoButton(),
      ),
    ];
  }

  function side(track, falseKey, splitKey) {
    const { id } = track;
    const notAPerson = act(() =>
      send("false-detection", { track: id }, `Track ${id} is not a person.`),
    );
    const split = (time) =>
      act(() => send("split", { track: id, time }, `Track ${id} was split in two.`))();
    const keyed = (shortcut) => ({ shortcut, "data-key": shortcut });
    return h(
      "section.card.track-row",
      { "aria-label": `Track ${id}`, "data-track": id },
      caption(
        track,
        h(
          "div.actions",
          button("Not a person", notAPerson, keyed(falseKey)),
          button("Split", () => chooseSplit(track, split), {
            ...keyed(splitKey),
            disabled: track.crops.length < 2,
          }),
        ),
      ),
      strip(track, CROPS),
    );
  }

  function finished() {
    const again = act(() => {
      skipped.length = 0;
    });
    const exporting = [
      "Every answer is saved. ",
      h("code", "retrace export airport"),
      " makes a dataset of them.",
    ];
    return emptyState(
      "check",
      "No pairs are left to label",
      exporting,
      h(
        "div.actions",
        skipped.length > 0 && button(`Go back to ${count(skipped.length, "skipped pair")}`, again),
        undoButton(),
      ),
    );
  }

  addEventListener("keydown", (event) => pressShortcut(event, desk), { signal });
  await next();
  return [header("Labelling", "Do these two tracks show the same person?"), desk, status];
}

function pressShortcut(event, desk) {
  if (event.repeat || event.altKey || document.querySelector("dialog")) return;
  const key = event.key.toUpperCase();
  const shortcut = event.ctrlKey || event.metaKey ? key === "Z" && "U" : key;
  const control = desk.querySelector(`[aria-keyshortcuts="${CSS.escape(shortcut)}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
}

function progressBar({
  tracks,
  labelled,
  same,
  different,
  false_detections: notPeople,
  remaining,
}) {
  return h(
    "div.spread.progress",
    h(
      "label",
      h("span", `${labelled.toLocaleString()} of ${count(tracks, "track")} labelled`),
      h("progress", { value: labelled, max: tracks || 1 }),
    ),
    figures({
      Same: same,
      Different: different,
      "Not a person": notPeople,
      "Pairs to go": remaining,
    }),
  );
}

function chooseSplit(track, split) {
  // Radio buttons, so that the arrow keys move along the crops.
  const choice = (id, index) =>
    h(
      "label.choice",
      crop(cropAddress(id)),
      h("input", {
        type: "radio",
        name: "index",
        value: index,
        required: true,
        disabled: !index,
        checked: index === 1,
      }),
      h("span.faint", clock(track.crop_times[index])),
    );
  const choices = h(
    "fieldset.choices",
    h("legend", "Choose the first picture that shows someone else."),
    track.crops.map(choice),
  );
  ask(`Split track ${track.id}`, choices, "Split here", ({ index }) =>
    split(track.crop_times[index]),
  );
}
