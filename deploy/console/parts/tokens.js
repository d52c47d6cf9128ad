// API tokens: an account's own, or everyone's for an admin.

import { get, post, remove } from "../api.js";
import { h } from "../dom.js";
import { dateAndTime } from "../format.js";
import { can, ROLES } from "../session.js";
import { table } from "./blocks.js";
import { button, field, input, select } from "./controls.js";
import { ask, showSecret } from "./dialogs.js";
import { results } from "./results.js";

export async function tokensSection(isShown = () => true) {
  const [list, reload] = results(async () => {
    const tokens = (await get("tokens")).filter(isShown);
    if (!tokens.length)
      return h("p.card.note.faint", "None. A token lets a program use the API without a password.");
    return table(["Label", "Account", "Role", "Created", ""], tokens.map(row));
  });
  function row({ id, label, account, role, created_at: created }) {
    const submit = () => remove(`tokens/${id}`).then(reload);
    const revoke = () =>
      ask(`Revoke ${label}?`, h("p", "Programs that use it stop working."), "Revoke", submit, {
        danger: true,
      });
    return [
      label,
      account,
      role,
      dateAndTime(created),
      h("div.actions", button("Revoke", revoke, { "aria-label": `Revoke ${label}` })),
    ];
  }
  function add() {
    const roles = Object.keys(ROLES)
      .filter(can)
      .map((role) => [role, role]);
    const fields = [
      field("Label", input("label", { required: true }), "Which program will use it."),
      field("Role", select("role", roles)),
    ];
    ask("New API token", fields, "Create token", async (values) => {
      const { secret } = await post("tokens", values);
      await reload();
      showSecret("Your new token", "Copy it now. It is not shown again.", secret);
    });
  }
  await reload();
  return h(
    "section.stack",
    { "aria-label": "API tokens" },
    h("div.spread", h("h2", "API tokens"), button("New token", add, { icon: "plus" })),
    list,
  );
}
