import { StoreError } from "../../store/store.js";

const KINDS: Partial<Record<string, StoreError["kind"]>> = {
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
    throw new StoreError(KINDS[code] ?? "other", `${path}: ${cause}`);
  }
}
