import { checkPath } from "../../store/path.js";
import {
  type Condition,
  type Entry,
  type Excerpt,
  type Files,
  StoreError,
  type Written,
} from "../../store/store.js";
import { Directory } from "./directory.js";

const SHARED = /^@shared(\/|$)/;
const SHARED_LOCK = /^shared-(?=.)/;

/** The two folders of a split workspace as one store. The component decides what lies where. */
export class SplitDirectory implements Files {
  readonly #private: Directory;
  readonly #shared: Directory;

  constructor(privateFolder: string, sharedFolder: string) {
    this.#private = new Directory(privateFolder);
    this.#shared = new Directory(sharedFolder, 0o777);
  }

  stat(path: string): Entry | undefined {
    const [side, inner] = this.#side(path);
    return side.stat(inner);
  }

  list(folder: string, recursive: boolean): Entry[] {
    const [side, inner] = this.#side(folder);
    const entries = side.list(inner, recursive);
    return side === this.#private ? entries : entries.map((it) => ({ ...it, path: `@shared/${it.path}` }));
  }

  read(path: string, offset: number, length: number): Excerpt {
    const [side, inner] = this.#side(path);
    return side.read(inner, offset, length);
  }

  put(path: string, data: Uint8Array, onlyIf: Condition): Written {
    const [side, inner] = this.#side(path);
    return side.put(inner, data, onlyIf);
  }

  append(path: string, data: Uint8Array, onlyIf: Condition): Written {
    const [side, inner] = this.#side(path);
    return side.append(inner, data, onlyIf);
  }

  rename(path: string, target: string, onlyIf: Condition): void {
    const [[side, from], [other, to]] = [this.#side(path), this.#side(target)];
    if (side === this.#private && other === this.#shared)
      throw new StoreError("denied", `${path} is private, and cannot be moved into the project`);
    side.rename(from, to, onlyIf, other);
  }

  remove(path: string, onlyIf: Condition): void {
    const [side, inner] = this.#side(path);
    side.remove(inner, onlyIf);
  }

  lock(name: string, waitMs: number): boolean {
    return (SHARED_LOCK.test(name) ? this.#shared : this.#private).lock(
      name.replace(SHARED_LOCK, ""),
      waitMs,
    );
  }

  unlock(name: string): void {
    (SHARED_LOCK.test(name) ? this.#shared : this.#private).unlock(name.replace(SHARED_LOCK, ""));
  }

  #side(path: string): [Directory, string] {
    if (!SHARED.test(path)) return [this.#private, path];
    const inner = path.replace(SHARED, "");
    if (inner !== "") checkPath(inner);
    return [this.#shared, inner];
  }
}
