import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["dist", "generated", "**/bundle.js"]),
  js.configs.recommended,
  { languageOptions: { globals: globals.nodeBuiltin } },
  // .ci/portable lints the example with this file, from the root of the repository.
  { files: ["examples/browser/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["src/**/*.ts"],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
