/** The workspaces of one database share a pool, so a store costs nothing to make and needs no closing. */

import { readFile } from "node:fs/promises";
import type { ConnectionOptions } from "node:tls";

import type pg from "pg";

import { messageOf } from "../../core/errors.js";
import { StoreError } from "../../store/store.js";
import type { Server } from "./address.js";

type Host = Server["hosts"][number];

const pools = new Map<string, Promise<pg.Pool>>();

export async function connect(server: Server): Promise<pg.PoolClient> {
  const key = JSON.stringify(server);
  const known = pools.get(key);
  // After a failure the hosts are tried again, since another may have taken over.
  const client = await (await known)?.connect().catch(() => undefined);
  if (client) return client;
  const pool = firstFitting(server);
  pools.set(key, pool);
  pool.catch(() => pools.delete(key));
  return (await pool).connect();
}

async function firstFitting(server: Server): Promise<pg.Pool> {
  let failure: unknown;
  for (const host of server.hosts) {
    try {
      return await poolAt(server, host);
    } catch (error) {
      failure = error;
    }
  }
  throw failure;
}

async function poolAt(server: Server, host: Host): Promise<pg.Pool> {
  // A socket has no TLS, whatever the mode.
  if (server.tls === "never" || host.host.startsWith("/")) return open(server, host, false);
  // Loading it would slow the start of every program, also of one with no database.
  const { checkServerIdentity } = await import("node:tls");
  try {
    return await open(server, host, {
      minVersion: server.minVersion,
      rejectUnauthorized: server.verify !== "nothing",
      ca: server.roots === undefined ? undefined : await readFile(server.roots),
      checkServerIdentity: (_, certificate) =>
        server.verify === "name" ? checkServerIdentity(host.name, certificate) : undefined,
    });
  } catch (error) {
    if (server.tls === "always" || !messageOf(error).includes("does not support SSL")) throw error;
    return open(server, host, false);
  }
}

/** Returns a pool that has connected once. */
async function open(server: Server, { host, port }: Host, ssl: ConnectionOptions | false): Promise<pg.Pool> {
  const { default: driver } = await import("pg").catch((cause: unknown) => {
    throw new StoreError("other", "the package `pg` is needed; run `npm install pg`", { cause });
  });
  class Client extends driver.Client {
    constructor(config?: pg.ClientConfig) {
      super(config);
      if (server.needsChannelBinding) requireChannelBinding(this.connection);
      if (server.access !== "any") requireAccess(this.connection, server.access);
    }
  }
  const pool = new driver.Pool({
    ...server.driver,
    host,
    port,
    ssl,
    Client,
    enableChannelBinding: server.needsChannelBinding,
    // A call holds one connection at most, and the workers limit the calls.
    max: Infinity,
    allowExitOnIdle: true,
  });
  // The pool drops a connection that breaks while idle. One in use reports it to its next request.
  pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  (await pool.connect()).release();
  return pool;
}

/** The driver only prefers it. These listeners come before its own, so no password is sent without it. */
function requireChannelBinding(connection: pg.Connection): void {
  let isBound = false;
  const check = (isSafe: boolean) => {
    if (!isSafe) refuse(connection, "the server does not offer the channel binding that the URL requires");
  };
  connection.on("authenticationCleartextPassword", () => check(false));
  connection.on("authenticationMD5Password", () => check(false));
  connection.on("authenticationSASL", ({ mechanisms }: { mechanisms: string[] }) =>
    check(mechanisms.includes("SCRAM-SHA-256-PLUS")),
  );
  connection.on("authenticationSASLFinal", () => (isBound = true));
  connection.on("authenticationOk", () => check(isBound));
}

/** A server tells both of these settings before it is first ready. */
function requireAccess(connection: pg.Connection, wanted: Server["access"]): void {
  let access = "read-write";
  connection.on("parameterStatus", (told: { parameterName: string; parameterValue: string }) => {
    const forbidsWrites = ["in_hot_standby", "default_transaction_read_only"].includes(told.parameterName);
    if (forbidsWrites && told.parameterValue === "on") access = "read-only";
  });
  connection.once("readyForQuery", () => {
    if (access !== wanted) refuse(connection, `the server is ${access}, against target_session_attrs`);
  });
}

function refuse(connection: pg.Connection, why: string): void {
  connection.stream.destroy();
  connection.emit("error", new Error(why));
}
