// An exam under way. All that it shows comes from the instrument, so a reload loses nothing.
import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { onStatus, status } from "../core/status.js";
import { count } from "../core/words.js";
import { button } from "../parts/controls.js";
import { frame, notice } from "../parts/layout.js";
import { livePicture } from "../parts/live.js";

const STEPS = {
  preparing: "Preparing",
  moving: "Moving the stage",
  checking: "Checking the field",
  waiting: "Waiting for flow to stop",
  exposing: "Setting the light",
  focusing: "Focusing",
  filming: "Filming",
  concluding: "Working out the result",
};
const BETWEEN_FIELDS_S = 1.2;
const BEAD_FIELD_S = 1.5;

export async function running(exam, signal) {
  const fieldS = (await get("/protocols"))[exam.protocol]?.field_s ?? BEAD_FIELD_S;
  const secondsLeft = countdown(Date.parse(exam.started_at), fieldS + BETWEEN_FIELDS_S);
  const [step, bar, readings, notes] = [
    h("h2.step"),
    h(".steps"),
    h("dl.readings"),
    h(".warnings"),
  ];
  const reading = (name, ...value) => h("div", h("dt", name), h("dd", value));

  function show(progress) {
    const {
      phase,
      fields_accepted: done,
      fields_expected: all,
      fields_rejected: rejected,
    } = progress;
    step.textContent = STEPS[phase];
    fill(
      bar,
      Array.from({ length: all }, (_, n) => h(n < done ? "i.done" : n === done ? "i.now" : "i")),
    );
    fill(
      readings,
      reading("Field", Math.min(done + 1, all), h("small", ` of ${all}`)),
      reading(exam.qc_lot_id ? "Beads counted" : "Sperm counted", progress.sperm_assessed),
      reading("Time left", h("small", "about "), duration(secondsLeft(progress))),
    );
    fill(
      notes,
      rejected > 0 && notice("warn", `${count(rejected, "field")} rejected`),
      progress.frames_dropped > 0 &&
        notice("warn", `${count(progress.frames_dropped, "frame")} dropped`),
    );
  }
  if (status?.exam?.exam_id === exam.id) show(status.exam);
  onStatus((now) => now && (now.exam?.exam_id === exam.id ? show(now.exam) : refresh()), signal);

  const cancel = button("Cancel", () => post(`/exams/${exam.id}/cancel`), {
    glyph: "close",
    kind: "large",
  });
  return frame(
    { title: exam.specimen_id, subtitle: `Exam ${exam.id} is running. Do not touch the stage.` },
    h(
      ".split",
      livePicture(() => get("/live.jpg"), signal, "Waiting for the first picture"),
      h(".side", h(".card.progress", step, bar, readings, notes), cancel),
    ),
  );
}

/** Fields are taken to go at the pace so far, once two have shown it. */
function countdown(startedMs, usualFieldS) {
  let [seen, seenMs, fieldS] = [null, 0, usualFieldS];
  return ({ fields_accepted, fields_rejected, fields_expected }) => {
    const filmed = fields_accepted + fields_rejected;
    if (filmed !== seen) [seen, seenMs] = [filmed, Date.now()];
    if (filmed >= 2) fieldS = (seenMs - startedMs) / 1000 / filmed;
    const intoFieldS = Math.min((Date.now() - seenMs) / 1000, fieldS);
    return (fields_expected - fields_accepted) * fieldS - intoFieldS;
  };
}

function duration(seconds) {
  if (seconds > 90) return [Math.round(seconds / 60), h("small", " min")];
  return [Math.max(5, 5 * Math.round(seconds / 5)), h("small", " s")];
}
