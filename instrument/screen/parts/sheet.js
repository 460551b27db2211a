// A panel over the page. Not a <dialog>, which would put the keyboard out of reach.
import { byId, fill, h } from "../core/dom.js";
import { button, iconButton } from "./controls.js";
import { form } from "./form.js";

function shut(closed) {
  for (const id of ["page", "rail"]) byId(id).inert = closed;
}

export function closeSheets() {
  fill(byId("sheets"));
  shut(false);
}

export function sheet(title, content, footer, kind = "") {
  const onkeydown = (event) => event.key === "Escape" && closeSheets();
  const panel = h(
    `.sheet.${kind}`,
    { role: "dialog", "aria-label": title, tabindex: -1, onkeydown },
    h("header", h("h2", title), iconButton("close", "Close", closeSheets)),
    h(".content", content),
    footer && h("footer", footer),
  );
  fill(byId("sheets"), panel);
  shut(true);
  panel.focus();
}

/**
 * Asks for `fields`, or with none just for a yes. The sheet stays, with all that was typed,
 * until `submit(values)` succeeds. Then `done` gets what it returned.
 */
export function ask({ title, note, fields = [], values, verb, danger, submit, done, extra }) {
  const asked = form(fields, values);
  const confirm = button(
    verb,
    () =>
      asked.submit(async (given) => {
        const outcome = await submit(given);
        closeSheets();
        await done?.(outcome);
      }),
    { kind: danger ? "danger" : "primary" },
  );
  const content = [typeof note === "string" ? h("p", note) : note, asked.element];
  sheet(title, content, [asked.problem, extra, confirm], fields.length > 4 ? "wide" : "");
}
