// The address holds the page and its place, so a reload comes back to the same spot.
import { frame, notice } from "../parts/layout.js";
import { closeSheets } from "../parts/sheet.js";
import { byId, fill } from "./dom.js";
import { onStatus, status } from "./status.js";

let pages;
let visit = new AbortController();

/**
 * A page is `async ({path, signal, watch}) => elements`. `signal` aborts when it is left, and
 * `watch(show)` calls `show` with the status now and whenever it changes.
 */
export function startRouter(table) {
  pages = table;
  addEventListener("hashchange", () => {
    closeSheets();
    refresh();
  });
  let linked = true;
  onStatus((now) => {
    if (now && !linked) refresh();
    linked = Boolean(now);
  });
  refresh();
}

export function go(address) {
  if (location.hash === `#/${address}`) refresh();
  else location.hash = `#/${address}`;
}

export async function refresh() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [name, ...path] = location.hash.slice(2).split("/");
  const page = Object.hasOwn(pages, name) ? pages[name] : pages[""];
  const outlet = byId("page");
  // Until the new page is here, a touch must not reach the old one.
  outlet.classList.add("leaving");
  const content = await page({ path, signal, watch: watcher(signal) }).catch((error) =>
    frame({ title: "This page cannot be shown", back: "" }, notice("bad", error.message)),
  );
  if (signal.aborted) return;
  fill(outlet, content).classList.remove("leaving");
  outlet.querySelector("[data-focus]")?.focus();
}

function watcher(signal) {
  return (show) => {
    let shown;
    const showIfChanged = (now) => {
      if (!now || JSON.stringify(now) === shown) return;
      shown = JSON.stringify(now);
      show(now);
    };
    showIfChanged(status);
    onStatus(showIfChanged, signal);
  };
}
