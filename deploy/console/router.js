// The pages, and showing the one that the address names.

import { go, here, href } from "./address.js";
import { fill, h } from "./dom.js";
import { accountsPage } from "./pages/accounts.js";
import { auditPage } from "./pages/audit.js";
import { camerasPage } from "./pages/cameras.js";
import { galleryPage } from "./pages/gallery.js";
import { labellingPage } from "./pages/labelling.js";
import { peoplePage } from "./pages/people.js";
import { personPage } from "./pages/person.js";
import { profilePage } from "./pages/profile.js";
import { searchPage } from "./pages/search.js";
import { watchesPage } from "./pages/watches.js";
import { emptyState, header } from "./parts/blocks.js";
import { button, linkButton } from "./parts/controls.js";
import { can, me } from "./session.js";

/** `draw({id, parameters, signal})` resolves to the page's elements. Leaving aborts `signal`. */
export const PAGES = {
  cameras: { title: "Cameras", role: "viewer", draw: camerasPage },
  gallery: { title: "Gallery", role: "viewer", draw: galleryPage },
  search: { title: "Search", role: "viewer", draw: searchPage },
  people: { title: "People", role: "viewer", draw: peoplePage, drawOne: personPage },
  watches: { title: "Watches", role: "viewer", draw: watchesPage },
  labelling: { title: "Labelling", role: "operator", draw: labellingPage },
  accounts: { title: "Accounts", role: "admin", draw: accountsPage },
  audit: { title: "Audit log", role: "admin", draw: auditPage },
  profile: { title: "Your account", role: "viewer", draw: profilePage, unlisted: true },
};

export function startRouter(main) {
  let visit, shown;
  async function show() {
    visit?.abort();
    const { signal } = (visit = new AbortController());
    const { page, id, parameters } = here();
    const known = Object.hasOwn(PAGES, page) ? PAGES[page] : undefined;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    main.ariaBusy = "true";
    const content = await draw(known, { id, parameters, signal });
    if (signal.aborted) return;
    fill(main, content).ariaBusy = "false";
    document.title = `${known?.title ?? "Not found"} · ${me.site} · Retrace`;
    for (const link of document.querySelectorAll(".sidebar a[href]")) {
      link.ariaCurrent = link.hash === href(page) ? "page" : null;
    }
    if (shown !== location.hash) {
      main.querySelector("h1").focus();
      scrollTo(0, 0);
    }
    shown = location.hash;
  }
  addEventListener("hashchange", show);
  show();
}

async function draw(page, request) {
  const home = linkButton("Go to the gallery", href("gallery"));
  if (!page)
    return problem("Not found", "The console has no such page", "Check the address.", home);
  if (!can(page.role)) {
    const remedy = `It needs the role ${page.role}, and yours is ${me.role}. Ask an admin.`;
    return problem(page.title, "This page is not open to you", remedy, home);
  }
  try {
    return await ((request.id && page.drawOne) || page.draw)(request);
  } catch (error) {
    if (error.status === undefined) reportError(error);
    if (error.status === 404) {
      const causes = "It may have been merged into another, erased, or deleted for its age.";
      return problem(page.title, "The site has no such track or person", causes, home);
    }
    const retry = button("Try again", () => go());
    return problem(page.title, "This could not be shown", error.message, retry);
  }
}

function problem(title, ...explanation) {
  return [header(title), h("div", { role: "alert" }, emptyState("alert", ...explanation))];
}
