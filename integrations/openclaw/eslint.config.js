import library from "../../sdk/node/eslint.config.js";

export default [{ ignores: ["lib"] }, ...library];
