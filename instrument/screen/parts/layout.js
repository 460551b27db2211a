// The frame of a page, and the blocks that fill it.
import { fill, h } from "../core/dom.js";
import { button, link } from "./controls.js";
import { icon } from "./icons.js";

export function frame({ title, subtitle, back, tools, footer }, ...content) {
  const way =
    back != null &&
    link(null, `#/${back}`, { glyph: "left", kind: "square", "aria-label": "Back" });
  return [
    h("header", way, h("hgroup", h("h1", title), subtitle && h("p", subtitle)), tools),
    h(".content", content),
    footer && h("footer", footer),
  ];
}

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);
export const badge = ([tone, word]) => h(`span.badge.${tone}`, icon(tone), word);
export const notice = (tone, ...words) => h(`.notice.${tone}`, icon(tone), h("p", words));
export const spacer = () => h("span.spacer");

/** A whole page that says one thing. */
export const statement = (tone, title, words, ...actions) =>
  h(`.statement.${tone}`, icon(tone), h("h2", title), h("p", words), h(".row", actions));

/** Names and values. Those with no value are left out. */
export function facts(values) {
  const given = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    given.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );
}

/** A title that ends in a space heads a column of numbers. */
export function table(titles, rows, empty) {
  if (!rows.length) return h("p.card.empty", empty);
  const kind = (column) => (titles[column].endsWith(" ") ? "number" : "");
  const line = ({ cells, ...props }) =>
    h(
      "tr",
      props,
      cells.map((cell, column) => h(`td.${kind(column)}`, cell)),
    );
  const head = h(
    "tr",
    titles.map((title, column) => h(`th.${kind(column)}`, title.trim())),
  );
  return h(".card.listing", h("table", h("thead", head), h("tbody", rows.map(line))));
}

/** Two lines in one cell. */
export const stacked = (main, beneath) => [h("strong", main), h("small", beneath)];

/**
 * Newer and Older for a list that the API pages with `before`. `load(before)` gives
 * `{content, next}`, and `trail` holds the `before` of each page passed.
 */
export function pager(load, trail = [], onturn = () => {}) {
  const [list, controls] = [h(".paged"), h(".row")];
  let asked = 0;
  async function show(to) {
    const mine = ++asked;
    const { content, next } = await load(to.at(-1));
    if (mine !== asked) return;
    onturn(to);
    fill(list, content);
    fill(
      controls,
      button("Newer", () => show(to.slice(0, -1)), { glyph: "left", disabled: !to.length }),
      h("span.muted", `Page ${to.length + 1}`),
      button("Older", () => show([...to, next]), {
        glyph: "right",
        kind: "trailing",
        disabled: !next,
      }),
    );
  }
  return { list, controls, show: (to = trail) => show(to) };
}
