// Links through a list that the server pages by key, newest first.

import { href } from "../address.js";
import { h } from "../dom.js";
import { linkButton } from "./controls.js";

// The parameter `pages` lists the key at which each page so far began, so that Newer can go back.
const keys = ({ pages }) => pages?.split(".") ?? [];

export const pageStart = (parameters) => keys(parameters).at(-1);

export function pager(path, parameters, next) {
  const trail = keys(parameters);
  if (!trail.length && next === null) return null;
  const to = (label, pages) =>
    linkButton(label, href(path, { ...parameters, pages: pages.join(".") }));
  return h(
    "nav.pager",
    { "aria-label": "More" },
    trail.length > 1 && to("Newest", []),
    trail.length > 0 && to("Newer", trail.slice(0, -1)),
    h("span.faint", `Page ${trail.length + 1}`),
    next !== null && to("Older", [...trail, next]),
  );
}
