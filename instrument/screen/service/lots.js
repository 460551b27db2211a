// Lots of control beads: entering them, their charts, and retiring them.
import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { precise } from "../core/words.js";
import { chartOf } from "../operator/qc.js";
import { button, iconButton } from "../parts/controls.js";
import { reasonField } from "../parts/form.js";
import { badge, frame, table } from "../parts/layout.js";
import { ask, sheet } from "../parts/sheet.js";

const NEW_LOT = [
  { name: "name", label: "Name", required: true },
  { name: "expires_on", label: "Expires", type: "day", hint: "yyyy-mm-dd" },
  { name: "target_m_per_ml", label: "Target, M/mL", type: "number", required: true },
  { name: "sd_m_per_ml", label: "SD, M/mL", type: "number", required: true },
];

export async function lots(_, head) {
  const all = await get("/service/qc/lots");
  const add = () =>
    ask({
      title: "Enter a lot",
      fields: NEW_LOT,
      verb: "Save",
      submit: (lot) => post("/service/qc/lots", lot),
      done: refresh,
    });
  const titles = ["Lot", "Target, M/mL ", "SD ", "Expires", "Chart", ""];
  return frame(
    { ...head, tools: button("Enter a lot", add, { kind: "primary", glyph: "plus" }) },
    table(titles, all.reverse().map(row), "No lot has been entered yet."),
  );
}

function row({ id, name, target_m_per_ml, sd_m_per_ml, expires_on, retired }) {
  const chart = async () => sheet(name, await chartOf(id), null, "wide.tall");
  const retire = () =>
    ask({
      title: `Retire ${name}`,
      note: "It can then no longer be run. Its chart is kept.",
      fields: [reasonField(true)],
      verb: "Retire",
      danger: true,
      submit: (why) => post(`/service/qc/lots/${id}/retire`, why),
      done: refresh,
    });
  const last = retired ? badge(["none", "Retired"]) : button("Retire", retire);
  return {
    cells: [
      h("strong", name),
      precise(target_m_per_ml),
      precise(sd_m_per_ml),
      expires_on ?? "–",
      iconButton("chart", `Chart of ${name}`, chart),
      last,
    ],
  };
}
