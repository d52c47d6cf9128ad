// From a photo to a probe: choose, drop or paste a file, then pick the person in it.

import { ApiError, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { me } from "../session.js";
import { attempt, button } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { photoFrame } from "./photo-frame.js";
import { crop } from "./tracks.js";

export const jpegAddress = (base64) => `data:image/jpeg;base64,${base64}`;

/**
 * A button that asks for a photo. Until `signal` aborts, a photo dropped or pasted anywhere on the
 * page does the same. `onPick` gets the chosen person as a base64 JPEG.
 */
export function photoButton(label, signal, onPick, options) {
  const take = (file) => file && attempt(choose, () => pickPerson(file, onPick));
  function onchange() {
    take(chooser.files[0]);
    chooser.value = ""; // or the same file could not be chosen twice
  }
  const chooser = h("input", { type: "file", accept: "image/*", hidden: true, onchange });
  const choose = button(label, () => chooser.click(), { icon: "photo", ...options });
  function dragged(event) {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", event.type === "dragover");
    if (event.type === "drop") take(event.dataTransfer.files[0]);
  }
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, dragged, { signal });
  addEventListener("paste", (event) => take(event.clipboardData.files[0]), { signal });
  return [choose, chooser];
}

async function pickPerson(file, onPick) {
  const megabytes = (bytes) => `${(bytes / 1e6).toFixed(0)} MB`;
  if (file.size > me.limits.upload_bytes) {
    const sizes = `${megabytes(file.size)}, over the limit of ${megabytes(me.limits.upload_bytes)}`;
    throw new ApiError(`${file.name} is ${sizes}. Choose a smaller copy.`, 413);
  }
  const photo = await post("photos", file);
  openDialog("Pick the person", (close) => {
    const pick = (image) => {
      close();
      onPick(image);
    };
    const people = photo.people.toSorted((a, b) => a.box[0] - b.box[0]);
    const choice = ({ image }, index) =>
      h(
        "button.choice",
        { onclick: () => pick(image), "aria-label": `Person ${index + 1}` },
        crop(jpegAddress(image)),
        index + 1,
      );
    const advice = people.length
      ? `${count(people.length, "person", "people")} found. Choose one, or drag a box around someone else.`
      : "Nobody was found. Drag a box around the person, or use the whole photo if it shows nothing else.";
    return [
      h("p", advice),
      photoFrame(file, { ...photo, people }, pick),
      h("div.choices", people.map(choice)),
      h(
        "div.actions",
        button("Cancel", close),
        button("Use the whole photo", () => pick(photo.whole)),
      ),
    ];
  });
}
