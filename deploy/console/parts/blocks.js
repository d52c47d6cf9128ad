// The plain building blocks of a page.

import { h } from "../dom.js";
import { icon } from "./icons.js";

export function brand(site) {
  return h(
    "div.brand",
    icon("logo"),
    h("div", h("strong", "Retrace"), site && h("span.faint", site)),
  );
}

export function header(title, subtitle, ...actions) {
  return h(
    "header.page-header",
    h("div", h("h1", { tabindex: -1 }, title), subtitle && h("p", subtitle)),
    h("div.actions", actions),
  );
}

export function section(title, ...content) {
  return h("section.stack", { "aria-label": title }, h("h2", title), content);
}

export function emptyState(iconName, title, explanation, ...actions) {
  return h("div.empty", icon(iconName), h("h2", title), h("p", explanation), actions);
}

/** `tone` is "good", "caution", "bad" or nothing. */
export const badge = (text, tone) => h("span.badge", { class: tone }, text);

export function banner(tone, title, explanation, ...actions) {
  return h("div.banner", { class: tone }, h("p", h("strong", title), " ", explanation), actions);
}

export function figures(values) {
  const figure = ([name, value]) => h("div", h("dt.faint", name), h("dd", value.toLocaleString()));
  return h("dl.figures", Object.entries(values).map(figure));
}

/** On a narrow screen each row becomes a block, whose cells show their column's name. */
export function table(columns, rows) {
  const cell = (content, index) => h("td", { "data-column": columns[index] }, content);
  return h(
    "table.card",
    h(
      "thead",
      h(
        "tr",
        columns.map((name) => h("th", name || h("span.unseen", "Actions"))),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}
