// A store of one's own: a workspace in the SQLite of a Durable Object. Make one store for each object, as
// `new Memwit(new SqlStore(ctx.storage))` in its constructor.
import { checkCondition, MemoryStore, StoreError } from "memwit/portable";

/** A row may hold 2 MB at most, so a file is kept in pieces. */
const PIECE = 1 << 16;

export class SqlStore {
  #storage;
  /** One object runs in one place at a time, so locks in memory are enough. */
  #locks = new MemoryStore();

  constructor(storage) {
    this.#storage = storage;
    this.#sql("create table if not exists files (path text primary key, size, modified, version)");
    this.#sql("create table if not exists pieces (path text, start, data, primary key (path, start))");
  }

  begin() {
    return this;
  }

  stat(path) {
    return this.#sql("select * from files where path = ?", path)[0];
  }

  list(folder, recursive) {
    // `0` is the character after `/`.
    const below = folder
      ? this.#sql("select * from files where path > ? and path < ?", `${folder}/`, `${folder}0`)
      : this.#sql("select * from files");
    return below.filter(({ path }) => recursive || !path.includes("/", folder.length + 1));
  }

  read(path, offset, length) {
    const entry = this.#existing(path);
    const content = new Uint8Array(Math.max(0, Math.min(length, entry.size - offset)));
    const end = offset + content.length;
    const query = "select start, data from pieces where path = ? and start > ? and start < ?";
    for (const { start, data } of this.#sql(query, path, offset - PIECE, end)) {
      const wanted = new Uint8Array(data).subarray(Math.max(0, offset - start), end - start);
      content.set(wanted, Math.max(0, start - offset));
    }
    return { content, entry };
  }

  put(path, data, onlyIf) {
    return this.#write(path, data, onlyIf, 0);
  }

  append(path, data, onlyIf) {
    return this.#write(path, data, onlyIf, this.stat(path)?.size ?? 0);
  }

  rename(path, target, onlyIf) {
    checkCondition(onlyIf, path, this.#existing(path).version);
    checkCondition("absent", target, this.stat(target)?.version);
    this.#storage.transactionSync(() => {
      this.#sql("update files set path = ?, version = ? where path = ?", target, crypto.randomUUID(), path);
      this.#sql("update pieces set path = ? where path = ?", target, path);
    });
  }

  remove(path, onlyIf) {
    checkCondition(onlyIf, path, this.#existing(path).version);
    this.#storage.transactionSync(() => {
      this.#sql("delete from files where path = ?", path);
      this.#sql("delete from pieces where path = ?", path);
    });
  }

  lock(name, waitMs) {
    return this.#locks.lock(name, waitMs);
  }

  unlock(name) {
    this.#locks.unlock(name);
  }

  /** Replaces all that the file has from the offset `from` on. */
  #write(path, data, onlyIf, from) {
    const before = this.stat(path)?.version;
    checkCondition(onlyIf, path, before);
    this.#storage.transactionSync(() => {
      this.#sql("delete from pieces where path = ? and start >= ?", path, from);
      for (let at = 0; at < data.length; at += PIECE) {
        this.#sql("insert into pieces values (?, ?, ?)", path, from + at, data.slice(at, at + PIECE).buffer);
      }
      this.#sql(
        "replace into files values (?, ?, ?, ?)",
        path,
        from + data.length,
        Date.now(),
        crypto.randomUUID(),
      );
    });
    return { before, after: this.stat(path) };
  }

  #existing(path) {
    const entry = this.stat(path);
    if (!entry) throw new StoreError("not-found", `${path} does not exist`);
    return entry;
  }

  #sql(query, ...values) {
    return this.#storage.sql.exec(query, ...values).toArray();
  }
}
