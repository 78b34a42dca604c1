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
  type Range,
  type Store,
  StoreError,
  type Written,
} from "../../store/store.js";
import { type Address, parseAddress } from "./address.js";
import { type Piece, ReadAhead } from "./ahead.js";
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

/**
 * For each range in `$2` to `$4`, the chunks of its file that have bytes from `low` up to `high`, cut to them. The
 * chunks come as rows, since the driver makes a string of each value and a string has a limit.
 */
const RANGES = `
  select place::int, ${ENTRY}, low, data
  from unnest($2::text[], $3::bigint[], $4::bigint[]) with ordinality wanted(name, skip, amount, place)
  join memwit.files f on workspace = $1 and path = name
  cross join lateral (select coalesce(skip, greatest(size - amount, 0)) as low) l
  cross join lateral (select least(low + amount, size) as high) h
  left join lateral (
    select start, substr(data, least(greatest(low - start, 0), length(data))::int + 1,
      greatest(least(high, start + length(data)) - greatest(low, start), 0)::int) as data
    from memwit.chunks
    where file = f.id and low < high and start < high and start >= (
      select start from memwit.chunks where file = f.id and start <= low order by start desc limit 1)
  ) part on true
  order by place, start`;

interface Row {
  path: string;
  size: string;
  modified: string;
  version: string;
}

/** One workspace in a database. It needs the package `pg`, and connects when it is first used. */
export class PostgresStore implements Store {
  readonly distant = true;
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
  readonly #ahead = new ReadAhead((ranges) => this.#fetch(ranges));

  constructor(address: Address) {
    super(address);
    this.#workspace = address.workspace;
  }

  prefetch(ranges: Range[]): void {
    this.#ahead.expect(ranges);
  }

  stat(path: string): Promise<Entry | undefined> {
    return this.#ahead.stat(path);
  }

  async list(folder: string, recursive: boolean): Promise<Entry[]> {
    // `0` is the character after `/`, so this is a range of the index.
    const end = folder === "" ? "" : "and path < rtrim($2, '/') || '0'";
    const direct = recursive ? "" : "and strpos(substr(path, length($2) + 1), '/') = 0";
    const sql = `select ${ENTRY} from memwit.files where workspace = $1 and path > $2 ${end} ${direct}`;
    return (await this.#select(sql, folder === "" ? "" : `${folder}/`)).map(entry);
  }

  async read(path: string, offset: number, length: number): Promise<Excerpt> {
    const excerpt = await this.#ahead.read(path, offset, length);
    if (!excerpt) throw missing(path);
    return excerpt;
  }

  override lock(name: string, waitMs: number): Promise<boolean> {
    this.#ahead.doubt();
    return super.lock(name, waitMs);
  }

  put(path: string, data: Uint8Array, onlyIf: Condition): Promise<Written> {
    return this.#write("put", path, data, onlyIf);
  }

  append(path: string, data: Uint8Array, onlyIf: Condition): Promise<Written> {
    return this.#write("append", path, data, onlyIf);
  }

  async rename(path: string, target: string, onlyIf: Condition): Promise<void> {
    this.#ahead.doubt(path);
    this.#ahead.doubt(target);
    const sql = `update memwit.files set path = $4, version = $5 where ${THE_FILE} and path <> $4 and ${HOLDS} returning id`;
    const values = [this.#workspace, path, wanted(onlyIf), target, randomUUID()];
    if (await this.#alter(isDurable(path) || isDurable(target), [sql, values])) return;
    await this.#expect(path, onlyIf);
    throw new StoreError("conflict", `${target} already exists`);
  }

  async remove(path: string, onlyIf: Condition): Promise<void> {
    this.#ahead.doubt(path);
    const sql = `delete from memwit.files where ${THE_FILE} and ${HOLDS} returning id`;
    if (await this.#alter(isDurable(path), [sql, [this.#workspace, path, wanted(onlyIf)]])) return;
    await this.#expect(path, onlyIf);
    throw changed(path);
  }

  async #fetch(ranges: Range[]): Promise<(Piece | undefined)[]> {
    const rows = await this.#select<{ place: number; low: string; data: Buffer | null }>(
      RANGES,
      ranges.map(({ path }) => path),
      ranges.map(({ offset }) => (offset === "end" ? null : offset)),
      ranges.map(({ length }) => length),
    );
    const byRange = ranges.map((): typeof rows => []);
    for (const row of rows) byRange[row.place - 1]?.push(row);
    return byRange.map((chunks) => {
      const content = Buffer.concat(chunks.flatMap(({ data }) => data ?? []));
      return chunks[0] && { entry: entry(chunks[0]), start: Number(chunks[0].low), content };
    });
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
    this.#ahead.doubt(path);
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

/** Returns the version that an existing file must have: null for any, and one that none has for `absent`. */
function wanted(onlyIf: Condition): string | null {
  if (onlyIf === "always") return null;
  // What is not a UUID matches no file, and may not even be valid as SQL text.
  return typeof onlyIf === "object" && /^[0-9a-f-]{36}$/.test(onlyIf.version) ? onlyIf.version : "";
}

function entry({ path, size, modified, version }: Row): Entry {
  return { path, size: Number(size), modified: Number(modified), version };
}
