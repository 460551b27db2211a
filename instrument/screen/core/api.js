// The REST API. A refusal is thrown as an Error with the instrument's own words and its code.
import { remembered } from "./memory.js";

export const login = remembered("login", null);

export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  return `/api/v1${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

/** JSON comes back parsed, no content as null, and anything else as a Blob. */
export async function send(method, path, body, query) {
  const headers = login.get() ? { Authorization: `Bearer ${login.get().token}` } : {};
  if (body !== undefined && !(body instanceof Blob)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(url(path, query), { method, headers, body }).catch(() => {
    throw new Error("The instrument did not answer.");
  });
  if (response.status === 204) return null;
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const content = await (isJson ? response.json() : response.blob());
  if (response.ok) return content;
  if (response.status === 401 && login.get()) endLogin();
  const { code, message = `The instrument answered ${response.status}.` } = content.error ?? {};
  throw Object.assign(new Error(message), { code });
}

export const get = (path, query) => send("GET", path, undefined, query);
export const post = (path, body) => send("POST", path, body);

export function endLogin() {
  login.set(null);
  dispatchEvent(new Event("loggedout"));
}
