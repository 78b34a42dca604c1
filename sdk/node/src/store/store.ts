/** What a store is. These are the `files` of `wit/imports.wit`, in plain JavaScript values. */

export type Awaitable<T> = T | PromiseLike<T>;

export interface Entry {
  /** From the workspace's root, `/`-separated. */
  path: string;
  /** In bytes. */
  size: number;
  /** The last change, in milliseconds since 1970-01-01T00:00:00Z. */
  modified: number;
  /** It differs after every change, and is never used again for this path. */
  version: string;
}

export interface Excerpt {
  content: Uint8Array;
  /** The file as it was when the read began. */
  entry: Entry;
}

export interface Range {
  path: string;
  /** `end` stands for the file's last `length` bytes. */
  offset: number | "end";
  length: number;
}

export interface Written {
  /** The version that the write replaced or extended. It is undefined if the write created the file. */
  before: string | undefined;
  after: Entry;
}

/** What must be true of a file for a change to happen. If it is not, the change fails as `conflict`. */
export type Condition = "always" | "absent" | { version: string };

/**
 * One call's view of a workspace. memwit checks paths and lock names first, asks for one thing at a
 * time, and unlocks whatever the call left locked. A method fails by throwing a {@link StoreError}.
 */
export interface Files {
  stat(path: string): Awaitable<Entry | undefined>;
  /** The files in `folder` (`""` is the root), in any order; with `recursive`, those below it too. */
  list(folder: string, recursive: boolean): Awaitable<Entry[]>;
  /** `length` bytes from `offset`, or as many as there are. A missing file is `not-found`. */
  read(path: string, offset: number, length: number): Awaitable<Excerpt>;
  /** Creates or replaces a file, wholly or not at all. */
  put(path: string, data: Uint8Array, onlyIf: Condition): Awaitable<Written>;
  /** Adds to the end of a file, creating it if need be. */
  append(path: string, data: Uint8Array, onlyIf: Condition): Awaitable<Written>;
  /** Moves a file. A missing `path` is `not-found`, and an existing `target` is `conflict`. */
  rename(path: string, target: string, onlyIf: Condition): Awaitable<void>;
  /** Deletes a file. A missing one is `not-found`. */
  remove(path: string, onlyIf: Condition): Awaitable<void>;
  /** Takes a lock that excludes every other call, or answers false if it is still held after `waitMs`. */
  lock(name: string, waitMs: number): Awaitable<boolean>;
  unlock(name: string): Awaitable<void>;
  /** A value that differs whenever a name directly in `folder` has been added, removed or replaced. */
  folderVersion?(folder: string): Awaitable<string | undefined>;
  /**
   * Names reads that are likely to follow, if the store is `distant`. `stat` and `read` may answer from what it
   * fetches, until this call takes a lock or changes that file.
   */
  prefetch?(ranges: Range[]): Awaitable<void>;
  /** The call is over, so its connection can be given back. */
  end?(): Awaitable<void>;
}

/** Where one workspace is kept. */
export interface Store {
  /** Starts one call. A store that keeps nothing for each call can return itself. */
  begin(): Files;
  /** Set this to be told of reads beforehand, through `prefetch`. */
  readonly distant?: boolean;
}

export const STORE_ERRORS = ["not-found", "conflict", "invalid-path", "denied", "no-space", "other"] as const;

/** Thrown by a store to say how it failed. Any other error counts as `other`. */
export class StoreError extends Error {
  override readonly name = "StoreError";

  constructor(
    readonly kind: (typeof STORE_ERRORS)[number],
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Throws a `conflict` unless a file with this `version`, or a missing one, meets the condition. */
export function checkCondition(onlyIf: Condition, path: string, version: string | undefined): void {
  if (onlyIf === "absent" && version !== undefined)
    throw new StoreError("conflict", `${path} already exists`);
  if (typeof onlyIf === "object" && onlyIf.version !== version) throw changed(path);
}

export function changed(path: string): StoreError {
  return new StoreError("conflict", `${path} was changed meanwhile`);
}

export function missing(path: string): StoreError {
  return new StoreError("not-found", `${path} does not exist`);
}

export function isStore(value: unknown): value is Store {
  return typeof (value as Partial<Store> | null | undefined)?.begin === "function";
}
