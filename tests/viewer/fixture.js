// What every test has: a project, a page on its viewer, and a watch on what the browser complains of.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { launch, Project } from "./support.js";

const PATIENCE = 20_000;

const browser = await launch();
let example;
after(() => Promise.all([browser.close(), example?.remove()]));

/**
 * Defines a test on a copy of the example project, or with `isEmpty` on a new one. `open` starts the
 * viewer. The test fails on a script error, a breach of the content policy or a request to elsewhere.
 */
export function viewerTest(name, body, { isEmpty = false, skip = false, ...look } = {}) {
  test(name, { skip }, async (t) => {
    const project = new Project(isEmpty ? undefined : (example ??= Project.example()));
    const context = await browser.newContext({ timezoneId: "UTC", reducedMotion: "reduce", ...look });
    t.after(() => context.close().then(() => project.remove()));
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE);
    let url;
    const complaints = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith(url) || complaints.push(request.url()));
    page.on("console", (message) => {
      const isStopped = message.text().includes("ERR_CONNECTION");
      if (message.type() === "error" && !isStopped) complaints.push(message.text());
    });

    const open = async (address, flags) => {
      url ??= await project.view(flags);
      await page.goto("about:blank");
      await page.goto(`${url}#/${address}`);
      await page.locator(".page").waitFor();
    };
    const row = (words) => page.locator("main .row", { hasText: words });
    const button = (name, within = page) => within.getByRole("button", { name, exact: true });
    const link = (name, within = page) => within.getByRole("link", { name });
    const sees = (words, within = page.locator("main")) => within.getByText(words).first().waitFor();
    const toast = (words) => sees(words, page.getByRole("status"));
    const texts = () => page.locator("main .row .text").allTextContents();
    const dialog = page.getByRole("dialog");
    await body({ project, page, dialog, open, row, button, link, sees, toast, texts });
    assert.deepEqual(complaints, []);
  });
}

/** Waits until `read` gives the expected value. */
export async function settles(read, expected) {
  for (const end = Date.now() + PATIENCE; ; await sleep(50)) {
    const value = await read();
    try {
      return assert.deepEqual(value, expected);
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}
