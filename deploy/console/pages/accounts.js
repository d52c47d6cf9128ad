// Accounts: who may sign in, and as what.

import { go } from "../address.js";
import { get, patch, post, remove } from "../api.js";
import { h } from "../dom.js";
import { dateAndTime } from "../format.js";
import { badge, header, table } from "../parts/blocks.js";
import { button, field, input } from "../parts/controls.js";
import { ask, showSecret } from "../parts/dialogs.js";
import { results } from "../parts/results.js";
import { tokensSection } from "../parts/tokens.js";
import { me, ROLES } from "../session.js";

export async function accountsPage() {
  const [list, reload] = results(async () =>
    table(["Name", "Role", "Created", ""], (await get("accounts")).map(row)),
  );

  function row({ name, role, created_at: created, has_password: hasPassword }) {
    const path = `accounts/${encodeURIComponent(name)}`;
    const changeRole = () =>
      ask(`Role of ${name}`, roleChoice(role), "Save", (values) =>
        patch(path, values).then(reload),
      );
    const newLink = async () => showLink(name, (await post(`${path}/link`)).link);
    const warning = h("p", "They are signed out, and their tokens stop working.");
    const removal = () =>
      ask(`Remove ${name}?`, warning, "Remove account", () => remove(path).then(() => go()), {
        danger: true,
      });
    const action = (label, run) =>
      button(label, run, { "aria-label": `${label}: ${name}`, "data-key": `${label} ${name}` });
    return [
      [
        h("strong", name),
        " ",
        name === me.name && badge("You"),
        !hasPassword && badge("Invited", "caution"),
      ],
      role,
      dateAndTime(created),
      name !== me.name &&
        h(
          "div.actions",
          action("Change role", changeRole),
          action("Password link", newLink),
          action("Remove", removal),
        ),
    ];
  }

  function add() {
    const fields = [
      field("Name", input("name", { required: true, autocapitalize: "none" })),
      roleChoice("viewer"),
    ];
    ask("Add an account", fields, "Add account", async (values) => {
      const { account, link } = await post("accounts", values);
      await reload();
      showLink(account.name, link);
    });
  }

  const [tokens] = await Promise.all([tokensSection(), reload()]);
  return [
    header(
      "Accounts",
      "Who may sign in to this site.",
      button("Add an account", add, { icon: "plus", class: "primary" }),
    ),
    list,
    tokens,
  ];
}

function roleChoice(chosen) {
  const option = ([role, rights]) =>
    h(
      "label.option",
      h("input", { type: "radio", name: "role", value: role, checked: role === chosen }),
      h("span", h("strong", role), h("span.faint", rights)),
    );
  return h("fieldset.stack", h("legend", "Role"), Object.entries(ROLES).map(option));
}

function showLink(name, link) {
  const address = new URL(link.slice(link.indexOf("#")), location.href);
  showSecret(
    `One-time link for ${name}`,
    "Give them this link. It lets them choose a password, once.",
    address.href,
  );
}
