// The day's control runs, and each lot's Levey-Jennings chart.
import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { lastOperator } from "../core/memory.js";
import { go } from "../core/router.js";
import { status } from "../core/status.js";
import { amount, day, precise, QC_STATES, when } from "../core/words.js";
import { button } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { badge, card, frame, spacer, statement } from "../parts/layout.js";
import { plot } from "../parts/plot.js";
import { ask } from "../parts/sheet.js";
import { loadButton } from "./home.js";
import { specimenPicker } from "./specimens.js";

const EDGE_SD = 4;

export async function qualityControl({ path: [chosen] }) {
  const { qc, source } = status;
  const [lots, simulation] = await Promise.all([
    get("/qc/lots"),
    source === "simulated" && get("/simulation"),
  ]);
  const title = "Quality control";
  if (!lots.length) {
    const remedy =
      "A service engineer enters each lot of control beads under Service, Control lots.";
    return frame({ title }, statement("none", "No lot is in use", remedy));
  }
  const { lot } = lots.find((one) => one.lot.id === Number(chosen)) ?? lots[0];
  const option = ({ lot: { id, name }, last_run }) =>
    h(
      "a.button.option",
      { href: `#/qc/${id}`, "aria-current": id === lot.id },
      h("strong", name),
      badge(last_run ? QC_STATES[last_run.verdict] : ["none", "Never run"]),
    );
  const run = () =>
    ask({
      title: `Run lot ${lot.name}`,
      note: "Mix the beads, fill the chamber and put it on the stage.",
      fields: [{ name: "operator", label: "Operator", wide: true }],
      values: { operator: lastOperator.get() },
      verb: "Start",
      submit: ({ operator }) => post("/qc/runs", { lot_id: lot.id, operator }),
      done: ({ id }) => go(`exams/${id}`),
    });
  const due = qc.due_at ? ` Next due ${when(qc.due_at)}.` : "";
  const footer = [
    simulation && specimenPicker(simulation),
    spacer(),
    loadButton(),
    button("Run control", run, { kind: "primary", glyph: "play" }),
  ];
  return frame(
    { title, subtitle: qc.message + due, tools: badge(QC_STATES[qc.state]), footer },
    h(".lots", h(".side", lots.map(option)), await chartOf(lot.id)),
  );
}

export async function chartOf(lotId) {
  const { lot, runs } = await get(`/qc/lots/${lotId}/chart`);
  const last = runs.at(-1);
  const x = { title: "Runs, oldest first", low: -0.5, high: Math.max(runs.length, 10) - 0.5 };
  const labelled = Math.ceil((x.high + 0.5) / 5);
  x.ticks = runs
    .map((run, n) => [n, day(run.measured_at).slice(5)])
    .filter(([n]) => n % labelled === 0);
  const ticks = [-3, -2, -1, 0, 1, 2, 3].map((sd) => [
    sd,
    sd ? `${sd > 0 ? "+" : "−"}${Math.abs(sd)} SD` : "Target",
  ]);
  const level = (sd, kind) => ({
    through: [
      [x.low, sd],
      [x.high, sd],
    ],
    kind,
  });
  const points = runs.map(({ z, verdict }, n) => ({
    x: n,
    y: Math.max(-EDGE_SD, Math.min(z, EDGE_SD)),
    tone: QC_STATES[verdict][0],
  }));
  const lines = [
    level(0, "fit"),
    [-2, 2].map((sd) => level(sd, "dashed")),
    [-3, 3].map((sd) => level(sd, "limit")),
    { through: points.map((point) => [point.x, point.y]), kind: "trace" },
  ].flat();
  const broke = last?.rules.length ? `, which breaks ${last.rules.join(", ")}` : "";
  return card(
    `Target ${precise(lot.target_m_per_ml)} M/mL, SD ${precise(lot.sd_m_per_ml)}${lot.expires_on ? `, expires ${lot.expires_on}` : ""}`,
    plot(`Levey-Jennings chart of ${runs.length} runs`, {
      x,
      y: { title: "", low: -EDGE_SD, high: EDGE_SD, ticks },
      lines,
      points,
    }),
    last &&
      h(
        `p.badge.${QC_STATES[last.verdict][0]}`,
        icon(QC_STATES[last.verdict][0]),
        `${when(last.measured_at)}: ${amount(last.value_m_per_ml)} M/mL, ${last.z.toFixed(1)} SD${broke}`,
      ),
  );
}
