// Playing each field, and reviewing it. Every correction is stored at once, as a new version.
import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { lastOperator } from "../core/memory.js";
import { go } from "../core/router.js";
import { capital, tenths } from "../core/words.js";
import { button, iconButton } from "../parts/controls.js";
import { notice } from "../parts/layout.js";
import { askAmendment } from "./actions.js";
import { headline } from "./figures.js";
import { legend } from "./marks.js";
import { player } from "./player.js";

// One reason serves for all the corrections of one amendment, from field to field.
let amendment = {};

export async function fields(exam, { place, signal, changed }) {
  const total = exam.result.fields.length;
  const field = Math.min(Math.max((Math.trunc(place[0]) || 1) - 1, 0), total - 1);
  const path = `/exams/${exam.id}/fields/${field}`;
  let playback = await get(`${path}/playback`);
  let picked = null;
  const film = player(path, playback, signal, (track) => {
    picked = track;
    show();
  });
  const side = h(".side.review");

  async function correct(changes) {
    async function store(change) {
      const corrections = { ...exam.corrections, ...changes };
      exam = await post(`/exams/${exam.id}/review`, {
        version: exam.result_version,
        corrections,
        ...change,
      });
      amendment = { id: exam.id, change };
      changed(exam);
      playback = await get(`${path}/playback`);
      film.setTracks(playback.tracks);
      show();
    }
    if (exam.standing === "preliminary") return store({ operator: lastOperator.get() });
    if (exam.standing === "amending" && amendment.id === exam.id && amendment.change.reason)
      return store(amendment.change);
    askAmendment(store);
  }

  function object(track) {
    const others = exam.corrections.tracks.filter(
      (one) => one.field !== field || one.track !== track.track,
    );
    const sperm = track.mark === "other";
    const mark = () =>
      correct({
        tracks: track.marked ? others : [...others, { field, track: track.track, sperm }],
      });
    return [
      h(
        "p",
        h("strong", `Object ${track.track}: `),
        playback.styles[track.mark].label,
        track.marked && ", as marked",
      ),
      button(track.marked ? "Undo the mark" : sperm ? "Mark as sperm" : "Mark as not sperm", mark),
    ];
  }

  function show() {
    const { rejection, excluded, sperm_in_view, drift_um_per_s: drift } = exam.result.fields[field];
    const turn = (glyph, name, to) =>
      iconButton(glyph, name, () => go(`exams/${exam.id}/fields/${to + 1}`), {
        disabled: to < 0 || to >= total,
      });
    const state = rejection
      ? "rejected"
      : excluded
        ? "left out"
        : `${tenths(sperm_in_view)} in view`;
    const others = exam.corrections.excluded_fields.filter((one) => one !== field);
    const leave = () => correct({ excluded_fields: excluded ? others : [...others, field] });
    const open = exam.standing && !rejection;
    const track = open && playback.tracks.find((one) => one.track === picked);
    const flow = drift ? `Drift ${tenths(Math.hypot(...drift))} µm/s.` : "Drift unknown.";
    fill(
      side,
      h(
        ".row.stepper",
        turn("left", "Previous field", field - 1),
        h("p", h("strong", `Field ${field + 1} of ${total}`), h("small", capital(state))),
        turn("right", "Next field", field + 1),
      ),
      h(
        ".card",
        track
          ? object(track)
          : rejection
            ? notice("warn", rejection.message)
            : [legend(playback.styles), h("small", flow, open && " Touch an object to mark it.")],
      ),
      headline(exam.result),
      open &&
        button(excluded ? "Put field back" : "Leave field out", leave, {
          "aria-pressed": excluded,
        }),
    );
  }
  show();
  return h(".split.wide", film.element, side);
}
