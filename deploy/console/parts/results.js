// A part of a page that is loaded again whenever the user changes what they ask for.

import { fill, h } from "../dom.js";
import { emptyState } from "./blocks.js";
import { button } from "./controls.js";

/** Returns the element, and `reload`, which fills it with what `draw()` resolves to. */
export function results(draw) {
  const element = h("div.stack.results");
  let latest = 0;
  async function reload() {
    const turn = ++latest;
    element.ariaBusy = "true";
    const content = await draw().catch((error) => failure(error, reload));
    // A slow answer to an earlier question must not replace a later one.
    if (turn === latest) fill(element, content).ariaBusy = "false";
  }
  return [element, reload];
}

function failure(error, retry) {
  if (error.status === undefined) reportError(error);
  const usersOwn = error.status >= 400 && error.status < 500;
  const again = !usersOwn && button("Try again", retry);
  return h(
    "div",
    { role: "alert" },
    emptyState("alert", "That did not work", error.message, again),
  );
}
