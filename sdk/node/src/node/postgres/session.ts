/** One call's hold on a connection: its locks, and what may be tried again when it breaks. */

import { messageOf } from "../../core/errors.js";
import { StoreError } from "../../store/store.js";
import type { Address } from "./address.js";
import { Connection, endsSession, sqlState } from "./connection.js";

type Request<T> = (connection: Connection) => Promise<T>;

const FIXES: Partial<Record<string, [StoreError["kind"], string]>> = {
  "28P01": ["denied", "; check the user and the password"],
  "28000": ["denied", "; check the user and the password"],
  "42501": ["denied", "; grant the role access to the schema `memwit`"],
  "25006": ["denied", "; connect to a server that takes writes"],
  "53100": ["no-space", "; free some space on the server"],
  "3D000": ["other", "; make it with `createdb`"],
};

/** The locks and the writes share one session, so a call that has lost a lock cannot write. */
export class Session {
  readonly #address: Address;
  readonly #locks = new Map<string, bigint>();
  #connection: Connection | undefined;
  /** Set once a lock is lost. Every later request of the call then fails. */
  #lost: StoreError | undefined;

  constructor(address: Address) {
    this.#address = address;
  }

  /**
   * Runs a request that is safe to repeat. A connection that has waited may have been closed meanwhile,
   * so the next one is tried, unless a lock went with it.
   */
  async repeatable<T>(request: Request<T>): Promise<T> {
    for (;;) {
      if (this.#lost) throw this.#lost;
      const hasWaited = this.#connection !== undefined || (await this.#connect());
      try {
        return await this.#once(request);
      } catch (error) {
        const isSilent = messageOf(error).includes("timeout");
        if (!hasWaited || this.#connection || isSilent) throw error;
      }
    }
  }

  /** Runs a change. It is never repeated, since it may have taken effect. */
  async change<T>(request: Request<T>): Promise<T> {
    if (!this.#connection) await this.repeatable((connection) => connection.execute(""));
    return this.#once(request, " (the last change may have been saved)");
  }

  async lock(name: string, waitMs: number): Promise<boolean> {
    const key = await lockKey(name, this.#address.workspace);
    const taken = await this.repeatable((connection) => connection.lock(key, waitMs));
    if (taken) this.#locks.set(name, key);
    return taken;
  }

  async unlock(name: string): Promise<void> {
    const key = this.#locks.get(name);
    if (key === undefined || this.#lost) return;
    await this.#once((connection) => connection.unlock(key));
    this.#locks.delete(name);
  }

  end(): void {
    // Ending the session is the other way to let go of a lock.
    if (this.#locks.size > 0) this.#connection?.close();
    else this.#connection?.giveBack();
    this.#connection = undefined;
  }

  /** Says whether the connection has been used before. */
  async #connect(): Promise<boolean> {
    const { connection, isReused } = await Connection.take(this.#address.server).catch((error: unknown) => {
      throw this.#failure("cannot connect to", error);
    });
    this.#connection = connection;
    return isReused;
  }

  async #once<T>(request: Request<T>, ifBroken = ""): Promise<T> {
    const connection = this.#connection as Connection;
    try {
      return await request(connection);
    } catch (error) {
      if (!endsSession(error)) throw this.#failure("cannot use", error);
      connection.close();
      this.#connection = undefined;
      const failure = this.#failure("lost the connection to", error, ifBroken);
      if (this.#locks.size > 0) this.#lost = failure;
      throw failure;
    }
  }

  #failure(what: string, cause: unknown, note = ""): StoreError {
    const otherwise = endsSession(cause) ? "; check the server and the URL, then try again" : "";
    const [kind, fix] = FIXES[sqlState(cause) ?? ""] ?? ["other", otherwise];
    // When each of a host's addresses refuses, Node gives an error with no message of its own.
    const message = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
    return new StoreError(kind, `${what} ${this.#address.label}: ${message}${fix}${note}`, { cause });
  }
}

/** Part of the stored format: every memwit that shares a database must agree on it. */
async function lockKey(name: string, workspace: string): Promise<bigint> {
  const { xxhash3 } = await import("hash-wasm");
  return BigInt.asIntN(64, BigInt(`0x${await xxhash3(`memwit/${name}/${workspace}`)}`));
}
