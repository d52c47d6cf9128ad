// Signing in, with a password or a one-time link. Each function resolves to the account.

import { href, remember } from "../address.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { banner, brand } from "../parts/blocks.js";
import { field, form, input, newPassword } from "../parts/controls.js";

const nameInput = (attributes) =>
  input("name", {
    required: true,
    autocomplete: "username",
    autocapitalize: "none",
    ...attributes,
  });

export function signIn(app, warning) {
  const password = input("password", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const fields = [warning, field("Name", nameInput()), field("Password", password)];
  const help = "No account, or no password? An admin can give you a one-time link.";
  return door(app, "Sign in", fields, "Sign in", (values) => post("login", values), help);
}

export async function useLink(app, secret) {
  let name;
  try {
    ({ name } = await post("login/link/check", { secret }));
  } catch (error) {
    if (error.status === 401) remember(href(""));
    return get("me").catch(() => signIn(app, banner("caution", "", error.message)));
  }
  const first = name === null;
  const fields = [
    h(
      "p",
      first
        ? "Create the first account. It is an admin, and can add the others."
        : "Choose a password.",
    ),
    field("Name", nameInput({ value: name, readonly: !first })),
    newPassword(),
  ];
  const submit = (values) =>
    post("login/link", { secret, ...(first ? values : { password: values.password }) });
  const account = await door(
    app,
    "Welcome",
    fields,
    first ? "Create account" : "Set password",
    submit,
  );
  remember(href(""));
  return account;
}

function door(app, title, fields, label, submit, help) {
  return new Promise((resolve) => {
    const entry = form(fields, label, async (values) => resolve(await submit(values)));
    fill(
      app,
      h(
        "main.door",
        brand(),
        h("div.card.stack", h("h1", title), entry),
        help && h("p.faint", help),
      ),
    );
    entry.querySelector("input:not([readonly])").focus();
  });
}
