// The package and the command on one folder in a git repository.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { Memwit } from "memwit";

import { BINARY, folder } from "./support.js";

/** Returns a clone of a repository in which a teammate has committed a fact. */
function cloned(t) {
  const home = folder(t);
  const { XDG_DATA_HOME = "" } = process.env;
  process.env.XDG_DATA_HOME = join(home, "data");
  t.after(() => Object.assign(process.env, { XDG_DATA_HOME }));
  const git = (cwd, ...args) =>
    execFileSync("git", ["-c", "user.name=Ada", "-c", "user.email=ada@example.com", ...args], { cwd });
  const env = { ...process.env, HOME: home };
  const command = (cwd, ...args) => JSON.parse(execFileSync(BINARY, ["--json", ...args], { cwd, env }));

  const [theirs, ours] = [join(home, "theirs"), join(home, "ours")];
  git(home, "init", "--quiet", "--initial-branch=main", theirs);
  command(theirs, "init");
  command(theirs, "remember", "Deploy with the script in tools");
  git(theirs, "add", ".");
  git(theirs, "commit", "--quiet", "--message=Add memory");
  git(home, "clone", "--quiet", theirs, ours);
  return {
    open: () => new Memwit(join(ours, ".memwit")),
    git: (...args) => git(ours, ...args),
    command: (...args) => command(ours, ...args),
  };
}

const speakers = ({ items }) => Object.fromEntries(items.map(({ text, speaker }) => [text, speaker]));

test("a teammate's fact is the repository's word, before and after the command splits the clone", async (t) => {
  const { open, command } = cloned(t);
  await open().remember("Orders ship from Lyon");
  const expected = { "Deploy with the script in tools": "repository", "Orders ship from Lyon": "user" };
  assert.deepEqual(speakers(await open().context()), expected);
  assert.deepEqual(speakers(command("context")), expected);

  command("install", "claude-code");
  assert.ok((await open().status()).private_folder);
  assert.deepEqual(speakers(await open().context()), expected);
  assert.equal((await open().context()).content, command("context").content);
});

test("each call knows the branch that is checked out, unless the caller names one", async (t) => {
  const { open, git } = cloned(t);
  const memory = open();
  const branchOf = async (memory, session) => {
    await memory.record(session, { kind: "user", text: "Add a form for refunds" });
    return (await memory.show(session)).card.branch;
  };
  assert.equal(await branchOf(memory, "monday"), "main");
  git("switch", "--quiet", "--create", "refunds");
  assert.equal(await branchOf(memory, "tuesday"), "refunds");
  assert.equal(await branchOf(memory.withOptions({ branch: "other" }), "friday"), "other");
});
