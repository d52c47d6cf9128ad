// From a photo to a probe: choose, drop or paste a file, then pick the person in it.

import { ApiError, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { me } from "../session.js";
import { attempt, button } from "./controls.js";
import { openDialog } from "./dialogs.js";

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
  const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(0)} MB`;
  if (file.size > me.limits.upload_bytes) {
    const sizes = `${megabytes(file.size)}, over the limit of ${megabytes(me.limits.upload_bytes)}`;
    throw new ApiError(`${file.name} is ${sizes}. Choose a smaller copy.`, 413);
  }
  const photo = await post("photos", file);
  const people = photo.people.toSorted((a, b) => a.box[0] - b.box[0]);
  openDialog("Pick the person", (close) => {
    const pick = (image) => () => {
      close();
      onPick(image);
    };
    const outline = ({ box: [x, y, width, height], image }, index) => {
      const [across, down] = [photo.width, photo.height].map((size) => (part) => `${(100 * part) / size}%`);
      const style = { left: across(x), top: down(y), width: across(width), height: down(height) };
      const attributes = { style, onclick: pick(image), "aria-label": `Person ${index + 1}` };
      return h("button.outline", attributes, h("span", index + 1));
    };
    const advice = people.length
      ? `${count(people.length, "person", "people")} found. Choose the one to look for.`
      : "Nobody was found. If the photo is cut closely around one person, use all of it.";
    return [
      h("p", advice),
      h("div.photo", h("img", { src: jpegAddress(photo.whole), alt: "Your photo" }), people.map(outline)),
      h("div.actions", button("Cancel", close), button("Use the whole photo", pick(photo.whole))),
    ];
  });
}
