// Fields from a description: `{name, label, type, required, min, max, options, hint, wide}`.
// A box with `onlyFor: [name, value]` is open only while that choice has that value.
import { fill, h } from "../core/dom.js";
import { readDay, readMoment, readNumber } from "../core/typed.js";
import { when } from "../core/words.js";
import { choice } from "./controls.js";
import { notice } from "./layout.js";

const READERS = { number: readNumber, day: readDay, moment: readMoment };

export const reasonField = (required) => ({
  name: "reason",
  label: "Reason",
  required,
  length: 500,
  wide: true,
  hint: "Leave out patients' names",
});

export function textBox({ name, type, length = 64, hint }, value) {
  return h("input", {
    name,
    value,
    type: type === "password" ? type : "text",
    maxlength: length,
    placeholder: hint,
    autocomplete: "off",
    spellcheck: "false",
    inputmode: "none",
    "data-keys": type in READERS ? "digits" : "letters",
  });
}

/** `submit(action)` calls `action` with the values, null where empty, and shows any refusal. */
export function form(fields, values = {}) {
  const controls = fields.map((field) => control(field, values[field.name], chose));
  function chose(name, value) {
    for (const { field, input } of controls) {
      if (field.onlyFor?.[0] === name) input.disabled = field.onlyFor[1] !== value;
    }
  }
  for (const { field, read } of controls) if (field.options) chose(field.name, read());
  const problem = h(".problem", { role: "alert" });

  async function submit(action) {
    fill(problem);
    for (const { input } of controls) input?.removeAttribute("aria-invalid");
    try {
      await action(Object.fromEntries(controls.map(({ field, read }) => [field.name, read()])));
    } catch (error) {
      // The API names a key, as in `body.lab.name: …`, and the operator knows only its label.
      const [, key, cause] = error.message.match(/^(?:\w+\.)*(\w+): (.*)/s) ?? [];
      const at = controls.find(({ field }) => field.name === key);
      at?.input?.setAttribute("aria-invalid", true);
      fill(problem, notice("bad", at ? `${at.field.label}: ${cause}` : error.message));
    }
  }
  return {
    element: h(
      ".fields",
      controls.map(({ element }) => element),
    ),
    problem,
    submit,
  };
}

function control(field, value, chose) {
  const { name, label, type, options, required, wide } = field;
  const kind = wide ? "field.wide" : "field";
  if (options) {
    let chosen = value ?? options[0][0];
    const group = choice(label, options, chosen, (now) => chose(name, (chosen = now)));
    return { field, element: h(`.${kind}`, h("span", label), group), read: () => chosen };
  }
  const input = textBox(field, type === "moment" && value ? when(value) : value);
  function read() {
    if (input.disabled) return null;
    const text = type === "password" ? input.value : input.value.trim();
    try {
      if (!text && required) throw new Error("Fill this in.");
      return text ? (READERS[type] ?? String)(text, field) : null;
    } catch (error) {
      throw new Error(`${name}: ${error.message}`);
    }
  }
  return { field, input, read, element: h(`label.${kind}`, h("span", label), input) };
}
