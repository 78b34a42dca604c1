// The one way to the server.

/** @import { Reports } from "../reports.js" */

export class CallError extends Error {
  /**
   * @param {string} kind is an export's kind of error, or `gone` if the server does not answer.
   * @param {string} message
   */
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/**
 * Calls an export. Arguments are named as in the WIT.
 * @template {keyof Reports} Name
 * @param {Name} name
 * @param {object} [args]
 * @returns {Promise<Reports[Name]>}
 */
export async function call(name, args = {}) {
  const response = await fetch(`api/${name}`, { method: "POST", body: JSON.stringify(args) }).catch(
    () => null,
  );
  if (!response?.ok) {
    throw new CallError("gone", "The viewer has stopped. Run `memwit view` again, and open the new address.");
  }
  const report = await response.json();
  if (report.error) throw new CallError(report.error.kind, report.error.message);
  return report;
}

/** @param {unknown} error */
export function isMissing(error) {
  return error instanceof CallError && error.kind === "not-found";
}

/**
 * Turns a not-found error into null. Any other failure is rethrown.
 * @template T
 * @param {Promise<T>} answer
 * @returns {Promise<T | null>}
 */
export function ifFound(answer) {
  return answer.catch((error) => {
    if (isMissing(error)) return null;
    throw error;
  });
}

/** How the viewer was started. */
export const about = await call("about");
