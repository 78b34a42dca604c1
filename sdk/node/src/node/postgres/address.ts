/** A `postgres://` URL, as the Rust host reads it. No message quotes it, since it may hold a password. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { MemwitError } from "../../core/errors.js";

const SCHEME = /^postgres(?:ql)?:\/\//;
const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
const FOR_DRIVER = ["host", "port", "user", "password", "application_name", "options"];
const OWN = ["workspace", "sslmode", "sslrootcert", "connect_timeout"];

/** All that a connection depends on. */
export interface Server {
  /** It has only the options that the driver reads as `psql` does. */
  url: string;
  tls: "never" | "if-offered" | "always";
  /** What is checked of the server's certificate. */
  verify: "nothing" | "signature" | "name";
  /** A PEM file of authorities, to trust instead of Node's. */
  roots: string | undefined;
  timeoutMs: number;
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
  if (!isPostgresUrl(url)) throw invalid("it must begin with postgres://");
  const [, place = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(url.trim().replace(SCHEME, "")) ?? [];
  if (query.includes("@")) throw invalid("in a password or an option, write ? as %3F and @ as %40");
  const options = parseOptions(query);
  const login = place.slice(0, place.lastIndexOf("@") + 1);
  const where = place.slice(login.length);
  if (/^(\/|$)/.test(where) && !options.has("host")) {
    throw invalid("it names no host; for a socket, add ?host=/var/run/postgresql");
  }
  if (!URL.canParse(`postgres://${where}`)) throw invalid("it must name one host, and a port in digits");

  const workspace = options.get("workspace") ?? "default";
  if (workspace === "" || Buffer.byteLength(workspace) > 200 || /\p{Cc}/u.test(workspace)) {
    throw invalid("`workspace` must be 1 to 200 bytes with no control character");
  }
  const timeoutMs = Number(options.get("connect_timeout") ?? 10) * 1000;
  if (!Number.isInteger(timeoutMs)) throw invalid("`connect_timeout` must be a number of seconds");
  if (process.env.PGCHANNELBINDING === "require") {
    throw invalid(
      "PGCHANNELBINDING=require cannot be honoured in Node; unset it, and use sslmode=verify-full",
    );
  }
  const forDriver = new URLSearchParams([...options].filter(([name]) => FOR_DRIVER.includes(name)));
  const isSocket = /^(\/|%2f)/i.test(options.get("host") ?? where);
  return {
    server: {
      // The driver would end the password at either of these.
      url: `postgres://${login.replace(/[/#]/g, encodeURIComponent)}${where}?${forDriver.toString()}`,
      ...security(isSocket ? "disable" : setting(options, "sslmode"), setting(options, "sslrootcert")),
      timeoutMs,
    },
    workspace,
    label: `postgres://${login.replace(/:.*@/s, "@")}${where}?workspace=${workspace}`,
  };
}

function parseOptions(query: string): Map<string, string> {
  const options = new Map<string, string>();
  for (const option of query.split("&").filter(Boolean)) {
    const [, name = "", value = ""] = /^(.*?)=(.*)$/s.exec(option) ?? [];
    // A misspelt `workspace` would otherwise lead to the default one.
    if (![...OWN, ...FOR_DRIVER].includes(name)) {
      throw invalid(
        `each option must be NAME=VALUE, with a name among ${[...OWN, ...FOR_DRIVER].join(", ")}`,
      );
    }
    try {
      options.set(name, decodeURIComponent(value));
    } catch {
      throw invalid(`\`${name}\` is not UTF-8; write % as %25`);
    }
  }
  return options;
}

/** What the URL leaves out comes from the variable that `psql` reads. */
function setting(options: Map<string, string>, name: string): string | undefined {
  return options.get(name) ?? (process.env[`PG${name.toUpperCase()}`] || undefined);
}

/** The modes mean what they mean to `psql`, which is not what they mean to the driver. */
function security(mode = "prefer", roots: string | undefined): Pick<Server, "tls" | "verify" | "roots"> {
  if (!MODES.includes(mode))
    throw invalid("`sslmode` must be disable, prefer, require, verify-ca or verify-full");
  if (mode === "disable") return { tls: "never", verify: "nothing", roots: undefined };
  if (roots === "system") return { tls: "always", verify: "name", roots: undefined };
  if (mode !== "prefer" && mode !== "allow") roots ??= usualRoots();
  if (mode === "verify-full") return { tls: "always", verify: "name", roots };
  if (mode === "verify-ca" && roots === undefined) throw invalid("sslmode=verify-ca needs sslrootcert=FILE");
  const tls = mode === "prefer" || mode === "allow" ? "if-offered" : "always";
  return { tls, verify: roots === undefined ? "nothing" : "signature", roots };
}

/** Gives the file of authorities that `psql` reads when none is named, if the user has one. */
function usualRoots(): string | undefined {
  const { APPDATA = "" } = process.env;
  const folder = process.platform === "win32" ? join(APPDATA, "postgresql") : join(homedir(), ".postgresql");
  return [join(folder, "root.crt")].find(existsSync);
}

function invalid(why: string): MemwitError {
  return new MemwitError("invalid-input", `the store's URL is not valid: ${why}`);
}
