// The figures to sign, against the reference limits, with all that qualifies them.
import { h } from "../core/dom.js";
import { amount, count, plain, precise, span, tenths } from "../core/words.js";
import { badge, card, notice } from "../parts/layout.js";
import { figureAt, FIGURES, gauge, GRADES, MAIN, rounding } from "./figures.js";

const TONES = { control_passed: "good", control_failed: "bad", qc_failed: "bad", reviewed: "info" };

export function summary({ id, result, comparison, source }, { truth }) {
  const flags = result.flags.filter(({ code }) => code !== source);
  const notes = [
    comparison && agreement(comparison, id),
    flags.map(({ code, message }) =>
      notice(
        TONES[code] ?? "warn",
        code.startsWith("control_") && h("strong", `${plain(code)}. `),
        message,
      ),
    ),
  ];
  const beads = result.provenance.settings.counting === "beads";
  const accepted = result.fields.filter((field) => field.accepted).length;
  const sample = `${result.sperm_assessed} ${beads ? "beads" : "sperm"} in ${count(accepted, "field")}`;
  return h(
    ".summary",
    h(
      ".main-figures",
      (beads ? MAIN.slice(0, 1) : MAIN).map((path) => mainFigure(result, path, truth)),
    ),
    result.motility_percent && grades(result, truth),
    h(
      "section.card.flags",
      h(
        "h2",
        beads ? "Verdict" : flags.length ? count(flags.length, "flag") : "No flags",
        h("span.muted", sample),
      ),
      h(".scrolls", notes),
    ),
  );
}

function mainFigure(result, path, truth) {
  const [name, unit] = FIGURES[path];
  const [figure, reference, shown] = [
    figureAt(result, path),
    result.reference_limits[path],
    rounding(path),
  ];
  const real = figureAt(truth, path);
  const title = h("h2", name, real != null && h("span.truth", `Truth ${precise(real)}`));
  if (!figure) return h("section.card.figure", title, h("p.absent", "Not measured"));
  const seen = result.sperm_assessed > 0;
  const full = unit === "%" ? 100 : 1.15 * Math.max(figure.high, 2 * (reference ?? 0));
  return h(
    "section.card.figure",
    { "aria-label": name },
    title,
    seen
      ? h("p.reading", h("strong", shown(figure.value)), ` ${unit}`)
      : h("p.absent", "None seen"),
    h(
      "p",
      h("span.muted", seen ? "95 % limits " : "95 % limit "),
      seen ? span(figure, shown) : `under ${amount(figure.high)} ${unit}`,
    ),
    gauge(figure, full, reference),
    reference != null && badge(against(figure, reference, `WHO limit ${reference}`)),
  );
}

function against({ low, high }, reference, name) {
  if (low >= reference) return ["info", `Above ${name}`];
  return high < reference ? ["warn", `Below ${name}`] : ["none", `Spans ${name}`];
}

function grades(result, truth) {
  const largest = Math.max(...GRADES.map((path) => figureAt(result, path).value));
  function row(path) {
    const [figure, real] = [figureAt(result, path), figureAt(truth, path)];
    return h(
      "tr",
      h("th", FIGURES[path][0]),
      h("td.bar", h("i", { style: { width: `${(100 * figure.value) / largest}%` } })),
      h("td.number", h("strong", tenths(figure.value))),
      h("td.number.muted", span(figure, Math.round)),
      real != null && h("td.number.truth", precise(real)),
    );
  }
  const titles = h(
    "tr",
    h("th", { colspan: 2 }, h("h2", "Grades")),
    h("td.number", "%"),
    h("td.number", "Limits"),
    truth?.motility_percent && h("td.number.truth", "Truth"),
  );
  return card(null, h("table.grades", h("thead", titles), h("tbody", GRADES.map(row))));
}

function agreement({ agree, checks, first_id, second_id }, id) {
  const other = id === first_id ? second_id : first_id;
  const line = ({ figure, first, second, allowed_difference }) =>
    ` ${FIGURES[figure][0]} ${tenths(first)} and ${tenths(second)} ${FIGURES[figure][1]}, ` +
    `which may differ by ${tenths(allowed_difference)}.`;
  const verdict = agree ? "The two preparations agree" : "The two preparations do not agree";
  const remedy = agree ? "" : " Mix the specimen and prepare it again.";
  const said = notice(
    agree ? "good" : "bad",
    h("strong", verdict),
    ` (see exam ${other}).`,
    checks.map(line),
    remedy,
  );
  return h("a.plain", { href: `#/exams/${other}` }, said);
}
