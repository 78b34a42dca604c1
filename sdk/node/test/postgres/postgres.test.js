// Run by .ci/postgres, which starts the server.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { Memwit, PostgresStore } from "memwit";
import { storeTests } from "memwit/store-tests";
import pg from "pg";

import { runInNode } from "../conformance/node.js";
import { BINARY, CASES } from "../support.js";

const { MEMWIT_TEST_POSTGRES: SERVER, MEMWIT_TEST_POSTGRES_HOME: HOME } = process.env;
assert.ok(SERVER, "run these tests through .ci/postgres");

const run = promisify(execFile);
const newUrl = (server = SERVER, options = "") => `${server}?workspace=${randomUUID()}${options}`;
const texts = async (memory) => (await memory.list()).items.map((item) => item.text).sort();

async function sql(text, values, connectionString = SERVER) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

async function newDatabase() {
  const name = `node_${randomUUID().slice(0, 8)}`;
  await sql(`create database ${name}`);
  return SERVER.replace(/[^/]*$/, name);
}

const disconnect = (name) =>
  sql("select pg_terminate_backend(pid, 5000) from pg_stat_activity where application_name = $1", [name]);

for (const each of storeTests) test(each.name, () => each.run(new PostgresStore(newUrl())));

for (const { name, script, expected } of CASES) {
  test(name, async (t) =>
    assert.deepEqual(await runInNode(t, script, new PostgresStore(newUrl())), expected),
  );
}

test("the command waits for a lock that Node holds, whatever the workspace's name", async () => {
  for (const name of ["a", "a+b%20é", "w".repeat(120), "w".repeat(200)]) {
    const url = `${SERVER}?workspace=${name}`;
    await new Memwit(url).init();
    const files = new PostgresStore(url).begin();
    assert.equal(await files.lock("write", 0), true);
    let isDone = false;
    const command = run(BINARY, ["--store", url, "remember", "From the command"]).finally(
      () => (isDone = true),
    );
    while ((await sql("select from pg_locks where locktype = 'advisory' and not granted")).length === 0) {
      assert.equal(isDone, false, "the command did not wait");
    }
    await files.unlock("write");
    files.end();
    await command;
    assert.deepEqual(await texts(new Memwit(url)), ["From the command"]);
  }
});

test("reading makes no table, first writers make them once, and a newer format is refused", async () => {
  const server = await newDatabase();
  await assert.rejects(new Memwit(server).status(), { kind: "no-workspace" });
  assert.deepEqual(await sql("select to_regnamespace('memwit') as found", [], server), [{ found: null }]);
  await Promise.all([1, 2, 3].map(() => new Memwit(newUrl(server)).init()));
  await sql("insert into memwit.format values (2)", [], server);
  await assert.rejects(
    new Memwit(newUrl(server, "&application_name=later")).init(),
    /format 2.*upgrade memwit/,
  );
});

test("a broken connection is replaced, unless a lock went with it", async () => {
  const url = newUrl(SERVER, "&application_name=broken");
  const memory = new Memwit(url);
  await memory.init();
  await disconnect("broken");
  await memory.remember("After the break");

  const [reader, writer] = [new PostgresStore(url).begin(), new PostgresStore(url).begin()];
  await reader.stat("config.toml");
  await writer.lock("write", 0);
  await disconnect("broken");
  assert.ok(await reader.stat("config.toml"));
  await assert.rejects(writer.put("late", Buffer.from("x"), "always"), /lost the connection/);
  await assert.rejects(writer.put("late", Buffer.from("x"), "always"), /lost the connection/);
  assert.equal(await reader.stat("late"), undefined);
  for (const files of [reader, writer]) files.end();
  await memory.remember("The lock is free");
  assert.deepEqual(await texts(memory), ["After the break", "The lock is free"]);
});

