// The dialog that turns a probe into a watch.

import { post } from "../api.js";
import { h } from "../dom.js";
import { field, input } from "./controls.js";
import { ask } from "./dialogs.js";
import { cameraChoice } from "./filters.js";
import { notify } from "./notices.js";

/** `probe` is {track}, {person} or {image, pick}. */
export async function addWatch(probe, suggestedName, onAdded) {
  const name = input("name", {
    value: suggestedName,
    required: true,
    onfocus: () => name.select(),
  });
  const fields = [
    h(
      "p",
      "From now on, each new track is compared with this one. A confident match raises an alert.",
    ),
    field("Name", name, "Shown with every alert."),
    field("Camera", await cameraChoice()),
  ];
  ask("Add a watch", fields, "Add watch", async ({ name, camera }) => {
    const watch = await post("watches", { ...probe, name, cameras: camera ? [camera] : [] });
    notify(`Watching for ${watch.name}.`);
    await onAdded?.();
  });
}
