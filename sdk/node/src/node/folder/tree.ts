import fs, { type BigIntStats, constants } from "node:fs";
import { dirname, join } from "node:path";

import { StoreError } from "../../store/store.js";
import { errorCode } from "./failure.js";

/** The folder part of a workspace path; `""` is the root. */
export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/**
 * Reaches the files under a workspace without following a symbolic link. Node has no `openat`, so
 * each folder on the way is looked at just before it is used.
 */
export class Tree {
  readonly #root: string;
  readonly #mode: number;

  constructor(root: string, mode: number) {
    this.#root = root;
    this.#mode = mode;
  }

  absolute(path: string): string {
    return join(this.#root, path);
  }

  hasFolder(folder: string): boolean {
    if (folder !== "" && !this.hasFolder(folderOf(folder))) return false;
    const stats = this.look(folder);
    if (stats === undefined || (stats.isFile() && folder !== "")) return false;
    if (!stats.isDirectory()) throw irregular(folder || "the workspace", stats, "folder");
    return true;
  }

  makeFolder(folder: string, durable: boolean): void {
    if (this.hasFolder(folder)) return;
    if (folder === "") {
      makeRoot(this.#root, this.#mode);
      return;
    }
    this.makeFolder(folderOf(folder), durable);
    try {
      fs.mkdirSync(this.absolute(folder), this.#mode);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
      if (!this.hasFolder(folder)) throw new StoreError("denied", `${folder} is not a folder; move it away`);
    }
    if (durable) this.syncFolder(folderOf(folder));
  }

  /** Removes `folder` and its parents for as long as they are empty and lie below `top`. */
  removeEmptyFolders(folder: string, top: string): void {
    try {
      for (let at = folder; at.startsWith(`${top}/`); at = folderOf(at)) fs.rmdirSync(this.absolute(at));
    } catch {
      // This one holds something, and so do those above it.
    }
  }

  syncFolder(folder: string): void {
    sync(this.absolute(folder));
  }

  /** Whatever has this name, in a folder that is known to be real. */
  look(path: string): BigIntStats | undefined {
    return fs.lstatSync(this.absolute(path), { bigint: true, throwIfNoEntry: false });
  }

  /** A regular file, if there is one. Anything else of that name is refused. */
  find(path: string): BigIntStats | undefined {
    const stats = this.hasFolder(folderOf(path)) ? this.look(path) : undefined;
    if (stats && !stats.isFile()) throw irregular(path, stats, "regular file");
    return stats;
  }

  /** Opens what `find` has passed. It does not block, in case the name has just become a FIFO. */
  open(path: string, flags: number): number {
    const how = flags | constants.O_NOFOLLOW | constants.O_NONBLOCK;
    const fd = fs.openSync(this.absolute(path), how, this.#mode & 0o666);
    if (fs.fstatSync(fd).isFile()) return fd;
    fs.closeSync(fd);
    throw new StoreError("denied", `${path} is not a regular file; move it away`);
  }

  using<T>(path: string, flags: number, use: (fd: number) => T): T {
    return closing(this.open(path, flags), use);
  }
}

function closing<T>(fd: number, use: (fd: number) => T): T {
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function makeRoot(root: string, mode: number): void {
  const outermost = fs.mkdirSync(dirname(root), { recursive: true }) ?? root;
  fs.mkdirSync(root, { recursive: true, mode });
  for (let made = root; made.length >= outermost.length; made = dirname(made)) {
    try {
      sync(dirname(made));
    } catch (error) {
      // A parent may be entered and written, yet not be readable.
      if (errorCode(error) !== "EACCES") throw error;
    }
  }
}

function sync(folder: string): void {
  try {
    closing(fs.openSync(folder, constants.O_RDONLY | constants.O_DIRECTORY), fs.fsyncSync);
  } catch (error) {
    // Some shared file systems cannot sync a folder.
    if (errorCode(error) !== "EINVAL" && errorCode(error) !== "ENOTSUP") throw error;
  }
}

function irregular(name: string, stats: BigIntStats, wanted: string): StoreError {
  return new StoreError(
    "denied",
    stats.isSymbolicLink()
      ? `${name} is a symbolic link, which memwit never follows; put the real thing in its place`
      : `${name} is not a ${wanted}; move it away`,
  );
}
