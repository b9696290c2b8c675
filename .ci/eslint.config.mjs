import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { ignores: ["**/public/**"], languageOptions: { globals: globals.node } },
  { files: ["**/public/**/*.mjs"], languageOptions: { globals: globals.browser } },
];
