// Where the user is: `#/page/id?parameters`, so that reload, Back and bookmarks work.

import { query } from "./api.js";

export const href = (path, parameters = {}) => `#/${path}${query(parameters)}`;

export function here() {
  const [path, search] = location.hash.slice(2).split("?");
  const [page, id] = path.split("/");
  const parameters = Object.fromEntries(new URLSearchParams(search));
  return { page: page || "gallery", id, parameters };
}

/** Open an address, or draw the page again if it is the present one. */
export function go(address = location.hash) {
  if (address === location.hash) dispatchEvent(new Event("hashchange"));
  else location.hash = address;
}

/** Record a change that the page has made in place. */
export const remember = (address) => history.replaceState(null, "", address);
