// Buttons, fields and forms.

import { fill, h } from "../dom.js";
import { icon } from "./icons.js";
import { showError } from "./notices.js";

/**
 * Run `action` unless `control` is at work already. It is not disabled meanwhile, as that would
 * take the keyboard's focus from it.
 */
export async function attempt(control, action, onError = showError) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    control.ariaBusy = "false";
  }
}

/** Options: `icon`, `iconOnly`, the `shortcut` to show, and any attributes. */
export function button(label, action, { icon: name, iconOnly, shortcut, ...attributes } = {}) {
  // The second half of a double click would land on whatever has moved under the pointer.
  const onclick = (event) => event.detail > 1 || attempt(element, action);
  const element = h(
    iconOnly ? "button.button.quiet" : "button.button",
    {
      type: "button",
      onclick,
      title: iconOnly && label,
      "data-key": label,
      "aria-keyshortcuts": shortcut,
      ...attributes,
    },
    name && icon(name),
    h(iconOnly ? "span.unseen" : "span", label),
    shortcut && h("kbd", { "aria-hidden": "true" }, shortcut),
  );
  return element;
}

export function linkButton(label, href, { icon: name, ...attributes } = {}) {
  return h("a.button", { href, "data-key": label, ...attributes }, name && icon(name), label);
}

let hints = 0;

export function field(label, control, hint) {
  const id = `hint-${hints++}`;
  if (hint) control.setAttribute("aria-describedby", id);
  return h("div.field", h("label", h("span", label), control), hint && h("p.faint", { id }, hint));
}

export const input = (name, attributes) => h("input", { name, autocomplete: "off", ...attributes });

/** `options` is a list of [value, text]. */
export function select(name, options, chosen, attributes = {}) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", { name, ...attributes }, options.map(option));
}

/** A form that gives `submit` its values by name, and shows what goes wrong above its buttons. */
export function form(fields, label, submit, { danger, cancel, name } = {}) {
  const problem = h("p.problem", { role: "alert" });
  const main = h(
    "button.button",
    { class: danger ? "danger" : "primary", "aria-label": name },
    label,
  );
  function onsubmit(event) {
    event.preventDefault();
    fill(problem);
    const values = Object.fromEntries(new FormData(event.target));
    attempt(
      main,
      () => submit(values),
      (error) => fill(problem, error.message),
    );
  }
  return h("form.stack", { onsubmit }, fields, problem, h("div.actions", cancel, main));
}

/** Two fields for a new password. The browser holds the form back until they agree. */
export function newPassword() {
  const rules = {
    type: "password",
    autocomplete: "new-password",
    required: true,
    oninput: compare,
  };
  const first = input("password", { ...rules, minlength: 10, maxlength: 256 });
  const second = input(null, rules);
  function compare() {
    second.setCustomValidity(first.value === second.value ? "" : "The two passwords differ.");
  }
  return [field("New password", first, "At least 10 characters."), field("Repeat it", second)];
}
