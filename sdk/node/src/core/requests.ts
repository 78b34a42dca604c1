/** The types of `reports.ts` as the methods have them: requests in camelCase, and some JSON with its shape. */

import type * as R from "./reports.js";

type CamelCase<Name> = Name extends `${infer First}_${infer Rest}`
  ? `${First}${Capitalize<CamelCase<Rest>>}`
  : Name;

/** What may be left out may also be null, as a report's `cursor` is. */
export type Given<T> = { [K in keyof T as CamelCase<K>]: undefined extends T[K] ? T[K] | null : T[K] };

export type Commit = Omit<R.Commit, "at"> & { at: string | Date };
export type FactOptions = Given<Omit<R.NewFact, "text">>;
export type CompactRequest = Given<R.MessagesRequest>;
export type ContextRequest = Given<R.ContextRequest>;
export type RecallRequest = Given<R.RecallRequest>;
export type SessionRequest = Given<R.SessionRequest>;
export type ForgetRequest = Given<R.ForgetRequest>;
export type ListRequest = Given<R.ListRequest>;

/** A message as OpenAI, Anthropic, Gemini or the Vercel AI SDK has it, or an item of the Responses API. */
export type Message =
  { role: string; content?: unknown } | { role?: string; parts?: unknown } | { type: string };

export interface MessagesCompacted<M> extends Omit<R.MessagesCompacted, "messages"> {
  /** The list to send. A message that is unchanged is the caller's own object. */
  messages: (M | { role: "user"; content: string })[];
}

export interface Tool extends R.Tool {
  input_schema: { type: "object"; properties: Record<string, object>; required?: string[] };
}

export interface Tools extends R.Tools {
  tools: Tool[];
}
