import fs, { constants } from "node:fs";
import { createRequire } from "node:module";
import { constants as os } from "node:os";

import type Koffi from "koffi";

import { StoreError } from "../../store/store.js";
import { guarded } from "./failure.js";
import type { Tree } from "./tree.js";

const [SHARED, EXCLUSIVE, NO_WAIT, UNLOCK] = [1, 2, 4, 8];

const FOLDER = "state/locks";
const SHARED_WRITE_LOCK = "write";
const GUARD = "put.guard";
const GUARD_WAIT_MS = 10_000;
const TEMPORARY = "put.tmp-";
const LONGEST_PAUSE_MS = 4;
const neverSignalled = new Int32Array(new SharedArrayBuffer(4));

let addon: { koffi: typeof Koffi; flock: (fd: number, how: number) => unknown } | undefined;

/**
 * Returns 0 or the `errno`. Node has no flock, and the fcntl locks that most addons take do not see one. The addon
 * is slow to load, and a call that only reads does not need it.
 */
function flock(fd: number, how: number): number {
  if (!addon) {
    const koffi = createRequire(import.meta.url)("koffi") as typeof Koffi;
    addon = { koffi, flock: koffi.load(null).func("int flock(int fd, int how)") };
  }
  return addon.flock(fd, how) === 0 ? 0 : addon.koffi.errno();
}

/** The host's own folder in a workspace: the locks that one call holds, and temporary files. */
export class Locks {
  readonly #tree: Tree;
  readonly #held = new Map<string, number>();

  constructor(tree: Tree) {
    this.#tree = tree;
  }

  lock(name: string, waitMs: number): boolean {
    if (!guarded(`${FOLDER}/${name}`, () => this.#take(name, EXCLUSIVE, waitMs))) return false;
    try {
      // The folder has the users' locks too, so a user's call must not pay for listing it.
      if (name === SHARED_WRITE_LOCK) this.#sweep();
    } catch {
      // Tidying up is never worth failing a write for.
    }
    return true;
  }

  unlock(name: string): void {
    const fd = this.#held.get(name);
    if (fd === undefined) return;
    this.#held.delete(name);
    // Closing is not enough while a child process that is just starting has a copy of the descriptor.
    flock(fd, UNLOCK);
    fs.closeSync(fd);
  }

  /** Lends a new file, which is removed afterwards unless `use` has moved it. */
  withTemporary<T>(use: (path: string, fd: number) => T): T {
    if (!this.#take(GUARD, SHARED, GUARD_WAIT_MS))
      throw new StoreError("other", `${FOLDER}/${GUARD} stays locked`);
    const path = `${FOLDER}/${TEMPORARY}${crypto.randomUUID()}`;
    try {
      return this.#tree.using(path, constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL, (fd) =>
        use(path, fd),
      );
    } finally {
      fs.rmSync(this.#tree.absolute(path), { force: true });
      this.unlock(GUARD);
    }
  }

  #take(name: string, how: number, waitMs: number): boolean {
    this.#tree.makeFolder(FOLDER, true);
    const fd = this.#tree.open(`${FOLDER}/${name}`, constants.O_RDWR | constants.O_CREAT);
    const deadline = performance.now() + waitMs;
    for (let errno; (errno = flock(fd, how | NO_WAIT)) !== 0;) {
      const busy = errno === os.errno.EWOULDBLOCK || errno === os.errno.EINTR;
      if (!busy || performance.now() >= deadline) {
        fs.closeSync(fd);
        if (busy) return false;
        throw new StoreError(
          "other",
          `this file system cannot lock (errno ${String(errno)}); use a local folder`,
        );
      }
      Atomics.wait(neverSignalled, 0, 0, Math.random() * LONGEST_PAUSE_MS);
    }
    this.#held.set(name, fd);
    return true;
  }

  /** Removes the temporary files of writers that were killed. */
  #sweep(): void {
    const left = fs.readdirSync(this.#tree.absolute(FOLDER)).filter((name) => name.startsWith(TEMPORARY));
    if (left.length === 0 || !this.#take(GUARD, EXCLUSIVE, 0)) return;
    try {
      for (const name of left) fs.rmSync(this.#tree.absolute(`${FOLDER}/${name}`), { force: true });
    } finally {
      this.unlock(GUARD);
    }
  }
}
