// The frame around every page: navigation, and who is signed in.

import { href } from "./address.js";
import { unseenBadge } from "./alerts.js";
import { post } from "./api.js";
import { h } from "./dom.js";
import { brand } from "./parts/blocks.js";
import { button } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { PAGES } from "./router.js";
import { can, me } from "./session.js";

export function shell() {
  const main = h("main");
  const links = Object.entries(PAGES)
    .filter(([, page]) => can(page.role) && !page.unlisted)
    .map(([name, { title }]) =>
      h("a", { href: href(name) }, icon(name), title, name === "watches" && unseenBadge),
    );
  const profile = h(
    "a",
    { href: href("profile"), title: "Your account" },
    h("strong", me.name),
    h("span.faint", me.role),
  );
  return h(
    "div.shell",
    button("Skip to the page", () => main.querySelector("h1").focus(), { class: "skip" }),
    h(
      "header.sidebar",
      brand(me.site),
      h("nav", { "aria-label": "Pages" }, links),
      h("div.signed-in", profile, button("Sign out", signOut, { icon: "leave", iconOnly: true })),
    ),
    main,
  );
}

async function signOut() {
  await post("logout");
  location.replace(location.pathname);
}
