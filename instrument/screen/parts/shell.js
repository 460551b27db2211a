// What surrounds every page: the rail, the band of a simulated instrument, and a lost link.
import { byId, fill, h } from "../core/dom.js";
import { onStatus } from "../core/status.js";
import { clock, INSTRUMENT_STATES } from "../core/words.js";
import { icon } from "./icons.js";
import { statement } from "./layout.js";

const PLACES = [
  ["", "Exam", "exam"],
  ["history", "History", "list"],
  ["qc", "QC", "chart"],
  ["service", "Service", "sliders"],
];
const NOT_FROM_A_SLIDE = {
  simulated: ["SIMULATED", "A virtual specimen, not a measurement of a real one"],
  replayed: ["REPLAYED", "Pictures from a recording, not from a slide on the stage"],
};
// A jog or a picture makes the instrument busy for a moment, which is not worth a flicker.
const BUSY_SHOWS_AFTER_MS = 1500;

export function startShell() {
  const links = PLACES.map(([address, name, glyph]) =>
    h("a", { href: `#/${address}` }, icon(glyph), name),
  );
  const [state, time] = [h(".state", { role: "status" }), h("time")];
  const brand = h(".brand", icon("logo"), "Motiscope");
  fill(byId("rail"), brand, links, state, time, h("small", "Research use only"));
  fill(
    byId("lost"),
    statement(
      "bad",
      "No connection to the instrument",
      "This screen keeps trying, and an exam may still be running. If it does not come back within a minute, restart the instrument.",
    ),
  );

  function markPlace() {
    const here = PLACES.findIndex(([address]) => address === location.hash.split("/")[1]);
    links.forEach((one, index) => (one.ariaCurrent = index === Math.max(here, 0) ? "page" : null));
  }
  addEventListener("hashchange", markPlace);
  markPlace();

  let [shown, notBusyAt] = [null, 0];
  onStatus((now) => {
    byId("lost").hidden = Boolean(now);
    document.body.classList.toggle("lost", !now);
    if (!now) return;
    time.textContent = clock(Date.now());
    showSource(now.source);
    if (now.state !== "busy") notBusyAt = Date.now();
    else if (Date.now() - notBusyAt < BUSY_SHOWS_AFTER_MS) return;
    if (now.state === shown) return;
    const [tone, word] = INSTRUMENT_STATES[(shown = now.state)];
    fill(state, icon(tone), word).className = `state ${tone}`;
  });
}

function showSource(source) {
  const [word, meaning] = NOT_FROM_A_SLIDE[source] ?? [];
  if (byId("source").firstChild?.textContent === word) return;
  fill(byId("source"), word && h("strong", word), meaning).hidden = !word;
}
