// What went wrong with the instrument, what to do, and the way back.
import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { button } from "../parts/controls.js";
import { statement } from "../parts/layout.js";

const TITLES = {
  stage: "The stage has a fault",
  camera: "The camera has a fault",
  disk: "The disk has a fault",
  software: "The software has a fault",
};

export const recoverButton = () =>
  button("Recover", () => post("/recover"), { kind: "primary.large", glyph: "again" });

export function fault(watch) {
  const element = h(".paged");
  watch(
    ({ fault: now }) =>
      now && fill(element, statement("bad", TITLES[now.part], now.message, recoverButton())),
  );
  return element;
}