test("expected reads come in one round trip, and again after a change or a lock", async (t) => {
  const url = newUrl();
  const [files, other] = [new PostgresStore(url).begin(), new PostgresStore(url).begin()];
  t.after(() => [files, other].forEach((each) => each.end()));
  const put = (by, path, text) => by.put(path, Buffer.from(text), "always");
  const read = async (...range) => Buffer.from((await files.read(...range)).content).toString();
  await put(files, "a", "first");
  await put(files, "b", `${"x".repeat(32_766)}the end`);

  const queries = t.mock.method(pg.Client.prototype, "query");
  files.prefetch([
    { path: "a", offset: 0, length: 99 },
    { path: "b", offset: "end", length: 7 },
    { path: "c", offset: 0, length: 99 },
  ]);
  assert.deepEqual(
    [await files.stat("c"), await read("a", 1, 99), await read("b", 32_767, 99)],
    [undefined, "irst", "he end"],
  );
  assert.equal(queries.mock.callCount(), 1);
  assert.equal(await read("b", 32_765, 4), "xthe");

  await put(files, "c", "new");
  assert.equal(await read("c", 0, 99), "new");
  await put(other, "a", "second");
  await files.lock("write", 0);
  assert.equal(await read("a", 0, 99), "second");
});

test("sslmode means what it means to psql", async () => {
  const named = SERVER.replace("127.0.0.1", "localhost");
  const roots = (name) => `&sslrootcert=${join(HOME, `${name}.crt`)}`;
  const encrypts = async (server, options) => {
    const name = randomUUID();
    await new Memwit(newUrl(server, `${options}&application_name=${name}`)).init();
    return (
      await sql("select ssl from pg_stat_ssl join pg_stat_activity using (pid) where application_name = $1", [
        name,
      ])
    )[0].ssl;
  };
  assert.equal(await encrypts(SERVER, ""), true);
  assert.equal(await encrypts(SERVER, "&sslmode=disable"), false);
  assert.equal(await encrypts(SERVER, `&host=${HOME}`), false);
  assert.equal(await encrypts(SERVER, "&sslmode=require"), true);
  assert.equal(await encrypts(SERVER, `&sslmode=verify-ca${roots("authority")}`), true);
  assert.equal(await encrypts(named, `&sslmode=verify-full${roots("authority")}`), true);
  for (const [server, options] of [
    [SERVER, `&sslmode=verify-full${roots("authority")}`],
    [named, `&sslmode=require${roots("stranger")}`],
    [named, "&sslmode=verify-full"],
  ]) {
    await assert.rejects(encrypts(server, options), { kind: "storage", message: /cannot connect.*cert/i });
  }
});

test("the URLs that the command takes work here too", async (t) => {
  const { username, password, port } = new URL(SERVER);
  const login = `postgres://${username}:${password}@`;
  const created = async (server, options) => (await new Memwit(newUrl(server, options)).init()).created;
  for (const [server, options] of [
    [SERVER, "&sslmode=require&channel_binding=require"],
    [
      `${login}127.0.0.1:${port}`,
      "&dbname=postgres&target_session_attrs=primary&keepalives_idle=30&ssl=true",
    ],
    [`${login}/postgres`, `&host=${HOME}/missing,127.0.0.1&port=${port}`],
    [
      `${login}localhost:${port}/postgres`,
      `&hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=${HOME}/authority.crt`,
    ],
  ]) {
    assert.equal(await created(server, options), true, options);
  }
  await assert.rejects(created(SERVER, "&sslmode=disable&channel_binding=require"), /channel binding/);
  await assert.rejects(created(SERVER, "&target_session_attrs=read-only"), /server is read-write/);
  const readOnly = "&options=-c%20default_transaction_read_only=on&target_session_attrs=read-write";
  await assert.rejects(created(SERVER, readOnly), /server is read-only/);

  t.after(() => ["PGHOST", "PGPORT", "PGREQUIREAUTH"].forEach((name) => delete process.env[name]));
  Object.assign(process.env, { PGHOST: "127.0.0.1", PGPORT: port });
  assert.equal(await created(`${login}/postgres`), true);
  process.env.PGREQUIREAUTH = "md5";
  await assert.rejects(created(SERVER), /unset PGREQUIREAUTH/);
});

test("a wrong password gets the fix, and is not shown", async () => {
  const error = await new Memwit(SERVER.replace(/:\w+@/, ":hun/ter#2@x@")).status().catch((thrown) => thrown);
  assert.match(error.message, /check the user and the password/);
  assert.doesNotMatch(error.message, /hun|ter#/);
});

test("idle connections let the process end", async () => {
  const script = `import { Memwit } from "memwit"; console.log((await new Memwit(process.argv[1]).init()).created);
    setTimeout(() => process.exit(1), 5000).unref();`;
  const { stdout } = await run(process.execPath, ["--input-type=module", "-e", script, newUrl()], {
    cwd: import.meta.dirname,
  });
  assert.match(stdout, /true/);
});
