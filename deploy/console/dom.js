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

/** Replace an element's children. Focus returns to the new control with the same `data-key`. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  element.replaceChildren(...children.flat(Infinity).filter(present));
  if (focused && document.activeElement !== focused) {
    const twin = element.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
    if (!twin) element.tabIndex = -1;
    (twin ?? element).focus({ preventScroll: true });
  }
  return element;
}

function present(value) {
  return value !== null && value !== undefined && value !== false;
}
