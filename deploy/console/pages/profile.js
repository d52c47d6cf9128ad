// Your account: password, appearance and your own tokens.

import { go } from "../address.js";
import { post } from "../api.js";
import { h } from "../dom.js";
import { header, section } from "../parts/blocks.js";
import { button, field, input, newPassword, select } from "../parts/controls.js";
import { ask } from "../parts/dialogs.js";
import { notify } from "../parts/notices.js";
import { tokensSection } from "../parts/tokens.js";
import { me } from "../session.js";
import { chosenTheme, THEMES, useTheme } from "../theme.js";

export async function profilePage() {
  const onchange = (event) => useTheme(event.target.value);
  return [
    header(
      "Your account",
      `Signed in as ${me.name}, with the role ${me.role}.`,
      button("Change password", changePassword),
    ),
    section(
      "Appearance",
      h(
        "div.filters",
        field("Colours", select("theme", Object.entries(THEMES), chosenTheme(), { onchange })),
      ),
    ),
    await tokensSection((token) => token.account === me.name),
  ];
}

function changePassword() {
  const current = input("current", {
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  const effect = h("p", "This signs you out everywhere else, and revokes your API tokens.");
  const fields = [effect, field("Current password", current), newPassword()];
  ask("Change password", fields, "Save", async (values) => {
    await post("me/password", { current: values.current, new: values.password });
    notify("Password changed.");
    go();
  });
}
