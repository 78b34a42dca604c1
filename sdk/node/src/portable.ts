/** `memwit/portable`, for browsers, workerd and any other place with the web's standard APIs. */

export * from "./common.js";
export { Memwit, type Options } from "./portable/memwit.js";
