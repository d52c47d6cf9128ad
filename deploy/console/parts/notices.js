// Short messages in a corner, which screen readers read out.

import { h } from "../dom.js";
import { icon } from "./icons.js";

const MOST = 3;
const notices = document.getElementById("notices");

export function notify(content, { tone = "good", seconds = 6 } = {}) {
  const onclick = (event) => event.target.closest("a, button") && notice.remove();
  const notice = h(
    "div.notice",
    { class: tone, onclick },
    h("div", content),
    h("button.button.quiet", { "aria-label": "Dismiss" }, icon("cross")),
  );
  notices.append(notice);
  if (notices.childElementCount > MOST) notices.firstChild.remove();
  const timer = setInterval(() => {
    if (document.hidden || notice.matches(":hover, :focus-within")) return;
    notice.remove();
    clearInterval(timer);
  }, 1000 * seconds);
}

export function showError(error) {
  if (error.status === undefined) reportError(error);
  notify(error.message, { tone: "bad", seconds: 12 });
}
