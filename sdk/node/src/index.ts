/** `memwit`, for Node. */

export * from "./common.js";
export { Memwit, type Options } from "./node/memwit.js";
export { setWorkerLimits, type WorkerLimits } from "./node/pool.js";
export { PostgresStore } from "./node/postgres/store.js";
