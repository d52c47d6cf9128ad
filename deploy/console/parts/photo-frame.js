// A photo with a box around each person found, on which the user can drag a box of their own.

import { h } from "../dom.js";

const LEAST_DRAG = 12; // screen pixels; less is a click
const CROP_HEIGHT = 256;

/** `pick` gets a base64 JPEG. The frame goes if the browser cannot show the file's format. */
export function photoFrame(file, { width, height, people }, pick) {
  const src = URL.createObjectURL(file);
  const [onload, onerror] = [() => URL.revokeObjectURL(src), () => frame.remove()];
  const image = h("img", { src, alt: "Your photo", draggable: "false", onload, onerror });

  function place(element, [left, top, across, down]) {
    const share = (part, whole) => `${(100 * part) / whole}%`;
    Object.assign(element.style, {
      left: share(left, width),
      top: share(top, height),
      width: share(across, width),
      height: share(down, height),
      zIndex: Math.round(height - down), // a small box inside a large one stays in reach
    });
    return element;
  }

  /** The box between two pointer events, in the photo's pixels. */
  function between(...events) {
    const shown = image.getBoundingClientRect();
    const within = (value, most) => Math.min(Math.max((value * width) / shown.width, 0), most);
    const xs = events.map((event) => within(event.clientX - shown.left, width));
    const ys = events.map((event) => within(event.clientY - shown.top, height));
    const [left, top] = [Math.min(...xs), Math.min(...ys)];
    return [left, top, Math.max(...xs) - left, Math.max(...ys) - top];
  }

  function onpointerdown(start) {
    if (start.button !== 0) return;
    const drawn = h("span.outline");
    frame.setPointerCapture(start.pointerId);
    frame.onpointermove = (event) => frame.append(place(drawn, between(start, event)));
    frame.onlostpointercapture = () => {
      frame.onpointermove = frame.onpointerup = null;
      drawn.remove();
    };
    frame.onpointerup = (end) => {
      const moved = ["clientX", "clientY"].map((axis) => Math.abs(end[axis] - start[axis]));
      const clicked = people[outlines.findIndex((outline) => outline.contains(start.target))];
      if (Math.min(...moved) >= LEAST_DRAG) pick(cut(image, between(start, end)));
      else if (clicked) pick(clicked.image);
    };
  }

  const outlines = people.map(({ box }, index) =>
    place(h("span.outline", h("span", index + 1)), box),
  );
  const frame = h("div.photo", { onpointerdown }, image, outlines);
  return frame;
}

function cut(image, box) {
  const scale = Math.min(1, CROP_HEIGHT / Math.max(box[2], box[3]));
  const [width, height] = box.slice(2).map((side) => Math.ceil(side * scale) || 1);
  const canvas = h("canvas", { width, height });
  const context = canvas.getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(image, ...box, 0, 0, width, height);
  return canvas.toDataURL("image/jpeg", 0.95).split(",")[1];
}
