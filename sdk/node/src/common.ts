/** What both entry points export. */

export type { Lines } from "./core/arguments.js";
export type { Clock } from "./core/clock.js";
export { type ErrorKind, MemwitError } from "./core/errors.js";
export { type Model, ModelError, type ModelReply, type ModelRequest } from "./core/model.js";
export type { JobOptions } from "./core/options.js";
export type * from "./core/reports.js";
export type {
  Commit,
  CompactRequest,
  ContextRequest,
  FactOptions,
  ForgetRequest,
  ListRequest,
  Message,
  MessagesCompacted,
  RecallRequest,
  SessionRequest,
  Tool,
  Tools,
} from "./core/requests.js";
export { MemoryStore } from "./store/memory.js";
export {
  checkCondition,
  type Condition,
  type Entry,
  type Excerpt,
  type Files,
  type Range,
  type Store,
  StoreError,
  type Written,
} from "./store/store.js";
