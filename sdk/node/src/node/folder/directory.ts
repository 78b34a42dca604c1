import fs, { type BigIntStats, constants } from "node:fs";

import { isDurable, isPath } from "../../store/path.js";
import {
  checkCondition,
  type Condition,
  type Entry,
  type Excerpt,
  type Files,
  missing,
  StoreError,
  type Written,
} from "../../store/store.js";
import { errorCode, guarded } from "./failure.js";
import { Locks } from "./locks.js";
import { folderOf, Tree } from "./tree.js";

const USERS = "memory/users";

/** The `files` import on a directory, for one call of an export. `wit/imports.wit` specifies it. */
export class Directory implements Files {
  readonly #tree: Tree;
  readonly #locks: Locks;

  /** `mode` is that of new folders. By default they and the files are their owner's alone. */
  constructor(root: string, mode = 0o700) {
    this.#tree = new Tree(root, mode);
    this.#locks = new Locks(this.#tree);
  }

  stat(path: string): Entry | undefined {
    return guarded(path, () => {
      const stats = this.#tree.find(path);
      return stats && entry(path, stats);
    });
  }

  list(folder: string, recursive: boolean): Entry[] {
    return guarded(folder || "the workspace", () => {
      const entries: Entry[] = [];
      const folders = this.#tree.hasFolder(folder) ? [folder] : [];
      for (const parent of folders) {
        for (const name of fs.readdirSync(this.#tree.absolute(parent))) {
          const path = parent === "" ? name : `${parent}/${name}`;
          const stats = isPath(path) ? this.#tree.look(path) : undefined;
          if (stats?.isFile()) entries.push(entry(path, stats));
          else if (stats?.isDirectory() && recursive) folders.push(path);
        }
      }
      return entries;
    });
  }

  folderVersion(folder: string): string | undefined {
    return guarded(folder, () => {
      const stats = this.#tree.hasFolder(folder) ? this.#tree.look(folder) : undefined;
      return stats && entry(folder, stats).version;
    });
  }

  read(path: string, offset: number, length: number): Excerpt {
    return guarded(path, () => {
      this.#existing(path);
      return this.#tree.using(path, constants.O_RDONLY, (fd) => {
        const stats = fs.fstatSync(fd, { bigint: true });
        const bytes = Buffer.alloc(Math.max(0, Math.min(length, Number(stats.size) - offset)));
        let filled = 0;
        for (let got = 1; got > 0 && filled < bytes.length; filled += got) {
          got = fs.readSync(fd, bytes, filled, bytes.length - filled, offset + filled);
        }
        return { content: bytes.subarray(0, filled), entry: entry(path, stats) };
      });
    });
  }

  put(path: string, data: Uint8Array, onlyIf: Condition): Written {
    return guarded(path, () => {
      const durable = isDurable(path);
      const old = this.#tree.find(path);
      check(onlyIf, path, old);
      if (old && (old.mode & 0o222n) === 0n) throw new StoreError("denied", `${path} is read-only`);
      this.#tree.makeFolder(folderOf(path), durable);

      return this.#locks.withTemporary((temporary, fd) => {
        if (old) ifSupported(fs.fchmodSync, fd, Number(old.mode & 0o7777n));
        fs.writeFileSync(fd, data);
        // Inodes are reused and the system's own stamps are coarse, so a version could repeat.
        const now = (Date.now() + (performance.now() % 1)) / 1000;
        ifSupported(fs.futimesSync, fd, now, now);
        if (durable) fs.fsyncSync(fd);

        const before = check(onlyIf, path, this.#tree.find(path));
        const [from, to] = [this.#tree.absolute(temporary), this.#tree.absolute(path)];
        // Unlike a rename, a link fails if another program has just created the file.
        if (onlyIf === "absent" && ifSupported(fs.linkSync, from, to)) fs.unlinkSync(from);
        else fs.renameSync(from, to);
        const after = entry(path, fs.fstatSync(fd, { bigint: true }));
        if (durable) this.#tree.syncFolder(folderOf(path));
        return { before, after };
      });
    });
  }

  append(path: string, data: Uint8Array, onlyIf: Condition): Written {
    return guarded(path, () => {
      const durable = isDurable(path);
      const existed = check(onlyIf, path, this.#tree.find(path)) !== undefined;
      if (!existed) this.#tree.makeFolder(folderOf(path), durable);

      const creation =
        typeof onlyIf === "object" ? 0 : constants.O_CREAT | (onlyIf === "absent" ? constants.O_EXCL : 0);
      return this.#tree.using(path, constants.O_WRONLY | constants.O_APPEND | creation, (fd) => {
        const old = fs.fstatSync(fd, { bigint: true });
        const before = check(
          onlyIf,
          path,
          onlyIf !== "absent" && (existed || old.size > 0n) ? old : undefined,
        );
        fs.writeFileSync(fd, data);
        const after = entry(path, fs.fstatSync(fd, { bigint: true }));
        if (durable) fs.fdatasyncSync(fd);
        // An empty file is new, or was left by a writer that died before it synced the folder.
        if (durable && old.size === 0n) this.#tree.syncFolder(folderOf(path));
        return { before, after };
      });
    });
  }

  rename(path: string, target: string, onlyIf: Condition, into?: Directory): void {
    const tree = (into ?? this).#tree;
    guarded(path, () => {
      check(onlyIf, path, this.#existing(path));
      tree.makeFolder(folderOf(target), isDurable(target));
      check("absent", target, tree.find(target));
      check(onlyIf, path, this.#existing(path));
      fs.renameSync(this.#tree.absolute(path), tree.absolute(target));
      if (isDurable(path) || isDurable(target)) {
        tree.syncFolder(folderOf(target));
        this.#tree.syncFolder(folderOf(path));
      }
      this.#tree.removeEmptyFolders(folderOf(path), USERS);
    });
  }

  remove(path: string, onlyIf: Condition): void {
    guarded(path, () => {
      check(onlyIf, path, this.#existing(path));
      fs.unlinkSync(this.#tree.absolute(path));
      if (isDurable(path)) this.#tree.syncFolder(folderOf(path));
      // The name of an erased user's folder would still tell who they were.
      this.#tree.removeEmptyFolders(folderOf(path), USERS);
    });
  }

  lock(name: string, waitMs: number): boolean {
    return this.#locks.lock(name, waitMs);
  }

  unlock(name: string): void {
    this.#locks.unlock(name);
  }

  #existing(path: string): BigIntStats {
    const stats = this.#tree.find(path);
    if (!stats) throw missing(path);
    return stats;
  }
}

function entry(path: string, stats: BigIntStats): Entry {
  const version = [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join("-");
  return { path, size: Number(stats.size), modified: Number(stats.mtimeNs / 1_000_000n), version };
}

/** The file's version, if the condition holds. */
function check(onlyIf: Condition, path: string, stats: BigIntStats | undefined): string | undefined {
  const version = stats && entry(path, stats).version;
  checkCondition(onlyIf, path, version);
  return version;
}

/** False on a file system without modes, time stamps or hard links. */
function ifSupported<A extends unknown[]>(operation: (...args: A) => void, ...args: A): boolean {
  try {
    operation(...args);
    return true;
  } catch (error) {
    if (["EPERM", "ENOTSUP", "ENOSYS"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}
