/** Lets a limited number of calls in at once, and the others in order. */
export class Turns {
  readonly #waiting = new Set<() => void>();
  #limit: number;
  #taken = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  setLimit(limit: number): void {
    this.#limit = limit;
    this.#admit();
  }

  /** Waits for a turn, or rejects with the signal's reason. */
  async enter(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const abort = () => {
        this.#waiting.delete(resume);
        reject(signal?.reason as Error);
      };
      const resume = () => {
        signal?.removeEventListener("abort", abort);
        resolve();
      };
      signal?.addEventListener("abort", abort, { once: true });
      this.#waiting.add(resume);
      this.#admit();
    });
  }

  /** Takes a turn at once, even beyond the limit. */
  barge(): void {
    this.#taken += 1;
  }

  leave(): void {
    this.#taken -= 1;
    this.#admit();
  }

  #admit(): void {
    for (const resume of this.#waiting) {
      if (this.#taken >= this.#limit) return;
      this.#waiting.delete(resume);
      this.#taken += 1;
      resume();
    }
  }
}
