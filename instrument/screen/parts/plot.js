// Points and straight lines on labelled axes, drawn to fit the room that they are given.
import { fill, h, svg } from "../core/dom.js";
import { precise } from "../core/words.js";

/** Round values that cover all of `values`. */
export function axis(title, values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const reach = most - least || 1;
  const decade = 10 ** Math.floor(Math.log10(reach / 4));
  const step = [1, 2, 5, 10].map((n) => n * decade).find((size) => 5 * size >= reach);
  const [first, last] = [Math.floor(least / step), Math.ceil((least + reach) / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, n) => (first + n) * step);
  return { title, low: ticks[0], high: ticks.at(-1), ticks: ticks.map((at) => [at, precise(at)]) };
}

const SHAPES = {
  good: "M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  warn: "M0-1.5L1.5 1.1H-1.5z",
  bad: "M-1.2-1.2h2.4v2.4h-2.4z",
};

/** `lines` are `{through: [[x, y], …], kind}`, and `points` are `{x, y, tone}`. */
export function plot(name, { x, y, lines, points }) {
  const element = h(".plot", { role: "img", "aria-label": name });
  new ResizeObserver(
    ([
      {
        contentRect: { width, height },
      },
    ]) => {
      if (!width) return;
      const em = parseFloat(getComputedStyle(element).fontSize);
      const [left, right, top, bottom] = [4.4 * em, width - 1.8 * em, 0.7 * em, height - 3 * em];
      const atX = (value) => left + ((value - x.low) / (x.high - x.low)) * (right - left);
      const atY = (value) => bottom - ((value - y.low) / (y.high - y.low)) * (bottom - top);
      const line = ({ through, kind }) =>
        svg(`polyline.${kind}`, {
          points: through.map(([a, b]) => `${atX(a)},${atY(b)}`).join(" "),
        });
      const size = (points.length > 200 ? 0.15 : 0.32) * em;
      fill(
        element,
        svg(
          "svg",
          { width, height },
          y.ticks.map(([at, label]) => [
            line({
              through: [
                [x.low, at],
                [x.high, at],
              ],
              kind: "grid",
            }),
            svg("text.end", { x: left - 0.5 * em, y: atY(at) + 0.35 * em }, label),
          ]),
          x.ticks.map(([at, label]) => svg("text", { x: atX(at), y: bottom + 1.3 * em }, label)),
          svg("text", { x: (left + right) / 2, y: height - 0.35 * em }, x.title),
          svg("text", { transform: `translate(${em} ${(top + bottom) / 2}) rotate(-90)` }, y.title),
          lines.map(line),
          points.map(({ x: a, y: b, tone = "good" }) =>
            svg(`path.point.${tone}`, {
              d: SHAPES[tone],
              transform: `translate(${atX(a)} ${atY(b)}) scale(${size})`,
            }),
          ),
        ),
      );
    },
  ).observe(element);
  return element;
}
