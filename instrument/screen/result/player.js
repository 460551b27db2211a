// A field's frames in a loop at their own pace, with its tracks. A touch stops it and picks one.
import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { iconButton } from "../parts/controls.js";
import { drawScale, drawTracks, placeOf } from "./marks.js";

const REACH_PX = 36;

export function player(path, playback, signal, onpick) {
  const { frames, times_s, width_px, height_px, video_kept, gain } = playback;
  const canvas = h("canvas", { role: "img", "aria-label": "Field with tracks", onclick: pick });
  const slider = h("input", {
    type: "range",
    max: frames.length - 1,
    value: 0,
    "aria-label": "Frame",
  });
  const [toggle, time] = [h("span"), h("time")];
  const jpegs = new Map();
  let [index, picked, playing, drawing] = [0, null, null, Promise.resolve()];

  function jpeg(at) {
    if (!jpegs.has(at))
      jpegs.set(
        at,
        get(`${path}/frames/${frames[at]}.jpg`).catch(() => null),
      );
    return jpegs.get(at);
  }

  /** The canvas keeps the frame's shape, so it may not fill its box. */
  function fitted() {
    const box = canvas.getBoundingClientRect();
    const zoom = Math.min(box.width / width_px, box.height / height_px);
    return {
      zoom,
      left: box.x + (box.width - zoom * width_px) / 2,
      top: box.y + (box.height - zoom * height_px) / 2,
    };
  }

  async function paint(at) {
    if (at !== index) return;
    if (video_kept && at + 1 < frames.length) jpeg(at + 1);
    const kept = video_kept && (await jpeg(at));
    const picture = kept && (await createImageBitmap(kept).catch(() => null));
    const scale = fitted().zoom * devicePixelRatio || 1;
    Object.assign(canvas, { width: width_px * scale, height: height_px * scale });
    const pen = canvas.getContext("2d");
    pen.scale(scale, scale);
    if (picture) {
      pen.drawImage(picture, 0, 0);
      picture.close();
    }
    pen.fillStyle = picture ? `rgb(0 0 0 / ${1 - gain})` : "#3c4448";
    pen.fillRect(0, 0, width_px, height_px);
    const hair = width_px / 340;
    drawTracks(pen, playback, at, picked, hair);
    drawScale(pen, playback, hair);
    [slider.value, time.textContent] = [at, `${times_s[at].toFixed(1)} s`];
  }

  function show(at = index) {
    index = at;
    return (drawing = drawing.then(() => paint(at)));
  }

  async function play() {
    const turn = (playing = {});
    const [zeroMs, lengthS] = [performance.now() - 1000 * times_s[index], times_s.at(-1) + 0.05];
    fill(toggle, iconButton("pause", "Pause", stop));
    while (playing === turn && !signal.aborted) {
      const nowS = ((performance.now() - zeroMs) / 1000) % lengthS;
      const due = times_s.findLastIndex((at) => at <= nowS);
      if (due !== index) await show(Math.max(due, 0));
      await new Promise(requestAnimationFrame);
    }
  }

  function stop() {
    playing = null;
    fill(
      toggle,
      iconButton("play", "Play", () => void play()),
    );
  }

  function pick({ clientX, clientY }) {
    const [{ zoom, left, top }, seen] = [fitted(), Number(slider.value)];
    let nearest = REACH_PX;
    picked = null;
    for (const track of playback.tracks) {
      const [x, y] = placeOf(track, seen) ?? [];
      const away = Math.hypot(left + zoom * x - clientX, top + zoom * y - clientY);
      if (away < nearest) [nearest, picked] = [away, track.track];
    }
    stop();
    show(seen);
    onpick(picked);
  }

  slider.oninput = () => {
    stop();
    show(Number(slider.value));
  };
  new ResizeObserver(() => signal.aborted || show()).observe(canvas);
  if (matchMedia("(prefers-reduced-motion)").matches) stop();
  else play();
  return {
    element: h(
      ".player",
      h(".viewer", canvas, !video_kept && h("small", "No video was kept")),
      h(".row", toggle, slider, time),
    ),
    setTracks(tracks) {
      playback = { ...playback, tracks };
      show();
    },
  };
}
