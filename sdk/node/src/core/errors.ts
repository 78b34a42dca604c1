import type * as R from "./reports.js";

/** `component` is for one that crashed. */
export type ErrorKind = R.ErrorKind | "component";

/** Why a call failed. The message names the cause and the fix. */
export class MemwitError extends Error {
  override readonly name = "MemwitError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
