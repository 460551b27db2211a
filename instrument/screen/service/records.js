// Settings, accounts and the audit trail.
import { get, post, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { clock, day, precise } from "../core/words.js";
import { PREPARATION_FIELDS, preparationOf, preparationValues } from "../operator/details.js";
import { rowsThatFit } from "../operator/history.js";
import { button, toast } from "../parts/controls.js";
import { form } from "../parts/form.js";
import { card, frame, pager, spacer, stacked, table } from "../parts/layout.js";
import { ask } from "../parts/sheet.js";

export const CREDENTIALS = [
  { name: "name", label: "Name", required: true, wide: true },
  {
    name: "password",
    label: "Password",
    type: "password",
    required: true,
    length: 256,
    wide: true,
  },
];
const SETTINGS = [
  { name: "name", label: "Laboratory", length: 120 },
  { name: "address", label: "Address", length: 120 },
  { name: "contact", label: "Contact", length: 120 },
  {
    name: "paper",
    label: "Paper",
    options: [
      ["A4", "A4"],
      ["Letter", "Letter"],
    ],
  },
  { name: "optics", label: "Optics", length: 120, hint: "Objective, lighting" },
  { name: "qc_interval_h", label: "Hours between controls", type: "number", required: true },
  ...PREPARATION_FIELDS,
];

export async function settings(_, head) {
  const [now, usual] = await Promise.all([get("/service/settings"), get("/preparation")]);
  const asked = form(SETTINGS, { ...now, ...now.lab, ...preparationValues(usual) });
  async function save({ name, address, contact, paper, optics, qc_interval_h, ...stated }) {
    const lab = { name: name ?? "", address: address ?? "", contact: contact ?? "", paper };
    const preparation = preparationOf(stated);
    // Left alone, the preparation goes on following the configuration file.
    const changed = Object.entries(preparation).some(([key, value]) => usual[key] !== value);
    await send("PATCH", "/service/settings", {
      lab,
      optics: optics ?? "",
      qc_interval_h,
      ...(changed && { preparation }),
    });
    toast("good", "The settings are saved.");
    await refresh();
  }
  const footer = [
    asked.problem,
    button("Save", () => asked.submit(save), { kind: "primary", glyph: "check" }),
  ];
  return frame(
    { ...head, subtitle: "Other optics or another chamber need a new calibration", footer },
    h(".wide", card(null, asked.element)),
  );
}

export async function accounts(_, head) {
  const names = await get("/service/accounts");
  const add = () =>
    ask({
      title: "Add an engineer",
      note: "The password needs 10 characters or more.",
      fields: [
        ...CREDENTIALS.map((field) => ({ ...field, wide: field.name === "name" })),
        { ...CREDENTIALS[1], name: "again", label: "Password again", wide: false },
      ],
      verb: "Add",
      submit({ again, ...credentials }) {
        if (again !== credentials.password) throw new Error("again: The two passwords differ.");
        return post("/service/accounts", credentials);
      },
      done: refresh,
    });
  return frame(
    {
      ...head,
      subtitle: "To change or remove one, use motiscope account",
      tools: button("Add an engineer", add, { kind: "primary", glyph: "plus" }),
    },
    table(
      ["Engineer"],
      names.map((name) => ({ cells: [h("strong", name)] })),
      "There is no account yet.",
    ),
  );
}

export async function audit(_, head) {
  const row = ({ at, who, action, details }) => ({
    cells: [stacked(clock(at), day(at)), stacked(action, who), h("small", described(details))],
  });
  const pages = pager(async (before) => {
    const { entries, next_before } = await get("/service/audit", { limit: rowsThatFit(), before });
    return {
      content: table(
        ["When", "What and who", "Details"],
        entries.map(row),
        "Nothing has been done yet.",
      ),
      next: next_before,
    };
  });
  await pages.show();
  return frame({ ...head, footer: [spacer(), pages.controls] }, pages.list);
}

function described(value) {
  if (Array.isArray(value)) return value.map(described).join(", ") || "none";
  if (typeof value === "number" && !Number.isInteger(value)) return precise(value, 5);
  if (value?.constructor !== Object) return String(value ?? "none") || "empty";
  if (!("from" in value))
    return Object.entries(value)
      .map(([key, part]) => `${key}: ${described(part)}`)
      .join("; ");
  const { from, to } = value;
  if (from?.constructor !== Object || !to) return `${described(from)} to ${described(to)}`;
  const changed = Object.keys(to).filter((key) => from[key] !== to[key]);
  return changed.map((key) => `${key} ${described({ from: from[key], to: to[key] })}`).join(", ");
}
