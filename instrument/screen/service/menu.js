// Service mode: the login, then a tile for each job.
import { endLogin, get, login, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { refresh } from "../core/router.js";
import { onStatus, status } from "../core/status.js";
import { CALIBRATION_STATES, LIS_STATES, QC_STATES } from "../core/words.js";
import { button } from "../parts/controls.js";
import { form } from "../parts/form.js";
import { icon } from "../parts/icons.js";
import { badge, card, frame, notice } from "../parts/layout.js";
import { closeSheets } from "../parts/sheet.js";
import { accounts, audit, CREDENTIALS, settings } from "./records.js";
import { calibration } from "./calibration.js";
import { pixelSize, selfTest } from "./checks.js";
import { lots } from "./lots.js";
import { deletion, outbox, tokens } from "./sharing.js";
import { putOut, stage } from "./stage.js";

const JOBS = {
  stage: [stage, "Stage and lamp", "move"],
  selftest: [selfTest, "Self-test", "good"],
  pixel: [pixelSize, "Pixel size", "ruler"],
  calibration: [
    calibration,
    "Calibration",
    "line",
    (now) => CALIBRATION_STATES[now.calibration.state],
  ],
  lots: [lots, "Control lots", "chart", (now) => QC_STATES[now.qc.state]],
  outbox: [outbox, "Lab system", "send", (now) => LIS_STATES[now.lis.state]],
  settings: [settings, "Settings", "sliders"],
  accounts: [accounts, "Accounts", "person"],
  tokens: [tokens, "Remote access", "key"],
  deletion: [deletion, "Delete data", "bin"],
  audit: [audit, "Audit trail", "list"],
};

export function service({ path: [name, ...path], ...visit }) {
  if (!login.get()) return loginPage();
  if (Object.hasOwn(JOBS, name))
    return JOBS[name][0]({ path, ...visit }, { title: JOBS[name][1], back: "service" });
  return menu();
}

async function menu() {
  const now = status;
  await get("/service/setup"); // Fails if the session has ended.
  const tile = ([name, [, title, glyph, state]]) =>
    h(
      "a.tile",
      { href: `#/service/${name}` },
      icon(glyph),
      h("strong", title),
      state && badge(state(now)),
    );
  return frame(
    {
      title: "Service",
      subtitle: `Logged in as ${login.get().engineer}`,
      tools: button("Log out", logOut),
    },
    h(".jobs", Object.entries(JOBS).map(tile)),
  );
}

async function loginPage() {
  const { has_accounts, demo } = await get("/login");
  const asked = form(CREDENTIALS);
  const enter = async (session) => {
    login.set({ ...(await session), touchedMs: Date.now() });
    await refresh();
  };
  const logIn = button("Log in", () => asked.submit((given) => enter(post("/login", given))), {
    kind: "primary",
  });
  asked.element.addEventListener("keydown", ({ key }) => key === "Enter" && logIn.click());
  return frame(
    { title: "Service", subtitle: "For the service engineer" },
    h(
      ".login",
      card(
        null,
        has_accounts
          ? [asked.element, asked.problem]
          : notice(
              "info",
              "There is no account yet. Make the first at a terminal, with ",
              h("code", "motiscope account add NAME --data-dir DIR"),
              ". The instrument names its data folder when it starts.",
            ),
        h(
          ".row",
          demo && button("Demo login", () => enter(post("/login/demo"))),
          has_accounts && logIn,
        ),
      ),
    ),
  );
}

async function logOut() {
  if (location.hash === "#/service/stage") await putOut();
  const request = post("/logout").catch(() => {});
  endLogin();
  return request;
}

// The live view keeps the session busy, so only the screen can tell that its engineer has left.
for (const touch of ["pointerdown", "keydown"]) {
  addEventListener(
    touch,
    () => login.get() && login.set({ ...login.get(), touchedMs: Date.now() }),
  );
}
onStatus(() => {
  const session = login.get();
  if (session && Date.now() - session.touchedMs > 1000 * session.timeout_s) logOut();
});
addEventListener("loggedout", () => {
  if (!location.hash.startsWith("#/service")) return;
  closeSheets();
  refresh();
});
