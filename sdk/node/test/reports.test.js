import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { CASES, folder, repository, write } from "./support.js";

test("every report of the conformance cases fits its declared type", (t) => {
  const lines = [
    `import type { Reports } from ${JSON.stringify(repository("sdk/node/dist/index.js"))};`,
    // Through a function, since a report may have fields that its type does not declare.
    "declare function is<const T>(report: T): T;",
    "type Frozen<T> = unknown extends T ? T : { readonly [K in keyof T]: Frozen<T[K]> };",
  ];
  for (const { script, expected } of CASES) {
    for (const [n, { call, report }] of expected.steps.entries()) {
      if (!report || script.steps[n].ignore) continue;
      lines.push(`is(${JSON.stringify(report)}) satisfies Frozen<Reports["${call}"]>;`);
    }
  }
  const cwd = folder(t);
  write(join(cwd, "reports.mts"), lines.join("\n"));
  const tsc = repository("sdk/node/node_modules/.bin/tsc");
  const run = spawnSync(tsc, ["--strict", "--noEmit", "--module", "nodenext", "reports.mts"], {
    cwd,
    encoding: "utf8",
  });
  assert.equal(run.status, 0, run.stdout);
});
