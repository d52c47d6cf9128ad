// Building elements. Strings become text nodes, so that no name or note is ever read as markup.

/**
 * `h("a.card.wide", {href}, "text", child, [more])`. The attributes may be left out; those named
 * `on…` are listeners. Attributes and children that are null, undefined or false are skipped.
 */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!present(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // The Content-Security-Policy forbids the style attribute, but not the style object.
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return fill(element, content);
}

/**
 * Replace an element's children, and keep the keyboard's place among them. Children that reuse
 * elements on show must be given as a function, since moving an element takes its focus away.
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  const made = children.map((child) => (child instanceof Function ? child() : child));
  element.replaceChildren(...made.flat(Infinity).filter(present));
  if (focused) refocus(focused, element);
  return element;
}

/** Focus `control` again; if it has gone, its successor with the same `data-key`, or `region`. */
export function refocus(control, region) {
  const successor = `[data-key="${CSS.escape(control.dataset.key)}"]:not(:disabled)`;
  const target = control.isConnected ? control : region.querySelector(successor);
  if (!target) region.tabIndex = -1;
  (target ?? region).focus({ preventScroll: true });
}

function present(value) {
  return value !== null && value !== undefined && value !== false;
}
