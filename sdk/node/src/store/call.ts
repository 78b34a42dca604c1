import { messageOf } from "../core/errors.js";
import { type Answer, type FileQuestion, isPromise } from "../core/questions.js";
import { checkLockName, checkPath, isPath } from "./path.js";
import { type Awaitable, type Entry, type Files, type Store, STORE_ERRORS, StoreError } from "./store.js";

/** One call's use of a store. It keeps the rules that hold for every store, so that none has to. */
export class StoreCall {
  readonly #store: Store;
  readonly #locks = new Set<string>();
  #files: Files | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Returns a promise only if the store does. `more` are arguments that only this kind of store takes. */
  answer(question: FileQuestion, ...more: unknown[]): Awaitable<Answer> {
    try {
      check(question);
      const files = (this.#files ??= this.#store.begin());
      const given = (files[question.ask] as ((...args: unknown[]) => unknown) | undefined)?.apply(files, [
        ...question.args,
        ...more,
      ]);
      const accept = (value: unknown) => ({ value: this.#accept(question, value) });
      return isPromise(given) ? Promise.resolve(given).then(accept).catch(failed) : accept(given);
    } catch (error) {
      return failed(error);
    }
  }

  /** Frees the locks that the call left held. By now its outcome is settled, so this never fails. */
  async end(): Promise<void> {
    for (const name of [...this.#locks]) await this.answer({ ask: "unlock", args: [name] });
    const files = this.#files;
    this.#files = undefined;
    try {
      await files?.end?.();
    } catch {
      // All that the call wrote was acknowledged before.
    }
  }

  #accept({ ask, args }: FileQuestion, value: unknown): unknown {
    if (ask === "list") return (value as Entry[]).filter((entry) => isPath(entry.path));
    if (ask === "lock" && value) this.#locks.add(args[0]);
    if (ask === "unlock") this.#locks.delete(args[0]);
    return ["rename", "remove", "unlock", "prefetch"].includes(ask) ? undefined : value;
  }
}

function check({ ask, args }: FileQuestion): void {
  if (ask === "lock" || ask === "unlock") checkLockName(args[0]);
  else if (ask === "prefetch") for (const { path } of args[0]) checkPath(path);
  else if (ask !== "list" || args[0] !== "") checkPath(args[0]);
  if (ask === "rename") checkPath(args[1]);
}

function failed(error: unknown): Answer {
  const kind = error instanceof StoreError && STORE_ERRORS.includes(error.kind) ? error.kind : "other";
  return { failure: { kind, message: messageOf(error) } };
}
