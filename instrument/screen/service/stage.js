// Looking through the microscope, with jog, focus and lamp.
import { get, login, post, send } from "../core/api.js";
import { h } from "../core/dom.js";
import { remembered } from "../core/memory.js";
import { button, choice, iconButton, toast } from "../parts/controls.js";
import { frame } from "../parts/layout.js";
import { livePicture } from "../parts/live.js";

// Across, and in focus, in µm.
const STEPS_UM = { Fine: [10, 0.5], Medium: [100, 2], Coarse: [1000, 10] };
const kept = remembered("stage", { step: "Medium", lamp: 1 });

// The instrument does one thing at a time, so pictures and moves take turns.
let turn = Promise.resolve();
function inTurn(request) {
  const mine = turn.then(request);
  turn = mine.catch(() => {});
  return mine;
}

const light = (level) => inTurn(() => send("PUT", "/service/lamp", { level }));
export const putOut = () => light(0).catch(() => {});

export async function stage({ signal }, head) {
  const keep = (changes) => kept.set({ ...kept.get(), ...changes });
  const [place, stepSize, brightness] = [h("p.place"), h("small"), h("span")];
  const showPlace = ({ x_um, y_um, z_um }) =>
    (place.textContent = `X ${x_um.toFixed(0)}   Y ${y_um.toFixed(0)}   Z ${z_um.toFixed(2)} µm`);
  const move = async (to) => showPlace(await inTurn(() => post("/service/stage/move", to)));
  const jog = (glyph, axis, sign) => {
    const by = () => ({
      [`${axis}_um`]: sign * STEPS_UM[kept.get().step][axis === "z" ? 1 : 0],
      relative: true,
    });
    return button(`${axis.toUpperCase()}${sign > 0 ? "+" : "−"}`, () => move(by()), {
      glyph,
      kind: "jog",
    });
  };
  const centre = iconButton("exam", "Centre", () => move({ x_um: 0, y_um: 0, z_um: 0 }), {
    kind: "jog",
  });
  function chooseStep(step) {
    keep({ step });
    stepSize.textContent = `${STEPS_UM[step][0]} µm across, ${STEPS_UM[step][1]} µm in focus`;
  }
  const lamp = h("input", {
    type: "range",
    max: 1,
    step: 0.05,
    value: kept.get().lamp,
    "aria-label": "Lamp",
  });
  lamp.oninput = () => (brightness.textContent = `${Math.round(100 * lamp.value)} %`);
  lamp.onchange = () => {
    keep({ lamp: Number(lamp.value) });
    light(kept.get().lamp).catch((error) => toast("bad", error.message));
  };

  showPlace(await inTurn(() => get("/service/stage")));
  await light(kept.get().lamp);
  if (signal.aborted) putOut();
  signal.addEventListener("abort", () => login.get() && putOut());
  chooseStep(kept.get().step);
  lamp.oninput();
  const steps = Object.keys(STEPS_UM).map((name) => [name, name]);
  return frame(
    { ...head, tools: place },
    h(
      ".split.wide",
      livePicture(
        () => inTurn(() => get("/service/live.jpg")),
        signal,
        "Waiting for the first picture",
      ),
      h(
        ".side.jogging",
        h(
          ".pad",
          h("i"),
          jog("up", "y", -1),
          h("i"),
          jog("up", "z", 1),
          jog("left", "x", -1),
          centre,
          jog("right", "x", 1),
          h("small", "Focus"),
          h("i"),
          jog("down", "y", 1),
          h("i"),
          jog("down", "z", -1),
        ),
        h(".field", choice("Step", steps, kept.get().step, chooseStep), stepSize),
        h(".row.lamp", h("strong", "Lamp"), lamp, brightness),
      ),
    ),
  );
}
