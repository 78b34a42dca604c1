import type { Entry, Excerpt, Range } from "../../store/store.js";

/** Ranges beyond this are ignored, which bounds what a call can have the host keep. */
const MOST_BYTES = 48 << 20;

/** A part of a file, from `start` on. */
export interface Piece extends Excerpt {
  start: number;
}

/** What one call has said that it will read. The first read of any of it fetches all in one round trip. */
export class ReadAhead {
  readonly #fetch: (ranges: Range[]) => Promise<(Piece | undefined)[]>;
  #waiting: Range[] = [];
  /** A missing file has no pieces. Those of one file are all of one version. */
  readonly #fetched = new Map<string, Piece[]>();
  #bytes = 0;

  constructor(fetch: (ranges: Range[]) => Promise<(Piece | undefined)[]>) {
    this.#fetch = fetch;
  }

  expect(ranges: Range[]): void {
    for (const range of ranges) {
      if (this.#bytes + range.length > MOST_BYTES) continue;
      this.#bytes += range.length;
      this.#waiting.push(range);
    }
  }

  /** Drops what may be out of date: one file after a change to it, or all after a lock has been taken. */
  doubt(path?: string): void {
    if (path === undefined) this.#fetched.clear();
    else this.#fetched.delete(path);
  }

  async stat(path: string): Promise<Entry | undefined> {
    return (await this.read(path, 0, 0))?.entry;
  }

  async read(path: string, offset: number, length: number): Promise<Excerpt | undefined> {
    const pieces = this.#fetched.get(path);
    if (pieces?.length === 0) return undefined;
    for (const { start, content, entry } of pieces ?? []) {
      const end = Math.min(offset + length, entry.size);
      if (end <= offset) return { content: new Uint8Array(), entry };
      if (start <= offset && end <= start + content.length)
        return { content: new Uint8Array(content.subarray(offset - start, end - start)), entry };
    }

    const expected = this.#waiting;
    this.#waiting = [];
    const [wanted, ...others] = await this.#fetch([{ path, offset, length }, ...expected]);
    this.#keep(path, wanted, false);
    for (const [place, { path }] of expected.entries()) this.#keep(path, others[place], true);
    return wanted && { content: wanted.content, entry: wanted.entry };
  }

  /** Only what was expected may be answered again. Any other read just shows whether the file has changed. */
  #keep(path: string, piece: Piece | undefined, wasExpected: boolean): void {
    const same = this.#fetched.get(path)?.filter(({ entry }) => entry.version === piece?.entry.version) ?? [];
    if (wasExpected) this.#fetched.set(path, piece ? [...same, piece] : []);
    else if (same.length === 0) this.doubt(path);
  }
}
