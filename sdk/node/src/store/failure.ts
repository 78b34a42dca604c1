import type { FailureKind } from "../../generated/interfaces/memwit-memory-files.js";

/** A failure of the `files` import. jco hands `payload` to the component; any other error traps. */
export class Failure extends Error {
  readonly payload: { kind: FailureKind; message: string };

  constructor(kind: FailureKind, message: string) {
    super(message);
    this.payload = { kind, message };
  }
}

const KINDS: Partial<Record<string, FailureKind>> = {
  ENOENT: "not-found",
  EEXIST: "conflict",
  EACCES: "denied",
  EPERM: "denied",
  EROFS: "denied",
  ELOOP: "denied",
  EISDIR: "denied",
  ENOTDIR: "denied",
  ENXIO: "denied",
  ENOSPC: "no-space",
  EDQUOT: "no-space",
  EFBIG: "no-space",
};

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs an operation on `path`, and turns the system's errors into failures. */
export function guarded<T>(path: string, operation: () => T): T {
  try {
    return operation();
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    // Node's message goes on to give the absolute path, which the component need not learn.
    const [cause = code] = (error as Error).message.split(",");
    throw new Failure(KINDS[code] ?? "other", `${path}: ${cause}`);
  }
}
