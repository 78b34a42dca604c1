import { list } from "../core/arguments.js";
import { Caller } from "../core/caller.js";
import { MemwitError } from "../core/errors.js";
import { Methods } from "../core/methods.js";
import { checkNames, type CommonOptions, JOB, type JobOptions, known } from "../core/options.js";
import type * as R from "../core/reports.js";
import { isImportable, sortedByName, type Source, TRANSCRIPT_KEY } from "../core/sources.js";
import { isStore, type Store } from "../store/store.js";
import { onThisThread } from "./runtime.js";

export interface Options extends CommonOptions {
  /** Where the model of search by meaning is kept. Without one, memory is searched by its words. */
  meaningStore?: Store;
  /** The workspace whose facts hold in all of a person's projects. It is only read. */
  globalStore?: Store;
}

/** One workspace in a store, with the component on this thread. It needs only the web's standard APIs. */
export class Memwit extends Methods<File> {
  readonly #store: Store;
  readonly #options: Options;

  /** Nothing is created until {@link init}. */
  constructor(store: Store, options: Options = {}) {
    checkNames(options, ["meaningStore", "globalStore"]);
    if (!isStore(store)) {
      throw new MemwitError(
        "invalid-input",
        'give a store, such as `new MemoryStore()`; for a folder or a URL, import from "memwit" in Node',
      );
    }
    const stores = { own: store, meaning: options.meaningStore, global: options.globalStore };
    super(new Caller(onThisThread(stores), options), fileSource);
    this.#store = store;
    this.#options = { ...options };
  }

  /** The same workspace with some options changed, such as for another user. */
  withOptions(options: Options): Memwit {
    return new Memwit(this.#store, { ...this.#options, ...options });
  }

  /** Takes in other tools' memory. Each file's `name` is its path from the project's root. */
  async importMemory(
    files: readonly File[],
    options: { dryRun?: boolean } & JobOptions = {},
  ): Promise<R.Imported> {
    const offer = () => sortedByName(fileSources("files", files).filter(({ name }) => isImportable(name)));
    return this.caller.call("import-memory", {}, options, { offer });
  }

  /** Checks the model of search by meaning, and packs it into `meaningStore`. A dry run names its files. */
  async installMeaning(
    options: { from?: readonly File[]; dryRun?: boolean } & JobOptions = {},
  ): Promise<R.MeaningInstalled> {
    const { from = [], ...rest } = known("installMeaning", options, ["from", "dryRun", ...JOB]);
    const { meaningStore } = this.#options;
    if (!meaningStore)
      throw new MemwitError("invalid-input", "set the option `meaningStore`, which is to keep the model");
    const installer = new Caller(onThisThread({ own: meaningStore }), { ...this.#options, user: undefined });
    return installer.call("install-meaning", {}, rest, { offer: () => fileSources("from", from) });
  }

  /** Handles one hook call. `transcript` is the file that the payload's `transcript_path` names. */
  async hook(
    client: string,
    payload: string | object,
    options: { transcript?: File; mark?: string } & JobOptions = {},
  ): Promise<R.Hooked> {
    const { transcript, ...rest } = known("hook", options, ["transcript", "mark", ...JOB]);
    const offer = () => (transcript ? [{ ...fileSource(transcript), name: TRANSCRIPT_KEY }] : []);
    return this.caller.call("hook", { client, payload }, rest, { offer });
  }
}

function fileSources(name: string, files: readonly File[]): Source[] {
  return list(name, files).map((file) => fileSource(file));
}

function fileSource(file: File): Source {
  if (!(file instanceof File)) {
    throw new MemwitError("invalid-input", 'give a `File`, such as `new File([text], "chat.jsonl")`');
  }
  return {
    name: file.name,
    size: BigInt(file.size),
    modified: BigInt(Math.floor(file.lastModified)),
    read: async (start, end) => new Uint8Array(await file.slice(start, end).arrayBuffer()),
  };
}
