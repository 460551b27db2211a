const $ = (id) => document.getElementById(id);
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
let running = null;
let shown = null;

async function api(path, options) {
  const response = await fetch(`/api/v1${path}`, { signal: AbortSignal.timeout(5000), ...options });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error.message);
  return body;
}

function post(path, body = {}) {
  $("refusal").textContent = "";
  const headers = { "Content-Type": "application/json" };
  api(path, { method: "POST", headers, body: JSON.stringify(body) })
    .catch((error) => { $("refusal").textContent = error.message; });
}

function describe({ state, activity, exam, fault }) {
  if (state === "fault") return `Fault. ${fault.message}`;
  if (!exam) return state === "idle" ? "Ready" : `Please wait: ${activity ?? state}`;
  const dropped = exam.frames_dropped ? `, ${exam.frames_dropped} frames dropped` : "";
  const field = Math.min(exam.fields_accepted + 1, exam.fields_expected);
  return `Field ${field} of ${exam.fields_expected}: ${exam.phase} (${exam.sperm_assessed} sperm so far${dropped})`;
}

function showExam({ specimen_id, state, message, result }) {
  const row = (name, estimate, unit) => {
    const cells = estimate
      ? [`${estimate.value.toFixed(1)} ${unit}`, `95 % limits ${estimate.low.toFixed(1)} to ${estimate.high.toFixed(1)}`]
      : ["not measured"];
    const line = element("tr", "");
    line.append(...[name, ...cells].map((text) => element("td", text)));
    return line;
  };
  $("title").textContent = `${specimen_id}: ${state}`;
  $("figures").replaceChildren(...(result ? [
    row("Concentration", result.concentration_m_per_ml, "M/mL"),
    row("Total motility", result.motility_percent?.total, "%"),
    row("Progressive", result.motility_percent?.progressive, "%"),
  ] : []));
  const notes = result ? result.flags.map((flag) => flag.message) : [message];
  $("notes").replaceChildren(...notes.map((note) => element("li", note)));
}

async function refresh() {
  const status = await api("/status");
  running = status.exam;
  $("source").textContent = status.source === "real" ? "" : status.source.toUpperCase();
  $("state").textContent = describe(status);
  $("start").disabled = status.state !== "idle";
  $("recover").hidden = status.state !== "fault";
  $("cancel").hidden = $("progress").hidden = !running;
  if (running) $("progress").value = running.fields_accepted / running.fields_expected;
  const [newest] = running ? [] : (await api("/exams?limit=1")).exams;
  const ended = newest && newest.state !== "running";
  if (ended && newest.id !== shown) showExam(await api(`/exams/${newest.id}`));
  shown = ended ? newest.id : null;
  $("result").hidden = !ended;
}

async function poll() {
  await refresh().catch(() => {
    $("state").textContent = "No connection to the instrument";
    $("start").disabled = $("result").hidden = $("progress").hidden = true;
  });
  setTimeout(poll, 300);
}

$("form").onsubmit = (event) => {
  event.preventDefault();
  post("/exams", { specimen_id: $("specimen").value });
};
$("cancel").onclick = () => post(`/exams/${running.exam_id}/cancel`);
$("recover").onclick = () => post("/recover");
poll();
