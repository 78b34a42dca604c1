// The packed package in workerd, with none of its compatibility with Node. Run by .ci/portable.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import * as esbuild from "esbuild";
import workerd from "workerd";

import { CASES, write } from "../support.js";
import { project } from "./support.js";

const WORKER = `
  import { DurableObject } from "cloudflare:workers";
  import { Memwit } from "memwit/portable";
  import { storeTests } from "memwit/store-tests";
  import { runPortable } from "./portable.js";
  import { SqlStore } from "./node_modules/memwit/examples/durable-object.js";

  export class Workspace extends DurableObject {
    async contract(n) {
      await storeTests[n]?.run(new SqlStore(this.ctx.storage));
      return storeTests[n]?.name ?? null;
    }
    call(method, args) {
      return new Memwit(new SqlStore(this.ctx.storage))[method](...args);
    }
  }

  export default {
    async fetch(request, { WORKSPACES }) {
      const { script, contract, call } = await request.json();
      if (script) return Response.json(await runPortable(script));
      const workspace = WORKSPACES.get(WORKSPACES.idFromName(String(contract)));
      return Response.json(await (call ? workspace.call(...call) : workspace.contract(contract)));
    },
  };`;

/** Bundles the worker as wrangler would, and gives workerd's configuration for it. */
async function bundle(root) {
  write(join(root, "worker.js"), WORKER);
  fs.mkdirSync(join(root, "disk"));
  await esbuild.build({
    entryPoints: [join(root, "worker.js")],
    outdir: join(root, "out"),
    bundle: true,
    format: "esm",
    conditions: ["workerd"],
    external: ["cloudflare:workers"],
    loader: { ".wasm": "copy" },
  });
  const cores = fs.readdirSync(join(root, "out")).filter((name) => name.endsWith(".wasm"));
  write(
    join(root, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "disk", disk = (path = "disk", writable = true)),
        (name = "main", worker = (
          compatibilityDate = "2025-01-01",
          modules = [
            (name = "worker.js", esModule = embed "out/worker.js"),
            ${cores.map((name) => `(name = "${name}", wasm = embed "out/${name}")`).join()}],
          durableObjectNamespaces = [(className = "Workspace", uniqueKey = "test", enableSql = true)],
          durableObjectStorage = (localDisk = "disk"),
          bindings = [(name = "WORKSPACES", durableObjectNamespace = "Workspace")]))],
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")]);`,
  );
}

async function start(t, cwd) {
  const args = ["serve", "config.capnp", "--control-fd=3"];
  const server = spawn(workerd.default, args, { cwd, stdio: ["ignore", "inherit", "inherit", "pipe"] });
  const ended = once(server, "exit");
  const stop = () => (server.kill("SIGKILL"), ended);
  t.after(stop);
  for await (const line of createInterface(server.stdio[3])) {
    const ask = async (body) => {
      const answer = await fetch(`http://127.0.0.1:${JSON.parse(line).port}/`, {
        method: "POST",
        body: JSON.stringify(body),
      });
      assert.equal(answer.status, 200, "workerd has printed the cause");
      return answer.json();
    };
    return { ask, stop };
  }
  assert.fail("workerd did not start");
}

test("in workerd", async (t) => {
  const root = project(t);
  await bundle(root);
  const { ask, stop } = await start(t, root);

  for (const { name, script, expected } of CASES) {
    await t.test(name, async () => assert.deepEqual(await ask({ script }), expected));
  }

  await t.test("the example's store keeps the contract", async () => {
    let contract = 0;
    while (await ask({ contract })) contract += 1;
    assert.ok(contract > 0);
  });

  await t.test("a Durable Object remembers across a restart", async (t) => {
    await ask({ call: ["init", []] });
    await ask({ call: ["remember", ["Orders ship from Lyon"]] });
    await stop();
    const { hits } = await (await start(t, root)).ask({ call: ["recall", ["orders"]] });
    assert.equal(hits[0].text, "Orders ship from Lyon");
  });
});
