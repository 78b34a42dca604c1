/** Following the link from a project's `.memwit/` to its private folder. `docs/hosts.md` has the rules. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

import { dataFolder } from "../environment.js";

/** Gives undefined unless the workspace is split. */
export function privateFolder(workspace: string): string | undefined {
  if (basename(workspace) !== ".memwit") return undefined;
  try {
    return linked(realpathSync(dirname(workspace)));
  } catch {
    // A project or a repository that cannot be read has no link.
    return undefined;
  }
}

function linked(project: string): string | undefined {
  let top = project;
  for (; !existsSync(join(top, ".git")); top = dirname(top)) {
    if (top === dirname(top)) return undefined;
  }
  const git = gitFolder(top);
  if (git === undefined) return undefined;
  const inner = relative(top, project).replaceAll("\\", "/");
  const suffix = inner && `-${createHash("sha256").update(inner).digest("hex").slice(0, 12)}`;
  const sections = readFileSync(join(git, "config"), "utf8").split(/^\s*(?=\[)/m);
  const ours = sections.filter((section) => /^\[memwit\]\s*\n/.test(section)).join("");
  const links = ours.matchAll(new RegExp(`^\\s*id${suffix}\\s*=\\s*([0-9a-fA-F]{32})\\s*$`, "gm"));
  const id = [...links].at(-1)?.[1];
  if (id === undefined) return undefined;
  const usual = join(dataFolder(), "memwit/projects", id);
  return existsSync(usual) ? usual : join(git, `memwit${suffix}`);
}

/** A `.git` file could point at any repository, so only a known worktree or a submodule counts. */
function gitFolder(top: string): string | undefined {
  const entry = join(top, ".git");
  if (statSync(entry).isDirectory()) return entry;
  const own = follow(entry);
  if (!existsSync(join(own, "commondir"))) return basename(own) === ".git" ? undefined : own;
  const common = follow(join(own, "commondir"));
  return dirname(dirname(own)) === common && follow(join(own, "gitdir")) === entry ? common : undefined;
}

function follow(file: string): string {
  const path = readFileSync(file, "utf8").replace(/^gitdir:/, "");
  return realpathSync(resolve(dirname(file), path.trim()));
}
