// Asking the server again and again, but only while somebody can see the answer.

import { ApiError } from "./api.js";

/** Run `task` every `seconds` (a number or a function) from its last end, until `signal` aborts. */
export async function every(seconds, signal, task, { whileHidden = false } = {}) {
  for (;;) {
    const pause = seconds instanceof Function ? seconds() : seconds;
    await new Promise((resolve) => setTimeout(resolve, 1000 * pause));
    if (signal.aborted) return;
    if (whileHidden || !document.hidden) await task().catch(leaveToNextRound);
  }
}

/** A lost connection has its own banner; only our own mistakes are worth reporting. */
export function leaveToNextRound(error) {
  if (!(error instanceof ApiError)) reportError(error);
}

/** Wrap `draw` so that it runs only for data that differs from the last. */
export function whenChanged(draw) {
  let drawn;
  return (data) => {
    const text = JSON.stringify(data);
    if (text !== drawn) draw(data);
    drawn = text;
  };
}

/** Wrap `draw(item)` for lists, so that an unchanged item keeps its element and its pictures. */
export function keyed(draw) {
  let drawn = new Map();
  return (items) => {
    const entry = (item, key = JSON.stringify(item)) => [key, drawn.get(key) ?? draw(item)];
    drawn = new Map(items.map((item) => entry(item)));
    return [...drawn.values()];
  };
}
