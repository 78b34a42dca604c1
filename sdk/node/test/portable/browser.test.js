// The packed package in Chromium. Run by .ci/portable.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import * as esbuild from "esbuild";
import * as vite from "vite";

import { CASES, repository, write } from "../support.js";
import { launch, project, serve } from "./support.js";

test("in Chromium", async (t) => {
  const root = project(t);
  const browser = await launch(t);
  write(join(root, "index.html"), '<!doctype html><script type="module" src="./main.js"></script>');
  write(
    join(root, "main.js"),
    'import { runPortable } from "./portable.js"; globalThis.runPortable = runPortable;',
  );

  const conforms = async (t, address, cases) => {
    const page = await browser.newPage();
    await page.goto(address);
    await page.waitForFunction(() => globalThis.runPortable);
    for (const { name, script, expected } of cases) {
      const run = async (text) => JSON.stringify(await globalThis.runPortable(JSON.parse(text)));
      await t.test(name, async () =>
        assert.deepEqual(JSON.parse(await page.evaluate(run, JSON.stringify(script))), expected),
      );
    }
    await page.close();
  };
  const withModel = CASES.filter(({ name }) => name === "silent-turn.json");
  assert.equal(withModel.length, 1);

  await t.test("bundled by esbuild, it passes the conformance cases", async (t) => {
    const outdir = join(root, "by-esbuild");
    const built = await esbuild.build({
      entryPoints: [join(root, "main.js")],
      bundle: true,
      format: "esm",
      minify: true,
      outdir,
    });
    assert.deepEqual(built.warnings, []);
    fs.copyFileSync(join(root, "index.html"), join(outdir, "index.html"));
    await conforms(t, await serve(t, outdir), CASES);
  });

  await t.test("built by Vite, it runs with a model", async (t) => {
    await vite.build({ root, logLevel: "error" });
    await conforms(t, await serve(t, join(root, "dist")), withModel);
  });

  await t.test("under Vite's development server, it runs with a model", async (t) => {
    const server = await vite.createServer({
      root,
      logLevel: "error",
      server: { host: "127.0.0.1", port: 0 },
    });
    t.after(() => server.close());
    await server.listen();
    await conforms(t, server.resolvedUrls.local[0], withModel);
  });

  await t.test("the example shows a dropped transcript's briefing, and makes no request", async () => {
    const example = join(root, "example");
    for (const name of ["index.html", "main.js", "style.css"]) {
      write(join(example, name), fs.readFileSync(repository(`examples/browser/${name}`)));
    }
    await esbuild.build({
      entryPoints: [join(example, "main.js")],
      bundle: true,
      outfile: join(example, "bundle.js"),
    });
    const page = await browser.newPage();
    await page.goto(pathToFileURL(join(example, "index.html")).href);
    const noticed = [];
    for (const event of ["request", "console", "pageerror"]) page.on(event, (what) => noticed.push(what));
    const drop = async (text) => {
      const dataTransfer = await page.evaluateHandle((content) => {
        const transfer = new globalThis.DataTransfer();
        transfer.items.add(new File([content], "chat.jsonl"));
        return transfer;
      }, text);
      await page.dispatchEvent("#drop", "drop", { dataTransfer });
    };

    await drop(JSON.stringify({ kind: "decision", text: "Orders ship from <b>Lyon</b>" }));
    await page.locator("#briefing", { hasText: "Orders ship from <b>Lyon</b>" }).waitFor();
    await page.fill("#query", "where do orders ship from?");
    await page.click("button");
    await page.locator("#hits li", { hasText: "<b>Lyon</b>" }).first().waitFor();

    await drop("This is no transcript.");
    await page.locator("#status", { hasText: /JSON|transcript/ }).waitFor();
    assert.equal(await page.isHidden("#result"), true);

    await page.setInputFiles("#file", repository("examples/session.jsonl"));
    await page.locator("#status", { hasText: /\d+ events from session.jsonl/ }).waitFor();
    assert.doesNotMatch(await page.textContent("#briefing"), /<b>Lyon|nothing to tell/);
    assert.deepEqual(noticed, []);
  });
});
