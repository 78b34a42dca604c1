/** Workspaces in the tables of the Rust host. In every statement `$1` is the workspace and `$2` the path. */

import { randomUUID } from "node:crypto";

import { text } from "../../core/arguments.js";
import { isDurable } from "../../store/path.js";
import {
  changed,
  checkCondition,
  type Condition,
  type Entry,
  type Excerpt,
  type Files,
  missing,
  type Store,
  StoreError,
  type Written,
} from "../../store/store.js";
import { type Address, parseAddress } from "./address.js";
import { sqlState, type Statement } from "./connection.js";
import { Session } from "./session.js";

/** A ranged read unpacks at most this much too many at either end. */
const CHUNK_BYTES = "32768";
/** The protocol's limit is 1 GiB for a whole message. */
const MAX_WRITE_BYTES = 512 << 20;
const UNIQUE_VIOLATION = "23505";

const ENTRY = "path, size, floor(extract(epoch from modified) * 1000)::bigint as modified, version::text";
const THE_FILE = "workspace = $1 and path = $2";
/** `$3` is {@link wanted}. */
const HOLDS = "($3::text is null or version::text = $3)";

/** Each chunk of file `f` that has bytes from `$3` up to `$4`, cut to them. */
const RANGE = `
  select start, substr(data, least(greatest($3::bigint - start, 0), length(data))::int + 1,
    greatest(least($4::bigint, start + length(data)) - greatest($3, start), 0)::int) as data
  from memwit.chunks
  where file = f.id and $3 < f.size and start < $4 and start >= (
    select start from memwit.chunks where file = f.id and start <= $3 order by start desc limit 1)`;

interface Row {
  path: string;
  size: string;
  modified: string;
  version: string;
}

/** One workspace in a database. It needs the package `pg`, and connects when it is first used. */
export class PostgresStore implements Store {
  readonly #address: Address;

  /** Takes `postgres://USER:PASSWORD@HOST:PORT/DATABASE?workspace=NAME`. */
  constructor(url: string) {
    this.#address = parseAddress(text("url", url));
  }

  begin(): Files {
    return new PostgresFiles(this.#address);
  }
}

class PostgresFiles extends Session implements Files {
  readonly #workspace: string;

  constructor(address: Address) {
    super(address);
    this.#workspace = address.workspace;
  }

  async stat(path: string): Promise<Entry | undefined> {
    const [row] = await this.#select(`select ${ENTRY} from memwit.files where ${THE_FILE}`, path);
    return row && entry(row);
  }

  async list(folder: string, recursive: boolean): Promise<Entry[]> {
    // `0` is the character after `/`, so this is a range of the index.
    const end = folder === "" ? "" : "and path < rtrim($2, '/') || '0'";
    const direct = recursive ? "" : "and strpos(substr(path, length($2) + 1), '/') = 0";
    const sql = `select ${ENTRY} from memwit.files where workspace = $1 and path > $2 ${end} ${direct}`;
    return (await this.#select(sql, folder === "" ? "" : `${folder}/`)).map(entry);
  }

  /** The chunks come as rows, since the driver makes a string of each value and a string has a limit. */
  async read(path: string, offset: number, length: number): Promise<Excerpt> {
    const sql = `select ${ENTRY}, data from memwit.files f left join lateral (${RANGE}) part on true
      where ${THE_FILE} order by start`;
    const rows = await this.#select<{ data: Buffer | null }>(
      sql,
      path,
      offset,
      BigInt(offset) + BigInt(length),
    );
    if (!rows[0]) throw missing(path);
    return {
      content: Buffer.concat(rows.flatMap((row) => (row.data ? [row.data] : []))),
      entry: entry(rows[0]),
    };
  }

  put(path: string, data: Uint8Array, onlyIf: Condition): Promise<Written> {
    return this.#write("put", path, data, onlyIf);
  }

  append(path: string, data: Uint8Array, onlyIf: Condition): Promise<Written> {
    return this.#write("append", path, data, onlyIf);
  }

