// Making elements. Strings only ever become text nodes, so nothing typed can become markup.

const isProps = (value) => value?.constructor === Object;
const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function make(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  if (classes.length) element.classList.add(...classes.filter(Boolean));
  const props = isProps(children[0]) ? children.shift() : {};
  for (const [name, value] of Object.entries(props)) {
    // As a listener: a handler that happened to return false would cancel the event.
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") || (value !== false && value != null)) {
      element.setAttribute(name, value);
    }
  }
  element.append(...shown(children));
  return element;
}

/** `h("p.muted", {id: "x"}, "text", child)`. Children that are false or null are left out. */
export const h = (selector, ...children) =>
  make((tag) => document.createElement(tag), selector, children);

export const svg = (selector, ...children) =>
  make((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, children);

export function fill(element, ...children) {
  element.replaceChildren(...shown(children));
  return element;
}

export const byId = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
