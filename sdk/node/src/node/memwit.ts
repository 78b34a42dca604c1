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
    checkNames(options, ["meaningDir", "maxSeconds"]);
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
    const { dryRun = false } = known("importMemory", options, ["dryRun", ...JOB]);
    const { sources, warnings } = await importable(text("project", project));
    const report: R.Imported = await this.caller.job(
      "importMemory",
      options,
      (cursor, feed) => [dryRun, feed, cursor],
      sources,
    );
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
    const from = optionalText("from", known("installMeaning", options, ["from", "dryRun", ...JOB]).from);
    const installer = callerAt(meaningFolder(this.#options.meaningDir), this.#options);
    const run = (dryRun: boolean, sources?: Source[]): Promise<R.MeaningInstalled> =>
      installer.job("installMeaning", options, (cursor, feed) => [dryRun, feed, cursor], sources);
    const wanted = await run(true);
    if (options.dryRun || (wanted.installed && from === undefined)) return wanted;
    const pack = async (folder: string) => run(false, await modelSources(wanted, folder));
    return from === undefined ? withDownload(wanted, options, pack) : pack(from);
  }

  /** Handles one hook call of a coding agent, and reads the transcript that it names. */
  async hook(client: string, payload: string | object, options: JobOptions = {}): Promise<R.Hooked> {
    known("hook", options, JOB);
    const sent = typeof payload === "string" ? payload : json(payload);
    const sources = await transcripts(sent);
    return this.caller.job(
      "hook",
      options,
      (cursor, feed) => [text("client", client), sent, feed, cursor],
      sources,
    );
  }
}

/** Gives a folder's absolute path, or a store. */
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
  const meaningDir = meaningFolder(optionalText("meaningDir", options.meaningDir));
  const projectRoot = options.projectRoot ?? (typeof place === "string" ? dirname(place) : undefined);
  const checkout = typeof place === "string" ? Checkout.around(place) : undefined;
  const privateDir = checkout?.privateFolder;
  const runtime = inWorkers(place, { privateDir, meaningDir, hasClock: Boolean(options.clock), seconds });
  const split = privateDir && { private_folder: privateDir, shared_folder: place };
  return new Caller(runtime, { ...options, projectRoot }, () => ({ ...checkout?.options(), split }));
}
