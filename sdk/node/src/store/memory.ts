import {
  type Awaitable,
  checkCondition,
  type Condition,
  type Entry,
  type Excerpt,
  type Files,
  missing,
  type Store,
  type Written,
} from "./store.js";

interface Stored {
  entry: Entry;
  /** It has room to spare after `entry.size` bytes, so that an append need not copy the file. */
  bytes: Uint8Array;
}

/** A workspace in this process's memory. It lasts as long as the object. */
export class MemoryStore implements Store, Files {
  readonly #files = new Map<string, Stored>();
  /** The paths in each folder and below it, so that a listing does not grow with other folders. */
  readonly #below = new Map<string, Set<string>>();
  /** The locks that are held, each with those who wait for it, in order. */
  readonly #locks = new Map<string, Set<() => void>>();
  /** The workspace notes versions in its files, so a copy of them must never meet the same ones. */
  #epoch: string | undefined;
  #changes = 0;

  /** Starts with these files, such as the {@link snapshot} of an earlier store. */
  constructor(files: Iterable<readonly [path: string, content: Uint8Array]> = []) {
    for (const [path, content] of files) this.put(path, content, "always");
  }

  /** Returns a copy of every file, which IndexedDB can keep as it is. */
  snapshot(): Map<string, Uint8Array> {
    return new Map([...this.#files.keys()].map((path) => [path, this.read(path, 0, Infinity).content]));
  }

  begin(): Files {
    return this;
  }

  stat(path: string): Entry | undefined {
    return this.#files.get(path)?.entry;
  }

  list(folder: string, recursive: boolean): Entry[] {
    const start = folder === "" ? 0 : folder.length + 1;
    return [...(this.#below.get(folder) ?? [])]
      .filter((path) => recursive || !path.includes("/", start))
      .map((path) => this.#existing(path).entry);
  }

  read(path: string, offset: number, length: number): Excerpt {
    const { entry, bytes } = this.#existing(path);
    return { content: bytes.slice(offset, Math.min(offset + length, entry.size)), entry };
  }

  put(path: string, data: Uint8Array, onlyIf: Condition): Written {
    checkCondition(onlyIf, path, this.stat(path)?.version);
    return this.#keep(path, new Uint8Array(data), data.length);
  }

  append(path: string, data: Uint8Array, onlyIf: Condition): Written {
    const old = this.#files.get(path);
    if (!old) return this.put(path, data, onlyIf);
    checkCondition(onlyIf, path, old.entry.version);
    const size = old.entry.size + data.length;
    let { bytes } = old;
    if (size > bytes.length) {
      bytes = new Uint8Array(size * 2);
      bytes.set(old.bytes);
    }
    bytes.set(data, old.entry.size);
    return this.#keep(path, bytes, size);
  }

  rename(path: string, target: string, onlyIf: Condition): void {
    const { entry, bytes } = this.#existing(path);
    checkCondition("absent", target, this.stat(target)?.version);
    this.remove(path, onlyIf);
    this.#keep(target, bytes, entry.size, entry.modified);
  }

  remove(path: string, onlyIf: Condition): void {
    checkCondition(onlyIf, path, this.#existing(path).entry.version);
    this.#files.delete(path);
    for (const folder of foldersOf(path)) {
      const paths = this.#below.get(folder);
      if (paths?.delete(path) && paths.size === 0) this.#below.delete(folder);
    }
  }

  lock(name: string, waitMs: number): Awaitable<boolean> {
    const waiting = this.#locks.get(name);
    if (!waiting) {
      this.#locks.set(name, new Set());
      return true;
    }
    if (waitMs === 0) return false;
    return new Promise<boolean>((resolve) => {
      const settle = (taken: boolean) => {
        clearTimeout(timer);
        waiting.delete(take);
        resolve(taken);
      };
      const take = () => settle(true);
      const timer = setTimeout(() => settle(false), waitMs);
      waiting.add(take);
    });
  }

  unlock(name: string): void {
    const [handOver] = this.#locks.get(name) ?? [];
    if (handOver) handOver();
    else this.#locks.delete(name);
  }

  #existing(path: string): Stored {
    const file = this.#files.get(path);
    if (!file) throw missing(path);
    return file;
  }

  #keep(path: string, bytes: Uint8Array, size: number, modified = Date.now()): Written {
    const before = this.stat(path)?.version;
    // This waits for the first write, since workerd has no randomness outside a request.
    this.#epoch ??= Math.random().toString(36).slice(2);
    this.#changes += 1;
    const entry = { path, size, modified, version: `${this.#epoch}-${String(this.#changes)}` };
    this.#files.set(path, { entry, bytes });
    for (const folder of foldersOf(path)) {
      this.#below.set(folder, (this.#below.get(folder) ?? new Set<string>()).add(path));
    }
    return { before, after: entry };
  }
}

/** Returns the root and each folder on the way to a file. */
function foldersOf(path: string): string[] {
  return path.split("/").map((_, depth, segments) => segments.slice(0, depth).join("/"));
}
