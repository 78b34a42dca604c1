/** The cases of `types.error-kind` in `wit/exports.wit`, and `component` for one that crashed. */
export type ErrorKind =
  | "invalid-input"
  | "invalid-config"
  | "no-workspace"
  | "newer-format"
  | "not-found"
  | "busy"
  | "limit"
  | "storage"
  | "model"
  | "component"
  | "other";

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
