export type { Lines } from "./arguments.js";
export { type ErrorKind, MemwitError } from "./errors.js";
export {
  type Commit,
  type ContextRequest,
  type ForgetRequest,
  type ListRequest,
  type Memory,
  Memwit,
  type RecallRequest,
  type SessionEvent,
} from "./memwit.js";
export { type Clock, type Model, ModelError, type ModelReply, type ModelRequest } from "./model.js";
export type { JobOptions, Options } from "./options.js";
export type * from "./reports.js";
