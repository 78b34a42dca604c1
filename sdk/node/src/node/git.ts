/** What git's own files say of a workspace in a repository. `docs/hosts.md` has the rules. */

import { createHash } from "node:crypto";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";

import { dataFolder } from "./environment.js";

/** During a rebase the head is detached, and the work is for the branch that is being rebased. */
const HEADS = ["rebase-merge/head-name", "rebase-apply/head-name", "HEAD"];

export class Checkout {
  /** Undefined unless the workspace is split. */
  readonly privateFolder: string | undefined;
  /** Where git keeps this checkout's head, and the folder that all worktrees have in common. */
  readonly #own: string;
  readonly #common: string;

  static around(workspace: string): Checkout | undefined {
    try {
      let project = dirname(workspace);
      if (existsSync(project)) project = realpathSync(project);
      for (let top = project; ; top = dirname(top)) {
        if (existsSync(join(top, ".git"))) return new Checkout(top, project, basename(workspace));
        if (top === dirname(top)) return undefined;
      }
    } catch {
      // A repository that cannot be read counts as none.
      return undefined;
    }
  }

  private constructor(top: string, project: string, name: string) {
    const entry = join(top, ".git");
    this.#own = statSync(entry).isDirectory() ? entry : follow(entry);
    const isWorktree = existsSync(join(this.#own, "commondir"));
    this.#common = isWorktree ? follow(join(this.#own, "commondir")) : this.#own;
    // A `.git` file could point at any repository, so only a known worktree or a submodule has its link.
    const isKnown = isWorktree
      ? dirname(dirname(this.#own)) === this.#common && follow(join(this.#own, "gitdir")) === entry
      : this.#own === entry || basename(this.#own) !== ".git";
    this.privateFolder = isKnown && name === ".memwit" ? this.#linked(relative(top, project)) : undefined;
  }

  /** The component's options that the command also takes from git. They can change between two calls. */
  options(): { branch?: string; cloneId?: string; hasRemote?: boolean } {
    const head = HEADS.map((name) => textOf(join(this.#own, name))).find(Boolean) ?? "";
    // A repository that keeps its references in tables has `.invalid` here.
    const [, branch] = /^(?:ref: )?refs\/heads\/(?!\.invalid$)(.+)$/.exec(head) ?? [];
    if (this.privateFolder !== undefined) return { branch };
    return {
      branch,
      cloneId: statSync(this.#common, { bigint: true, throwIfNoEntry: false })?.ino.toString(),
      hasRemote: existsSync(join(this.#common, "FETCH_HEAD")) || /^\s*\[remote /m.test(this.#config()),
    };
  }

  #config(): string {
    return textOf(join(this.#common, "config"));
  }

  #linked(inner: string): string | undefined {
    const suffix = inner && `-${createHash("sha256").update(inner).digest("hex").slice(0, 12)}`;
    const sections = this.#config().split(/^\s*(?=\[)/m);
    const ours = sections.filter((section) => /^\[memwit\]\s*\n/.test(section)).join("");
    const links = ours.matchAll(new RegExp(`^\\s*id${suffix}\\s*=\\s*([0-9a-fA-F]{32})\\s*$`, "gm"));
    const id = [...links].at(-1)?.[1];
    if (id === undefined) return undefined;
    const usual = join(dataFolder(), "memwit/projects", id);
    return existsSync(usual) ? usual : join(this.#common, `memwit${suffix}`);
  }
}

/** Empty for anything but a readable regular file. Opening a FIFO would block. */
function textOf(file: string): string {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file, "utf8").trim() : "";
  } catch {
    return "";
  }
}

function follow(file: string): string {
  return realpathSync(resolve(dirname(file), textOf(file).replace(/^gitdir:\s*/, "")));
}
