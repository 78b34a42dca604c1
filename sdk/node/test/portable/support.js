import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:http";
import { delimiter, extname, join } from "node:path";

import { chromium } from "playwright-core";

import { folder, repository } from "../support.js";

/** A project that has the packed package and none of its dependencies, with the conformance runner. */
export function project(t) {
  const root = folder(t);
  const installed = join(root, "node_modules/memwit");
  fs.mkdirSync(installed, { recursive: true });
  const pack = ["pack", "--silent", "--pack-destination", root];
  const archive = execFileSync("npm", pack, { cwd: repository("sdk/node"), encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", join(root, archive), "-C", installed, "--strip-components=1"]);
  for (const name of ["run.js", "portable.js"]) {
    fs.copyFileSync(repository(`sdk/node/test/conformance/${name}`), join(root, name));
  }
  fs.writeFileSync(join(root, "package.json"), '{"type": "module", "dependencies": {"memwit": "*"}}');
  return root;
}

/** Starts the browser that CHROMIUM names, or the `chromium` on the PATH. */
export async function launch(t) {
  const onPath = process.env.PATH.split(delimiter).map((each) => join(each, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => fs.existsSync(path));
  const browser = await chromium.launch({ executablePath });
  t.after(() => browser.close());
  return browser;
}

/** Serves a folder on loopback, and gives its address. */
export async function serve(t, root) {
  const types = { ".html": "text/html", ".js": "text/javascript" };
  const server = createServer((request, response) => {
    const path = join(root, request.url === "/" ? "index.html" : request.url);
    if (!fs.existsSync(path)) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": types[extname(path)] }).end(fs.readFileSync(path));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
