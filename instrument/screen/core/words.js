// Numbers, times and states as they are written on the screen.

const two = (number) => String(number).padStart(2, "0");

/** A small amount keeps two digits, so that it is never shown as none. As on the report. */
export const amount = (value) =>
  value.toFixed(value >= 1 || value <= 0 ? 1 : 1 - Math.floor(Math.log10(value)));

export const tenths = (value) => value.toFixed(1);
export const precise = (value, digits = 4) => String(Number(value.toPrecision(digits)));
export const span = ({ low, high }, shown = amount) => `${shown(low)} to ${shown(high)}`;
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const plain = (code) => capital(code.replaceAll(/[_.-]/g, " "));

export function day(moment) {
  const date = new Date(moment);
  return `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
}

export function clock(moment) {
  const date = new Date(moment);
  return `${two(date.getHours())}:${two(date.getMinutes())}`;
}

export const when = (moment) => `${day(moment)} ${clock(moment)}`;

export const CHAMBERS = {
  "wet-mount": "Wet mount",
  makler: "Makler",
  leja: "Leja",
  custom: "Custom",
};

export const chamberOf = ({ chamber, depth_um }) => `${CHAMBERS[chamber]}, ${depth_um} µm`;

// Each state has a tone, which gives a colour and a shape, and a word.
export const STANDINGS = {
  preliminary: ["wait", "Preliminary"],
  approved: ["good", "Approved"],
  amending: ["warn", "Being amended"],
  amended: ["good", "Amended"],
  running: ["wait", "Running"],
  cancelled: ["none", "Cancelled"],
  failed: ["bad", "Failed"],
  complete: ["info", "Control"],
};

export const QC_STATES = {
  not_set_up: ["none", "Not set up"],
  passed: ["good", "Passed"],
  warning: ["warn", "Warning"],
  overdue: ["warn", "Overdue"],
  failed: ["bad", "Failed"],
};

export const CALIBRATION_STATES = {
  calibrated: ["good", "In force"],
  uncalibrated: ["warn", "None"],
  mismatch: ["bad", "Does not hold"],
};

export const INSTRUMENT_STATES = {
  starting: ["wait", "Starting"],
  idle: ["good", "Ready"],
  running: ["wait", "Running"],
  busy: ["wait", "Busy"],
  fault: ["bad", "Fault"],
  stopping: ["none", "Stopping"],
};

export const LIS_STATES = {
  off: ["none", "Off"],
  ok: ["good", "Up to date"],
  waiting: ["wait", "Sending"],
  stuck: ["bad", "Stuck"],
};
