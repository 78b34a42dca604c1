import type { ClockQuestion } from "./questions.js";

/** Instants are milliseconds since 1970-01-01T00:00:00Z. */
export interface Clock {
  now(): number;
  /** Seconds that local time is ahead of UTC at that instant. */
  utcOffset(at: number): number;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  utcOffset: (at) => Math.round(new Date(at).getTimezoneOffset() * -60) || 0,
};

export function tellTime(clock: Clock, question: ClockQuestion): { value: number } {
  return { value: question.ask === "now" ? Math.floor(clock.now()) : clock.utcOffset(question.at) };
}
