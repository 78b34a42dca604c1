/**
 * One connection, never waited on for ever. It leaves nothing in the server's session, so that it works
 * through a transaction pooler. `docs/postgres.md` has the method.
 */

import type pg from "pg";

import schema from "../../../generated/schema.js";
import { StoreError } from "../../store/store.js";
import type { Server } from "./address.js";
import { connect } from "./pool.js";

const FORMAT = 1;
/** The advisory lock under which the tables are made: "memwit" in ASCII. */
const SCHEMA_LOCK = 0x6d65_6d77_6974n;
const ANSWER_LIMIT_MS = 15_000;
const LOCK_NOT_TAKEN = ["55P03", "40P01"];

/** Undoes server defaults that would break the promises of `files`. */
const BEGIN = `begin isolation level read committed;
  select set_config('synchronous_commit', 'on', true) where current_setting('synchronous_commit') = 'off'`;

/**
 * The keep-alives free the locks of a machine that has vanished. A job keeps its lock while a model thinks.
 * An error goes back to the savepoint, and so keeps the locks.
 */
const HOLD = `
  set local tcp_keepalives_idle = 30; set local tcp_keepalives_interval = 10; set local tcp_keepalives_count = 3;
  set local idle_in_transaction_session_timeout = 0;
  select set_config('transaction_timeout', '0', true) where current_setting('transaction_timeout', true) <> '0';
  savepoint held`;

export type Statement = readonly [sql: string, values: unknown[]];

const connections = new WeakMap<pg.PoolClient, Connection>();

export function sqlState(error: unknown): string | undefined {
  return error instanceof Error && "severity" in error ? (error as pg.DatabaseError).code : undefined;
}

/** Says whether the session, and so its locks, went with this error. */
export function endsSession(error: unknown): boolean {
  const state = sqlState(error);
  return state === undefined ? !(error instanceof StoreError) : /^(08|57P|25P03)/.test(state);
}

export class Connection {
  readonly #client: pg.PoolClient;
  readonly #locks = new Set<bigint>();
  #hasTables = false;

  /** Returns a connection that holds no lock, and says whether it has been used before. */
  static async take(server: Server): Promise<{ connection: Connection; isReused: boolean }> {
    const client = await connect(server);
    const earlier = connections.get(client);
    const connection = earlier ?? new Connection(client);
    connections.set(client, connection);
    return { connection, isReused: earlier !== undefined };
  }

  private constructor(client: pg.PoolClient) {
    this.#client = client;
  }

  giveBack(): void {
    this.#client.release();
  }

  close(): void {
    this.#client.release(true);
  }

  async execute(text: string, waitMs = 0): Promise<void> {
    await this.#send({ text }, waitMs);
  }

  async query<Row extends object>([text, values]: Statement): Promise<Row[]> {
    return (await this.#send<Row>({ text, values })).rows;
  }

  /** After an error it holds the locks that it had, and nothing else is left of the transaction. */
  async #send<Row extends object>(request: pg.QueryConfig, waitMs = 0): Promise<pg.QueryResult<Row>> {
    const limited = (query: pg.QueryConfig): pg.QueryConfig =>
      Object.assign(query, { query_timeout: waitMs + ANSWER_LIMIT_MS });
    try {
      return await this.#client.query<Row>(limited(request));
    } catch (error) {
      const text = this.#locks.size > 0 ? "rollback to savepoint held" : "rollback";
      if (!endsSession(error)) {
        await this.#client.query(limited({ text })).catch((cause: unknown) => {
          throw new Error("the transaction that held the locks has ended", { cause });
        });
      }
      throw error;
    }
  }

  /** Commits, and carries the locks into a new transaction by lending them to the session meanwhile. */
  async #commit(): Promise<void> {
    const each = (call: string) =>
      `select ${[...this.#locks].map((key) => `${call}(${String(key)})`).join()}`;
    const takeBack = `${each("pg_advisory_xact_lock")}; ${each("pg_advisory_unlock")}`;
    const carry = `${each("pg_advisory_lock")}; commit; ${BEGIN}; ${takeBack}; ${HOLD}`;
    await this.execute(this.#locks.size > 0 ? carry : "commit");
  }

  /** Returns the start of a script that needs a transaction. */
  #begin(): string {
    return this.#locks.size > 0 ? "" : `${BEGIN};`;
  }

  /** Returns the first statement's rows. The others run only if it has any. */
  async transaction<Row extends object>(
    durable: boolean,
    first: Statement,
    ...rest: Statement[]
  ): Promise<Row[]> {
    const begin = this.#begin() + (durable ? "" : "set local synchronous_commit = off");
    if (begin !== "") await this.execute(begin);
    const rows = await this.query<Row>(first);
    for (const statement of rows.length > 0 ? rest : []) await this.query(statement);
    await this.#commit();
    return rows;
  }

  /** Waits in the server's queue, so that writers take their turns in order. */
  async lock(key: bigint, waitMs: number): Promise<boolean> {
    // A limit of 0 would mean none.
    const limit = Math.min(Math.max(waitMs, 1), 2 ** 30);
    const limits = `set local statement_timeout = 0; set local lock_timeout = ${String(limit)}`;
    const usual = "set local statement_timeout to default; set local lock_timeout to default";
    const take = `select pg_advisory_xact_lock(${String(key)})`;
    try {
      await this.execute(`${this.#begin()} ${limits}; ${take}; ${usual}; ${HOLD}`, limit);
      this.#locks.add(key);
      return true;
    } catch (error) {
      if (LOCK_NOT_TAKEN.includes(sqlState(error) ?? "")) return false;
      throw error;
    }
  }

  async unlock(key: bigint): Promise<void> {
    if (this.#locks.delete(key)) await this.#commit();
  }

  /** Says whether the tables are there. It is an error if they have another format. */
  async hasTables(): Promise<boolean> {
    if (this.#hasTables) return true;
    const found = await this.query(["select where to_regclass('memwit.format') is not null", []]);
    if (found.length === 0) return false;
    const [row] = await this.query<{ max: number | null }>(["select max(version) from memwit.format", []]);
    const format = row?.max ?? 0;
    if (format > FORMAT) {
      throw new StoreError(
        "other",
        `its tables have format ${String(format)}, and this memwit knows ${String(FORMAT)}; upgrade memwit`,
      );
    }
    if (format !== FORMAT) throw new StoreError("other", "memwit.format holds no known version; restore it");
    this.#hasTables = true;
    return true;
  }

  async makeTables(): Promise<void> {
    if (await this.hasTables()) return;
    if (!(await this.lock(SCHEMA_LOCK, ANSWER_LIMIT_MS))) {
      throw new StoreError("other", "another process is still making the tables; try again");
    }
    try {
      // Only a new transaction sees the tables that were made during the wait.
      await this.#commit();
      if (!(await this.hasTables())) await this.execute(schema);
    } finally {
      await this.unlock(SCHEMA_LOCK);
    }
  }
}
