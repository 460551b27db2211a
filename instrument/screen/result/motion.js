// Kinematics of the motile sperm, and the figures that follow from the main ones.
import { h } from "../core/dom.js";
import { span, tenths } from "../core/words.js";
import { card, facts } from "../parts/layout.js";
import { DERIVED, figureAt, FIGURES, written } from "./figures.js";

const KINEMATICS = {
  vcl_um_per_s: ["VCL", "curvilinear, µm/s", 1],
  vsl_um_per_s: ["VSL", "straight line, µm/s", 1],
  vap_um_per_s: ["VAP", "average path, µm/s", 1],
  lin: ["LIN", "linearity", 2],
  str: ["STR", "straightness", 2],
  wob: ["WOB", "wobble", 2],
  alh_um: ["ALH", "head sway, µm", 1],
  bcf_hz: ["BCF", "beat-cross rate, Hz", 1],
};

export function motion({ result }) {
  function row([key, [name, meaning, decimals]]) {
    const { mean, p10, p90, histogram_percent: bins } = result.kinematics[key];
    const shown = (figure) => figure.toFixed(decimals);
    const bar = (share) => h("i", { style: { height: `${(100 * share) / Math.max(...bins)}%` } });
    return h(
      "tr",
      h("th", h("strong", name), h("span.muted", ` ${meaning}`)),
      h("td.number", h("strong", shown(mean))),
      h("td.number.muted", span({ low: p10, high: p90 }, shown)),
      h("td", h(".histogram", bins.map(bar))),
    );
  }
  const titles = h(
    "tr",
    h("th", h("h2", "Motile sperm")),
    h("td.number", "Mean"),
    h("td.number", "10th to 90th"),
    h("td"),
  );
  const kinematics = h(
    "table.kinematics",
    h("thead", titles),
    h("tbody", Object.entries(KINEMATICS).map(row)),
  );
  return h(".split.narrow", card(null, kinematics), h(".card.derived", facts(derived(result))));
}

function derived(result) {
  const withLimits = (value, limits) => [value, h("small", ` ${limits}`)];
  const entries = DERIVED.filter((path) => figureAt(result, path)).map((path) => {
    const reference = result.reference_limits[path];
    const name = FIGURES[path][0] + (reference ? `, WHO limit ${reference}` : "");
    return [name, withLimits(written(result, path), span(figureAt(result, path)))];
  });
  const fast = result.fast_share?.percent;
  const name = `VCL over ${result.provenance.settings.fast_um_per_s} µm/s`;
  return Object.fromEntries([
    ...entries,
    [name, fast && withLimits(`${tenths(fast.value)} %`, span(fast, tenths))],
  ]);
}
