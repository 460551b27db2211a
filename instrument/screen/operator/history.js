// Past exams, a screenful at a time.
import { get, url } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { remembered } from "../core/memory.js";
import { go, refresh } from "../core/router.js";
import { status } from "../core/status.js";
import { amount, clock, day, STANDINGS, tenths } from "../core/words.js";
import { button, link, toast } from "../parts/controls.js";
import { textBox } from "../parts/form.js";
import { icon } from "../parts/icons.js";
import { badge, frame, pager, spacer, stacked, table } from "../parts/layout.js";
import { ask } from "../parts/sheet.js";

const TYPING_MS = 200;
const TITLES = ["Specimen", "Started", "M/mL ", "Motile % ", "Flags ", "Standing"];
const SHOWS = {
  All: {},
  Preliminary: { standing: "preliminary" },
  Amending: { standing: "amending" },
  Failed: { state: "failed" },
  Controls: { kind: "control" },
};
const FILTERS = [
  {
    name: "show",
    label: "Show",
    options: Object.keys(SHOWS).map((name) => [name, name]),
    wide: true,
  },
  { name: "since", label: "From", type: "day", hint: "yyyy-mm-dd" },
  { name: "until", label: "To", type: "day", hint: "yyyy-mm-dd" },
];
const kept = remembered("history", { show: "All", trail: [] });
const keep = (changes) => kept.set({ ...kept.get(), ...changes });

function query() {
  const { search, show, since, until } = kept.get();
  return { search, since, until, ...SHOWS[show] };
}

/** As many as fit between the header and the footer. */
export function rowsThatFit() {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  return Math.max(3, Math.floor((innerHeight / rem - 11) / 3.07));
}

export function searchBox(value, search) {
  const box = textBox({ name: "search", hint: "Specimen, patient or order" }, value);
  let typing;
  box.ariaLabel = "Search";
  box.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(
      () => search(box.value.trim()).catch((error) => toast("bad", error.message)),
      TYPING_MS,
    );
  };
  return box;
}

export async function history({ watch }) {
  const exporter = h("span");
  async function load(before) {
    const { exams, next_before } = await get("/exams", {
      ...query(),
      limit: rowsThatFit(),
      before,
    });
    fill(
      exporter,
      link("Export CSV", url("/exams.csv", query()), { glyph: "download", download: "" }),
    );
    return { content: table(TITLES, exams.map(row), "No exams match."), next: next_before };
  }
  const pages = pager(load, kept.get().trail, (trail) => keep({ trail }));
  await pages.show();
  let running = status?.exam?.exam_id;
  watch(({ exam }) => {
    if (running !== exam?.exam_id) pages.show(kept.get().trail);
    running = exam?.exam_id;
  });
  const box = searchBox(kept.get().search, (search) => {
    keep({ search });
    return pages.show([]);
  });
  const { show, since, until } = kept.get();
  const submit = (values) => keep({ ...values, trail: [] });
  const filter = () =>
    ask({
      title: "Filter",
      fields: FILTERS,
      values: kept.get(),
      verb: "Show",
      submit,
      done: refresh,
    });
  const filtered = show !== "All" || Boolean(since || until);
  const filters = button(filtered ? "Filtered" : "Filter", filter, {
    glyph: "sliders",
    "aria-pressed": filtered,
  });
  return frame(
    { title: "History", tools: [box, filters], footer: [exporter, spacer(), pages.controls] },
    pages.list,
  );
}

function row({ id, specimen_id, patient_id, started_at, headline, standing, state, source }) {
  const {
    concentration_m_per_ml: counted,
    total_motility_percent: motile,
    flag_codes = [],
  } = headline ?? {};
  const flags = flag_codes.filter((code) => code !== source && code !== "control_passed").length;
  return {
    onclick: () => go(`exams/${id}`),
    cells: [
      stacked(h("a", { href: `#/exams/${id}` }, specimen_id), [
        `Exam ${id}`,
        patient_id && ` · ${patient_id}`,
      ]),
      stacked(clock(started_at), day(started_at)),
      flag_codes.includes("none_seen") ? "None seen" : counted ? amount(counted.value) : "–",
      motile ? tenths(motile.value) : "–",
      flags > 0 && h("span.badge.warn", icon("warn"), flags),
      badge(STANDINGS[standing ?? state]),
    ],
  };
}
