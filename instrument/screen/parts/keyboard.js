// On-screen keys. They open at a touch on a box, and stay away from a scanner or a real keyboard.
import { byId, fill, h } from "../core/dom.js";
import { icon } from "./icons.js";

const DIGITS = "1234567890";
const LAYERS = {
  ABC: [DIGITS, "qwertyuiop", "asdfghjkl/", "zxcvbnm-."],
  "#+=": ["!?@#$%&*()", "+=_:;,'\"°µ", "<>[]{}|\\~^", "`€£×±§«»"],
  ÀÉÑ: ["àáâãäåæçèéêëìí", "îïñòóôõöøœùúûü", "ýÿßðþąćčďęěğıł", "ńňőřśšşťůűźż"],
  ΑΒΓ: ["άέήίόύώϊϋ", "ςερτυθιοπ", "ασδφγηξκλ", "ζχψωβνμ"],
  АБВ: ["ёєіїґўђјљњћџ", "йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю"],
};

let box = null;
let layer = "ABC";
let capitals = true;

export function startKeyboard() {
  // On the click, not the press: the page moves when the keys come, and would slide from under it.
  addEventListener("click", ({ target }) => {
    if (target.dataset?.keys) open(target);
    else if (box && target.isConnected && !target.closest("#keyboard, label")) close();
  });
  addEventListener("keydown", ({ key }) => key === "Enter" && close());
  addEventListener("focusin", ({ target }) => box && target.dataset?.keys && open(target));
  new MutationObserver(() => box && !box.isConnected && close()).observe(byId("desk"), {
    childList: true,
    subtree: true,
  });
  byId("keyboard").onmousedown = (event) => event.preventDefault();
}

function open(input) {
  if (input === box) return;
  [box, layer, capitals] = [input, "ABC", input.type !== "password" && !input.value];
  // A number is typed afresh: a 5 after the usual dilution of 1 must not make 15.
  if (input.dataset.keys === "digits") input.select();
  draw();
  byId("keyboard").hidden = false;
  document.body.classList.add("typing");
  (box.closest("label") ?? box).scrollIntoView({ block: "nearest" });
}

function close() {
  box = null;
  byId("keyboard").hidden = true;
  document.body.classList.remove("typing");
}

function edit(text) {
  box.focus();
  let [start, end] = [box.selectionStart, box.selectionEnd];
  if (!text && start === end) start -= [...box.value.slice(0, start)].at(-1)?.length ?? 0;
  if (box.value.length - (end - start) + text.length > box.maxLength) return;
  box.setRangeText(text, start, end, "end");
  box.dispatchEvent(new Event("input", { bubbles: true }));
}

function type(character) {
  edit(character);
  // Ids are mostly in capitals, and names and sentences only begin with one.
  if (capitals && !/_(id|number)$/.test(box.name) && /\p{L}/u.test(character)) shift();
}

function shift() {
  capitals = !capitals;
  draw();
}

function draw() {
  const key = (content, onclick, kind = "", props = {}) =>
    h(`button.key.${kind}`, { type: "button", tabindex: -1, onclick, ...props }, content);
  const letter = (small) => {
    const shown = capitals && /[^ßςµ]/.test(small) ? small.toUpperCase() : small;
    return key(shown, () => type(shown));
  };
  const letters = (row) => [...row].map(letter);
  const erase = key(icon("erase"), () => edit(""), "action", { "aria-label": "Erase" });
  const space = key("", () => edit(" "), "space", { "aria-label": "Space" });
  const done = key("Done", close, "done");
  const turnTo = (name) => {
    const turn = () => {
      layer = name;
      draw();
    };
    return key(name, turn, "action", { "aria-pressed": name === layer });
  };
  const caps = key(icon("shift"), shift, "action", {
    "aria-label": "Shift",
    "aria-pressed": capitals,
  });
  const [first, second, third, last] = LAYERS[layer].map(letters);
  const rows =
    box.dataset.keys === "digits"
      ? [
          letters("123-"),
          letters("456:"),
          [...letters("789"), erase],
          [...letters(".0"), space, done],
        ]
      : [first, second, third, [caps, last, erase], [Object.keys(LAYERS).map(turnTo), space, done]];
  fill(
    byId("keyboard"),
    rows.map((row) => h(".keys", row)),
  ).className = box.dataset.keys;
}
