// Modal dialogs. The browser keeps focus inside, closes them on Escape and gives focus back.

import { fill, h, refocus } from "../dom.js";
import { button, field, form, input } from "./controls.js";

/** `draw(close)` gives the content. */
export function openDialog(title, draw) {
  const opener = document.activeElement;
  function onclose() {
    dialog.remove();
    // The page may have been drawn anew meanwhile, without the control that opened the dialog.
    if (document.activeElement === document.body) refocus(opener, document.querySelector("main"));
  }
  const dialog = h("dialog.card", { "aria-label": title, onclose });
  dialog.append(
    h(
      "div.stack",
      h("h2", title),
      draw(() => dialog.close()),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}

/** Ask for `fields`, or just for consent. The dialog stays open if `submit` fails. */
export function ask(title, fields, label, submit, { danger } = {}) {
  openDialog(title, (close) => {
    const finish = async (values) => {
      await submit(values);
      close();
    };
    return form(fields, label, finish, { danger, cancel: button("Cancel", close) });
  });
}

export function showSecret(title, explanation, secret) {
  const text = input("secret", { value: secret, readonly: true, onfocus: () => text.select() });
  const status = h("span.faint", { role: "status" });
  const copy = () => navigator.clipboard.writeText(secret).then(() => fill(status, "Copied."));
  openDialog(title, (close) => [
    field(explanation, text),
    h(
      "div.actions",
      status,
      navigator.clipboard && button("Copy", copy),
      button("Done", close, { class: "primary" }),
    ),
  ]);
}
