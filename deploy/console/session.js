// Who is signed in. The server enforces the roles; the console only leaves out what would fail.

export const ROLES = {
  viewer: "Looks and searches",
  operator: "Also labels, edits people, sets watches and exports",
  admin: "Also manages accounts, reads the audit log and erases",
};

/** {name, role, site, limits}, filled in at sign-in. */
export const me = {};

export function can(role) {
  const order = Object.keys(ROLES);
  return order.indexOf(me.role) >= order.indexOf(role);
}
