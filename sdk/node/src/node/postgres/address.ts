/**
 * A `postgres://` URL, as `psql` and the Rust host read it. The driver's own parser knows one host only, takes
 * `+` for a space and ignores a misspelt option. No message quotes the URL, since it may hold a password.
 */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import type pg from "pg";

import { MemwitError } from "../../core/errors.js";
import { variable } from "../environment.js";

const SCHEME = /^postgres(?:ql)?:\/\//;
const PARTS =
  /^(?:(?<user>[^:?]*)(?::(?<password>[^?]*))?@)?(?<servers>[^/?]*)\/?(?<dbname>[^?]*)\??(?<query>.*)$/s;

/** What the URL leaves out comes from these. */
const VARIABLES = {
  host: "PGHOST",
  hostaddr: "PGHOSTADDR",
  port: "PGPORT",
  dbname: "PGDATABASE",
  user: "PGUSER",
  options: "PGOPTIONS",
  application_name: "PGAPPNAME",
  connect_timeout: "PGCONNECT_TIMEOUT",
  channel_binding: "PGCHANNELBINDING",
  target_session_attrs: "PGTARGETSESSIONATTRS",
  gssencmode: "PGGSSENCMODE",
  sslmode: "PGSSLMODE",
  sslrootcert: "PGSSLROOTCERT",
  ssl_min_protocol_version: "PGSSLMINPROTOCOLVERSION",
  require_auth: "PGREQUIREAUTH",
  sslcrl: "PGSSLCRL",
};

/** Node has no way to set these, and neither safety nor the result depends on them. */
const IGNORED = [
  "client_encoding",
  "sslcompression",
  "sslsni",
  "sslnegotiation",
  "keepalives_interval",
  "keepalives_count",
  "tcp_user_timeout",
  "load_balance_hosts",
];

/** All that a connection depends on. */
export interface Server {
  /** The first that answers and has the wanted `access` is used. `name` is what its certificate must have. */
  hosts: { host: string; port: number; name: string }[];
  access: "any" | "read-write" | "read-only";
  driver: pg.ClientConfig;
  tls: "never" | "if-offered" | "always";
  /** What is checked of the server's certificate. */
  verify: "nothing" | "signature" | "name";
  /** A PEM file of authorities, to trust instead of Node's. */
  roots: string | undefined;
  minVersion: "TLSv1.2" | "TLSv1.3";
  needsChannelBinding: boolean;
}

export interface Address {
  server: Server;
  workspace: string;
  /** For messages. It has no password. */
  label: string;
}

export function isPostgresUrl(text: string): boolean {
  return SCHEME.test(text.trim());
}

export function parseAddress(url: string): Address {
  const settings = new Settings(url);
  const workspace = settings.take("workspace") ?? "default";
  if (workspace === "" || Buffer.byteLength(workspace) > 200 || /\p{Cc}/u.test(workspace)) {
    throw invalid("`workspace` must be 1 to 200 bytes with no control character");
  }
  const access = settings.choice("target_session_attrs", ["any", "read-write", "read-only", "primary"]);
  const version = settings.choice("ssl_min_protocol_version", ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]);
  const server: Server = {
    hosts: hosts(settings),
    access: access === "primary" ? "read-write" : (access ?? "any"),
    driver: {
      user: settings.take("user"),
      password: settings.take("password"),
      database: settings.take("dbname"),
      options: settings.take("options"),
      application_name: settings.take("application_name"),
      fallback_application_name: settings.take("fallback_application_name") ?? "memwit",
      connectionTimeoutMillis: (settings.count("connect_timeout") || 10) * 1000,
      keepAlive: settings.count("keepalives") !== 0,
      keepAliveInitialDelayMillis: (settings.count("keepalives_idle") ?? 0) * 1000,
    },
    ...security(settings),
    minVersion: version === "TLSv1.3" ? version : "TLSv1.2",
    needsChannelBinding: settings.choice("channel_binding", ["disable", "prefer", "require"]) === "require",
  };
  settings.choice("gssencmode", ["disable", "prefer"]);
  settings.refuseTheRest();

  const { user, database = "" } = server.driver;
  const places = server.hosts.map(({ name, port }) => `${name}:${String(port)}`).join();
  const label = `postgres://${user ? `${user}@` : ""}${places}/${database}?workspace=${workspace}`;
  return { server, workspace, label };
}

/** The URL's settings under libpq's names. Each is taken once, so that those left over are the unknown ones. */
class Settings {
  readonly #values = new Map<string, string>();
  /** An option's name may then be a part of the password. */
  readonly #hasPasswordOption: boolean;

