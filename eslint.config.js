import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "fuzz", "dist", "crates/suitecut/tests/fixtures"] },
  js.configs.recommended,
  { files: ["crates/suitecut/web/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["crates/suitecut-core/src/**/*.{cjs,mjs}"], languageOptions: { globals: globals.node } },
  {
    files: ["crates/suitecut/tests/browser/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
