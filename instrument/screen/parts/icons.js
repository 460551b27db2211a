// Line icons on a grid of 24. Each tone has its own shape, so colour is never alone.
import { svg } from "../core/dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(12, 12, 9.5);

const PATHS = {
  good: `${RING}M7.5 12.3l3.2 3.2 5.8-6.5`,
  warn: "M12 3L2 20.5h20zM12 10v4.5M12 17.4v.1",
  bad: "M8 2.5h8L21.5 8v8L16 21.5H8L2.5 16V8zM8.8 8.8l6.4 6.4M15.2 8.8l-6.4 6.4",
  wait: `${RING}M12 6.5V12l3.5 2.2`,
  info: `${RING}M12 11v5.5M12 7.6v.1`,
  none: `${RING}M8 12h8`,
  logo: `${circle(17, 7, 3.6)}M14.4 9.6c-3.4 2.4.2 5-3.4 6.2S5 15 3 21`,
  exam: `${circle(12, 12, 7.5)}${circle(12, 12, 2)}M12 1.5V7M12 17v5.5M1.5 12H7M17 12h5.5`,
  list: "M9 6h12M9 12h12M9 18h12M3.5 6h1M3.5 12h1M3.5 18h1",
  chart: "M3 3v18h18M7 14l4-6 4 7 5-9",
  sliders: `M3 7h9M18 7h3M3 17h3M12 17h9${circle(15, 7, 3)}${circle(9, 17, 3)}`,
  play: "M7 4l13 8-13 8z",
  pause: "M8 5v14M16 5v14",
  left: "M15 5l-7 7 7 7",
  right: "M9 5l7 7-7 7",
  up: "M5 15l7-7 7 7",
  down: "M5 9l7 7 7-7",
  close: "M6 6l12 12M18 6L6 18",
  check: "M4.5 12.5l5 5 10-11",
  plus: "M12 5v14M5 12h14",
  eject: "M12 4l8 10H4zM4 19.5h16",
  page: "M6 2.5h8l5 5v14H6zM14 2.5v5h5M9.5 13h6M9.5 17h6",
  download: "M12 3v12M7 10.5l5 5 5-5M4 20.5h16",
  again: "M20 12a8 8 0 1 1-2.6-5.9M18 2v4.5h-4.5",
  edit: "M4 20l1-5L16 4l4 4L9 19zM13.5 6.5l4 4",
  drop: "M12 3c4 5 6.5 8 6.5 11.5a6.5 6.5 0 0 1-13 0C5.5 11 8 8 12 3z",
  move: "M12 2v20M2 12h20M9 5l3-3 3 3M9 19l3 3 3-3M5 9l-3 3 3 3M19 9l3 3-3 3",
  line: `M3 3v18h18M6.5 17.5L20 5M9 10v.1M16 14v.1`,
  ruler: "M2.5 8h19v8h-19zM7 8v3.5M12 8v4.5M17 8v3.5",
  person: `${circle(12, 8, 4)}M4.5 21a7.5 7 0 0 1 15 0`,
  key: `${circle(7.5, 15.5, 4.5)}M11 12.5l9-9M16.5 7l3 3`,
  send: "M21 3L3 10.5l7.5 3 3 7.5zM21 3L10.5 13.5",
  bin: "M4 6.5h16M9 6.5V3.5h6v3M6 6.5l1 14h10l1-14M10 11v5.5M14 11v5.5",
  shift: "M12 4l8 9h-4.5v7h-7v-7H4z",
  erase: "M9 5h12v14H9l-6.5-7zM11.5 9l6 6M17.5 9l-6 6",
};

export const icon = (name) =>
  svg(
    `svg.icon.icon-${name}`,
    { viewBox: "0 0 24 24", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
