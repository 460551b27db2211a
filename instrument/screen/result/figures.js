// The names and units of a result's figures, and small drawings of them.
import { h } from "../core/dom.js";
import { amount, tenths } from "../core/words.js";
import { facts } from "../parts/layout.js";

export const FIGURES = {
  concentration_m_per_ml: ["Concentration", "M/mL"],
  "motility_percent.total": ["Total motility", "%"],
  "motility_percent.progressive": ["Progressive", "%"],
  "motility_percent.rapid": ["Rapid", "%"],
  "motility_percent.slow": ["Slow", "%"],
  "motility_percent.non_progressive": ["Non-progressive", "%"],
  "motility_percent.immotile": ["Immotile", "%"],
  motile_concentration_m_per_ml: ["Motile", "M/mL"],
  progressive_concentration_m_per_ml: ["Progressive", "M/mL"],
  total_count_m: ["Total count", "M"],
  total_motile_count_m: ["Total motile", "M"],
  total_progressive_count_m: ["Total progressive", "M"],
};
export const [MAIN, GRADES, DERIVED] = [[0, 3], [3, 7], [7]].map((part) =>
  Object.keys(FIGURES).slice(...part),
);

export const figureAt = (result, path) =>
  path.split(".").reduce((part, name) => part?.[name], result);
export const rounding = (path) => (FIGURES[path][1] === "%" ? tenths : amount);

export function written(result, path) {
  const figure = figureAt(result, path);
  if (!figure) return null;
  return result.sperm_assessed
    ? `${rounding(path)(figure.value)} ${FIGURES[path][1]}`
    : "None seen";
}

export const headline = (result) =>
  h(
    ".headline",
    facts(Object.fromEntries(MAIN.map((path) => [FIGURES[path][0], written(result, path)]))),
  );

/** The dot is the result, the bar its 95 % limits, and the tick the reference limit. */
export function gauge({ value, low, high }, full, reference) {
  const at = (figure) => `${(100 * figure) / full}%`;
  return h(
    ".gauge",
    h("i.limits", { style: { left: at(low), width: at(high - low) } }),
    reference != null && h("i.reference", { style: { left: at(reference) } }),
    h("i.value", { style: { left: at(value) } }),
  );
}