  constructor(url: string) {
    if (!isPostgresUrl(url)) throw invalid("it must begin with postgres://");
    const { servers = "", query = "", ...named } = PARTS.exec(url.trim().replace(SCHEME, ""))?.groups ?? {};
    if (query.includes("@")) throw invalid("in a password or an option, write ? as %3F and @ as %40");
    this.#hasPasswordOption = query.includes("password=");

    for (const [name, source] of Object.entries(VARIABLES)) {
      const value = variable(source);
      if (value) this.#values.set(name, value);
    }
    const places = servers.split(",").map((place) => /^(\[.*\]|[^:]*):?(.*)$/s.exec(place) ?? []);
    named.host = places.map(([, host = ""]) => host.replace(/^\[|\]$/g, "")).join();
    named.port = places.map(([, , port]) => port).join();
    for (const [name, value = ""] of Object.entries<string | undefined>(named)) {
      if (/[^,]/.test(value)) this.#values.set(name, decoded(value));
    }
    for (const option of query.split("&").filter(Boolean)) {
      // JDBC has the first spelling.
      const [, name, value = ""] =
        /^(.*?)=(.*)$/s.exec(option === "ssl=true" ? "sslmode=require" : option) ?? [];
      if (name === undefined) throw invalid("each option must be NAME=VALUE");
      this.#values.set(decoded(name), decoded(value));
    }
  }

  take(name: string): string | undefined {
    const value = this.#values.get(name);
    this.#values.delete(name);
    return value;
  }

  choice<const T extends string>(name: string, allowed: T[]): T | undefined {
    const value = this.take(name)?.toLowerCase();
    const found = allowed.find((each) => each.toLowerCase() === value);
    if (value !== undefined && !found) throw invalid(`\`${name}\` must be one of ${allowed.join(", ")}`);
    return found;
  }

  count(name: string): number | undefined {
    const value = this.take(name);
    if (value !== undefined && !/^\d{1,6}$/.test(value)) throw invalid(`\`${name}\` must be a whole number`);
    return value === undefined ? value : Number(value);
  }

  /** A misspelt `workspace` would otherwise lead to the default one. */
  refuseTheRest(): void {
    const unknown = [...this.#values.keys()].find((name) => !IGNORED.includes(name));
    if (unknown === undefined) return;
    if (this.#hasPasswordOption) throw invalid("an option is wrong; in a password, write & as %26");
    const source = (VARIABLES as Partial<Record<string, string>>)[unknown];
    throw invalid(`memwit has no option \`${unknown}\`; remove it${source ? `, and unset ${source}` : ""}`);
  }
}

function hosts(settings: Settings): Server["hosts"] {
  const [names = [], addresses = names, ports = []] = ["host", "hostaddr", "port"].map((name) =>
    settings.take(name)?.split(","),
  );
  if (addresses.length === 0) throw invalid("it names no host; for a socket, add ?host=/var/run/postgresql");
  if (ports.length > 1 && ports.length !== addresses.length)
    throw invalid("give one port, or one for each host");
  return addresses.map((host, place) => {
    const port = ports[ports.length > 1 ? place : 0] || "5432";
    if (!/^\d+$/.test(port) || Number(port) > 65_535) throw invalid("a port must be a number up to 65535");
    return { host, port: Number(port), name: names[place] ?? host };
  });
}

/** The modes mean what they mean to `psql`, which is not what they mean to the driver. */
function security(settings: Settings): Pick<Server, "tls" | "verify" | "roots"> {
  const mode =
    settings.choice("sslmode", ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]) ??
    "prefer";
  let roots = settings.take("sslrootcert");
  if (mode === "disable") return { tls: "never", verify: "nothing", roots: undefined };
  if (roots === "system") return { tls: "always", verify: "name", roots: undefined };
  const tls = mode === "prefer" || mode === "allow" ? "if-offered" : "always";
  if (tls === "always") roots ??= [join(homedir(), ".postgresql/root.crt")].find(existsSync);
  if (mode === "verify-full") return { tls, verify: "name", roots };
  if (mode === "verify-ca" && roots === undefined) throw invalid("sslmode=verify-ca needs sslrootcert=FILE");
  return { tls, verify: roots === undefined ? "nothing" : "signature", roots };
}

function decoded(text: string): string {
  try {
    // A `%` that begins no escape stands for itself.
    return text.replace(/(%[0-9a-f]{2})+/gi, decodeURIComponent);
  } catch {
    throw invalid("an option is not UTF-8");
  }
}

function invalid(why: string): MemwitError {
  return new MemwitError("invalid-input", `the store's URL is not valid: ${why}`);
}
