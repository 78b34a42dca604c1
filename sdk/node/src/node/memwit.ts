import { dirname, resolve } from "node:path";

import { json, optionalText, text } from "../core/arguments.js";
import { Caller } from "../core/caller.js";
import { MemwitError } from "../core/errors.js";
import { Methods } from "../core/methods.js";
import { checkNames, type CommonOptions, JOB, type JobOptions, known } from "../core/options.js";
import type * as R from "../core/reports.js";
import type { Source } from "../core/sources.js";
import { isStore, type Store } from "../store/store.js";
import { Checkout } from "./git.js";
import { meaningFolder, modelSources, withDownload } from "./meaning.js";
import { inWorkers } from "./pool.js";
import { isPostgresUrl } from "./postgres/address.js";
import { PostgresStore } from "./postgres/store.js";
import { fileSource, importable, transcripts } from "./sources.js";

export interface Options extends CommonOptions {
  /** Where the model of search by meaning is kept. Default: `MEMWIT_MEANING_DIR`, or the user's data folder. */
  meaningDir?: string;
  /** The workspace whose facts hold in all of a person's projects. It is only read. */
  globalDir?: string;
  /** The running time of one step, without waits for the model, a lock or a store. Default: 30. */
  maxSeconds?: number;
}

/** One workspace, with the component in worker threads. There is nothing to close. */
export class Memwit extends Methods<string> {
  readonly #place: string | Store;
  readonly #options: Options;

  /**
   * `workspace` is the workspace's own folder, a `postgres://` URL or a store. Nothing is created until
   * {@link init}.
   */
  constructor(workspace: string | Store, options: Options = {}) {
    checkNames(options, ["meaningDir", "globalDir", "maxSeconds"]);
    const place = placeOf(workspace);
    super(callerAt(place, options), (file) => fileSource(text("file", file)));
    this.#place = place;
    this.#options = { ...options };
  }

  /** The same workspace with some options changed, such as for another user. */
  withOptions(options: Options): Memwit {
    return new Memwit(this.#place, { ...this.#options, ...options });
  }

  /** Takes in other tools' memory from a project's folder. Safe to repeat. */
  async importMemory(project: string, options: { dryRun?: boolean } & JobOptions = {}): Promise<R.Imported> {
    const warnings: string[] = [];
    const offer = async () => {
      const found = await importable(text("project", project));
      warnings.push(...found.warnings);
      return found.sources;
    };
    const report = await this.caller.call("import-memory", {}, options, { offer });
    report.warnings.push(...warnings);
    return report;
  }

  /**
   * Sets up search by meaning for all of this user's workspaces: downloads the model unless it is
   * installed, or takes it `from` a folder, and checks and packs it. `dryRun` only says whether it is.
   */
  async installMeaning(
    options: { from?: string; dryRun?: boolean } & JobOptions = {},
  ): Promise<R.MeaningInstalled> {
    const { from, dryRun, ...job } = known("installMeaning", options, ["from", "dryRun", ...JOB]);
    const installer = callerAt(meaningFolder(this.#options.meaningDir), {
      ...this.#options,
      user: undefined,
    });
    const run = (dryRun: boolean, sources: Source[] = []) =>
      installer.call("install-meaning", { dryRun }, job, { offer: () => sources });
    const wanted = await run(true);
    if (dryRun || (wanted.installed && from === undefined)) return wanted;
    const pack = async (folder: string) => run(false, await modelSources(wanted, folder));
    return from === undefined ? withDownload(wanted, options, pack) : pack(text("from", from));
  }

  /** Handles one hook call of a coding agent, and reads the transcript that it names. */
  async hook(
    client: string,
    payload: string | object,
    options: { mark?: string } & JobOptions = {},
  ): Promise<R.Hooked> {
    const sent = typeof payload === "string" ? payload : json(payload);
    return this.caller.call("hook", { client, payload: sent }, options, { offer: () => transcripts(sent) });
  }
}

/** Returns a folder's absolute path, or a store. */
function placeOf(workspace: string | Store): string | Store {
  if (isStore(workspace)) return workspace;
  if (typeof workspace !== "string" || workspace === "") {
    throw new MemwitError(
      "invalid-input",
      "give the workspace's folder, a postgres:// URL as a string, or a store",
    );
  }
  if (isPostgresUrl(workspace)) return new PostgresStore(workspace);
  // Only the scheme is quoted, since the rest may hold a password.
  const [scheme] = /^\s*(?:[a-z][\w+.:-]*:\/\/|(?:postgres|postgresql|file):)/i.exec(workspace) ?? [];
  if (scheme !== undefined) {
    throw new MemwitError(
      "invalid-input",
      `there is no store for a URL that begins with ${scheme.trim()}; give a folder's path, a postgres:// URL or a store of your own`,
    );
  }
  return resolve(workspace);
}

function callerAt(place: string | Store, options: Options): Caller {
  const seconds = options.maxSeconds ?? 30;
  if (!(seconds > 0)) throw new MemwitError("invalid-input", "`maxSeconds` must be above 0");
  const [dir, store] = typeof place === "string" ? [place] : [undefined, place];
  const checkout = dir === undefined ? undefined : Checkout.around(dir);
  const globalDir = optionalText("globalDir", options.globalDir);
  const folders = {
    own: checkout?.privateFolder ?? dir,
    shared: checkout?.privateFolder && dir,
    meaning: meaningFolder(optionalText("meaningDir", options.meaningDir)),
    global: globalDir && resolve(globalDir),
  };
  const runtime = inWorkers(store, seconds, { folders, hasClock: Boolean(options.clock) });
  return new Caller(runtime, options, () => ({ projectRoot: dir && dirname(dir), ...checkout?.options() }));
}
