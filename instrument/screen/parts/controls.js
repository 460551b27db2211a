// Things to press.
import { byId, fill, h } from "../core/dom.js";
import { icon } from "./icons.js";

const TOAST_MS = { good: 3000, bad: 12_000 };
let toastTimer;

const clearToast = () => fill(byId("toast"));
addEventListener("pointerdown", clearToast);

/** It goes by itself, or at the next touch. */
export function toast(tone, message) {
  fill(byId("toast"), h(`p.toast.${tone}`, icon(tone), h("span", message)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(clearToast, TOAST_MS[tone]);
}

/** While `action` runs a second press does nothing, and what it throws is shown. */
export function button(label, action, { kind = "", glyph, ...props } = {}) {
  async function onclick() {
    if (element.ariaBusy) return;
    element.ariaBusy = true;
    try {
      await action();
    } catch (error) {
      toast("bad", error.message);
    } finally {
      element.ariaBusy = null;
    }
  }
  const content = [glyph && icon(glyph), label && h("span", label)];
  const element = h(`button.button.${kind}`, { type: "button", onclick, ...props }, content);
  return element;
}

export const iconButton = (glyph, name, action, props) =>
  button(null, action, { glyph, kind: "square", "aria-label": name, ...props });

export const link = (label, href, { kind = "", glyph, ...props } = {}) =>
  h(`a.button.${kind}`, { href, ...props }, glyph && icon(glyph), label && h("span", label));

/** One of a few, all in view. `options` is `[[value, label], …]`. */
export function choice(name, options, chosen, onchoose) {
  const buttons = options.map(([value, label]) => {
    const choose = async () => {
      await onchoose(value);
      for (const other of buttons) other.ariaChecked = other === one;
    };
    const one = button(label, choose, { role: "radio", "aria-checked": value === chosen });
    return one;
  });
  return h(".choice", { role: "radiogroup", "aria-label": name }, buttons);
}

/** `names` gives the label for each last part of the address. */
export function tabs(base, names, current) {
  const tab = ([name, label]) =>
    h("a", { href: `#/${base}/${name}`, "aria-current": name === current && "page" }, label);
  return h("nav.tabs", Object.entries(names).map(tab));
}
