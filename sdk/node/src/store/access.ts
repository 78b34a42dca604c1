/** What a call may do with the files. The host holds the component to it, whichever store has them. */

import type { FileQuestion } from "../core/questions.js";

export interface Access {
  readOnly: boolean;
}

/** Gives the reason if the question is not allowed. */
export function objection({ readOnly }: Access, { ask }: FileQuestion): string | undefined {
  // A lock leaves a file behind, and would let a reader hold up the writers.
  const isChange = !["stat", "list", "read", "unlock"].includes(ask);
  return readOnly && isChange ? "the workspace was opened read-only" : undefined;
}
