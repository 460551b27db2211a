// Drawing tracks over a frame, in the shapes and colours that the report uses.
import { h, svg } from "../core/dom.js";

const TRAIL_S = 1;
const colour = ({ rgb }) => `rgb(${rgb.join(" ")})`;

/** Where a track is in the frame at `index`, or null. The middle of a pixel is half a pixel in. */
export function placeOf({ start, x_px, y_px }, index) {
  const at = index - start;
  return at >= 0 && at < x_px.length ? [x_px[at] + 0.5, y_px[at] + 0.5] : null;
}

/** `pen` is scaled to the frame's pixels, of which `hair` make a line's width. */
export function drawTracks(
  pen,
  { tracks, styles, times_s, mark_radius_px: radius },
  index,
  picked,
  hair,
) {
  const since = times_s.findIndex((time) => time >= times_s[index] - TRAIL_S);
  const stroke = (points) =>
    points.forEach(([x, y], n) => (n ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  pen.lineJoin = "round";
  for (const track of tracks) {
    const head = placeOf(track, index);
    if (!head) continue;
    const style = styles[track.mark];
    pen.beginPath();
    for (const line of style.outline)
      stroke(line.map(([x, y]) => [head[0] + radius * x, head[1] + radius * y]));
    const trail = [];
    for (let at = Math.max(since, track.start); style.trail && at < index; at++) {
      const point = placeOf(track, at);
      if (Math.hypot(point[0] - head[0], point[1] - head[1]) < radius) break;
      trail.push(point);
    }
    stroke(trail);
    [pen.strokeStyle, pen.lineWidth] = [colour(style), hair * (track.marked ? 2.5 : 1)];
    pen.stroke();
    if (track.track !== picked) continue;
    pen.beginPath();
    pen.arc(...head, Math.max(1.9 * radius, 12 * hair), 0, 2 * Math.PI);
    [pen.strokeStyle, pen.lineWidth] = ["white", 2 * hair];
    pen.stroke();
  }
}

export function drawScale(pen, { width_px, height_px, um_per_px }, hair) {
  const lengthUm = [500, 100, 50, 20, 10].find((um) => um / um_per_px < width_px / 4) ?? 5;
  const [length, margin] = [lengthUm / um_per_px, 8 * hair];
  pen.font = `${10 * hair}px "Noto Sans"`;
  pen.fillStyle = "rgb(0 0 0 / 55%)";
  pen.fillRect(0, height_px - 2 * margin, length + 6.5 * margin, 2 * margin);
  pen.fillStyle = "white";
  pen.fillRect(margin, height_px - margin - hair, length, 2 * hair);
  pen.fillText(`${lengthUm} µm`, length + 1.6 * margin, height_px - 0.55 * margin);
}

export function legend(styles) {
  const entry = (style) => {
    const lines = style.outline.map((points) =>
      svg("polyline", { points: points.join(" "), stroke: colour(style) }),
    );
    return h("li", svg("svg", { viewBox: "-1.8 -1.8 3.6 3.6" }, lines), style.label);
  };
  return h("ul.legend", Object.values(styles).map(entry));
}