  async rename(path: string, target: string, onlyIf: Condition): Promise<void> {
    const sql = `update memwit.files set path = $4, version = $5 where ${THE_FILE} and path <> $4 and ${HOLDS} returning id`;
    const values = [this.#workspace, path, wanted(onlyIf), target, randomUUID()];
    if (await this.#alter(isDurable(path) || isDurable(target), [sql, values])) return;
    await this.#expect(path, onlyIf);
    throw new StoreError("conflict", `${target} already exists`);
  }

  async remove(path: string, onlyIf: Condition): Promise<void> {
    const sql = `delete from memwit.files where ${THE_FILE} and ${HOLDS} returning id`;
    if (await this.#alter(isDurable(path), [sql, [this.#workspace, path, wanted(onlyIf)]])) return;
    await this.#expect(path, onlyIf);
    throw changed(path);
  }

  /** A database without the tables holds no file, and reading does not make them. */
  #select<More extends object>(sql: string, ...values: unknown[]): Promise<(Row & More)[]> {
    return this.repeatable(async (connection) =>
      (await connection.hasTables()) ? connection.query<Row & More>([sql, [this.#workspace, ...values]]) : [],
    );
  }

  /** Says whether a statement about an existing file changed it. */
  #alter(durable: boolean, statement: Statement): Promise<boolean> {
    return this.change(async (connection) => {
      try {
        return (
          (await connection.hasTables()) && (await connection.transaction(durable, statement)).length > 0
        );
      } catch (error) {
        if (sqlState(error) === UNIQUE_VIOLATION) return false;
        throw error;
      }
    });
  }

  /** Fails unless the file exists and meets the condition. */
  async #expect(path: string, onlyIf: Condition): Promise<void> {
    const found = await this.stat(path);
    if (!found) throw missing(path);
    checkCondition(onlyIf, path, found.version);
  }

  /**
   * The first statement locks the file's row and gives it a new version, if the condition holds. The others
   * are separate because a statement that has waited for a row does not see the chunks written meanwhile.
   */
  async #write(mode: "put" | "append", path: string, data: Uint8Array, onlyIf: Condition): Promise<Written> {
    if (data.length > MAX_WRITE_BYTES)
      throw new StoreError("no-space", `${path}: one write may hold 512 MiB at most`);
    const file = [this.#workspace, path];
    const update = `set size = ${mode === "put" ? "$4" : "f.size + $4"}, modified = clock_timestamp(), previous = f.version, version = $3`;
    const insert = `insert into memwit.files as f (workspace, path, version, size, modified)
      values ($1, $2, $3, $4, clock_timestamp()) on conflict (workspace, path)`;
    const [stamp, ...version] =
      typeof onlyIf === "object"
        ? [`update memwit.files f ${update} where ${THE_FILE} and version::text = $5`, wanted(onlyIf)]
        : [`${insert} do ${onlyIf === "always" ? `update ${update}` : "nothing"}`];
    const first: Statement = [
      `${stamp} returning ${ENTRY}, previous::text`,
      [...file, randomUUID(), data.length, ...version],
    ];
    const clear: Statement = [
      `delete from memwit.chunks where file = (select id from memwit.files where ${THE_FILE})`,
      file,
    ];
    const fill: Statement = [
      `insert into memwit.chunks select id, size - length($3::bytea) + at, substr($3::bytea, at + 1, ${CHUNK_BYTES})
      from memwit.files, generate_series(0, length($3::bytea) - 1, ${CHUNK_BYTES}) at where ${THE_FILE}`,
      [...file, data],
    ];

    const [row] = await this.change(async (connection) => {
      await connection.makeTables();
      const rest = mode === "put" ? [clear, fill] : [fill];
      return connection.transaction<Row & { previous: string | null }>(isDurable(path), first, ...rest);
    });
    if (row) return { before: row.previous ?? undefined, after: entry(row) };
    checkCondition(onlyIf, path, (await this.stat(path))?.version);
    throw changed(path);
  }
}

/** Gives the version that an existing file must have: null for any, and one that none has for `absent`. */
function wanted(onlyIf: Condition): string | null {
  if (onlyIf === "always") return null;
  // What is not a UUID matches no file, and may not even be valid as SQL text.
  return typeof onlyIf === "object" && /^[0-9a-f-]{36}$/.test(onlyIf.version) ? onlyIf.version : "";
}

function entry({ path, size, modified, version }: Row): Entry {
  return { path, size: Number(size), modified: Number(modified), version };
}
