// From pairs, through a fit and its plots, to a version in force and back.
import { tabs } from "../parts/controls.js";
import { frame } from "../parts/layout.js";
import { fit } from "./fit.js";
import { pairs } from "./pairs.js";
import { versions } from "./versions.js";

const VIEWS = { pairs, fit, versions };

export async function calibration({ path: [view] }, head) {
  if (!Object.hasOwn(VIEWS, view)) view = "pairs";
  const tools = tabs(
    "service/calibration",
    { pairs: "1 Pairs", fit: "2 Fit", versions: "3 Versions" },
    view,
  );
  const { content, footer } = await VIEWS[view]();
  return frame({ ...head, tools, footer }, content);
}
