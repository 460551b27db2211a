// The instrument's status, from its event stream. It is null while the link is lost.
import { url } from "./api.js";

const SILENCE_MS = 5000;
const RETRY_MS = 1000;
const watchers = new Set();

export let status = null;

/** `watcher` gets each status from now on, at least one a second, until `signal` aborts. */
export function onStatus(watcher, signal) {
  if (signal?.aborted) return;
  watchers.add(watcher);
  signal?.addEventListener("abort", () => watchers.delete(watcher));
}

/** Resolves with the first status. */
export function connect() {
  listen();
  return new Promise((resolve) => onStatus((now) => now && resolve()));
}

function listen() {
  const stream = new EventSource(url("/events"));
  let silence = setTimeout(lose, SILENCE_MS);
  stream.onerror = lose;
  stream.addEventListener("status", (event) => {
    clearTimeout(silence);
    silence = setTimeout(lose, SILENCE_MS);
    publish(JSON.parse(event.data));
  });

  function lose() {
    clearTimeout(silence);
    stream.close();
    publish(null);
    setTimeout(listen, RETRY_MS);
  }
}

function publish(now) {
  status = now;
  for (const watcher of [...watchers]) watcher(now);
}
