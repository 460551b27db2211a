// Reading what people type. Each reader returns a value or throws what is wrong.
import { day } from "./words.js";

const HOUR_MS = 3_600_000;

export function readNumber(text, { min = -Infinity, max = Infinity }) {
  if (/^-?[1-9]\d{0,2},\d{3}$/.test(text)) {
    throw new Error("Use a point for decimals, and no comma for thousands.");
  }
  if (!/^-?(\d+[.,]?\d*|[.,]\d+)$/.test(text)) throw new Error("Type a number.");
  const number = Number(text.replace(",", "."));
  if (number < min || number > max) throw new Error(`It must be from ${min} to ${max}.`);
  return number;
}

export function readDay(text) {
  const [, year, month, date] = text.match(/^(\d{4})[-./](\d\d?)[-./](\d\d?)$/) ?? [];
  const read = new Date(year, month - 1, date);
  if (read.getMonth() !== month - 1) throw new Error("Type the year, month and day: 2027-03-31.");
  return day(read);
}

/** A time alone is today's or, just after midnight, last evening's. */
export function readMoment(text) {
  const [, date, hours, minutes] = text.match(/^(?:(\S+)[ T]+)?(\d\d?)[:.]?(\d\d)$/) ?? [];
  if (!(hours < 24 && minutes < 60)) throw new Error("Type a time of 24 hours, such as 14:05.");
  const moment = date ? new Date(`${readDay(date)}T00:00`) : new Date();
  moment.setHours(hours, minutes, 0, 0);
  if (!date && moment - Date.now() > 12 * HOUR_MS) moment.setDate(moment.getDate() - 1);
  if (moment - Date.now() > HOUR_MS / 12) {
    throw new Error("That is in the future. For another day, type it first: 2027-03-31 14:05.");
  }
  return moment.toISOString();
}
