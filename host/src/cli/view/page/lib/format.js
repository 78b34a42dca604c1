// Numbers and times for people.

import { about } from "./api.js";
import { h } from "./dom.js";

const LOCALE = "en-GB";
const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
/** The server's clock may be set with `--now`. */
const skew = about.now - Date.now();

/** @param {Intl.DateTimeFormatOptions} options */
function formatter(options) {
  const format = new Intl.DateTimeFormat(LOCALE, options);
  return (/** @type {string} */ at) => {
    // A bare date is a local day, where JavaScript would take it for midnight in Greenwich.
    const time = new Date(at.length === 10 ? `${at}T00:00` : at);
    return Number.isNaN(time.getTime()) ? at : format.format(time);
  };
}

export const date = formatter({ day: "numeric", month: "short", year: "numeric" });
export const shortDate = formatter({ day: "numeric", month: "short" });
export const weekday = formatter({ weekday: "long" });
export const clock = formatter({ hour: "2-digit", minute: "2-digit" });
export const dateTime = formatter({ dateStyle: "medium", timeStyle: "short" });

/**
 * Returns the day that a time has in its own zone, which is the day that somebody typed.
 * @param {string} at
 */
export function ownDate(at) {
  return date(at.slice(0, 10));
}

/** @param {string} at */
export function age(at) {
  return Date.now() + skew - Date.parse(at);
}

/** @param {string} at */
export function isRecent(at) {
  return Math.abs(age(at)) < 5 * MINUTE;
}

/**
 * Renders how long ago something was, or its date once that says more.
 * @param {string} at
 */
export function ago(at) {
  const past = age(at);
  const isNear = past > -MINUTE && past < 7 * DAY;
  const words = !isNear ? date(at) : past < MINUTE ? "just now" : `${duration(past)} ago`;
  return h("time", { datetime: at, title: dateTime(at) }, words);
}

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const minutes = Math.max(1, Math.round(milliseconds / MINUTE));
  if (minutes < 60) return count(minutes, "minute");
  if (minutes < 36 * 60) return count(Math.round(minutes / 60), "hour");
  return count(Math.round(milliseconds / DAY), "day");
}

/** @param {number} value */
export function number(value) {
  return value.toLocaleString(LOCALE);
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function count(value, noun) {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} bytes */
export function size(bytes) {
  if (bytes < 1000) return count(bytes, "byte");
  const step = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return `${(bytes / 1000 ** step).toFixed(1)} ${["kB", "MB", "GB"][step - 1]}`;
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Shortens a session's name if it is a UUID.
 * @param {string} name
 */
export function sessionName(name) {
  return /^[\da-f]{8}-[\da-f-]{27}$/.test(name) ? name.slice(0, 8) : name;
}
