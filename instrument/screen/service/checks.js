// The self-test, and measuring the size of a pixel.
import { get, post, send } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { capital, chamberOf, precise } from "../core/words.js";
import { loadButton } from "../operator/home.js";
import { button } from "../parts/controls.js";
import { reasonField } from "../parts/form.js";
import { badge, card, facts, frame, notice, spacer, statement, table } from "../parts/layout.js";
import { ask } from "../parts/sheet.js";

/** Shows `doing` in `element`, and then what `work` gives or why it failed. */
async function awaiting(element, doing, work) {
  fill(element, doing);
  fill(element, await work().catch((error) => notice("bad", error.message)));
}

export async function selfTest(_, head) {
  const outcome = h(
    ".paged",
    statement("info", "Stage, camera, models and disk", "The stage homes, so keep clear of it."),
  );
  const row = ({ part, passed, detail }) => ({
    cells: [
      h("strong", capital(part)),
      badge(passed ? ["good", "Passed"] : ["bad", "Failed"]),
      detail,
    ],
  });
  const run = () =>
    awaiting(outcome, statement("wait", "Testing", "It takes up to 15 seconds."), async () =>
      table(["Part", "Outcome", "Detail"], (await post("/service/selftest")).map(row)),
    );
  return frame(
    {
      ...head,
      footer: [spacer(), button("Run self-test", run, { kind: "primary", glyph: "play" })],
    },
    outcome,
  );
}

export async function pixelSize(_, head) {
  const setup = await get("/service/setup");
  const set = (um_per_px, reason) =>
    ask({
      title: "Set the pixel size",
      note: "A change of over 0.5 % needs a new calibration.",
      fields: [
        { name: "um_per_px", label: "µm a pixel", type: "number", required: true, wide: true },
        reasonField(true),
      ],
      values: { um_per_px, reason },
      verb: "Set",
      submit: (values) => send("PUT", "/service/pixel-size", values),
      done: refresh,
    });
  const reading = (size) => h("p.reading", h("strong", size.toFixed(4)), " µm a pixel");
  const outcome = h(
    ".side",
    h(
      "p",
      "Put a slide of beads or a specimen on the stage, and not a ruled scale. The stage steps out and back, and the pictures are matched.",
    ),
  );
  const measure = () =>
    awaiting(outcome, badge(["wait", "Measuring"]), async () => {
      const { um_per_px, along_x_um_per_px, along_y_um_per_px, in_use_um_per_px } = await post(
        "/service/pixel-size/measure",
      );
      const change = `${(100 * (um_per_px / in_use_um_per_px - 1)).toFixed(2)} %`;
      return [
        reading(um_per_px),
        facts({
          "Along X": along_x_um_per_px.toFixed(4),
          "Along Y": along_y_um_per_px.toFixed(4),
          "From that in use": change,
        }),
        button("Use this size", () => set(precise(um_per_px, 5), "Measured with the stage")),
      ];
    });
  const footer = [
    button("Type it in", () => set()),
    spacer(),
    loadButton(),
    button("Measure", measure, { kind: "primary", glyph: "ruler" }),
  ];
  const inUse = facts({
    Optics: setup.optics || "Not stated",
    Chamber: chamberOf(setup),
    Model: setup.model_version,
  });
  return frame(
    { ...head, subtitle: "An error of 1 % here is 2 % in concentration", footer },
    h(".halves", card("In use", reading(setup.um_per_px), inUse), card("Measured", outcome)),
  );
}
