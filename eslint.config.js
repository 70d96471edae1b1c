import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "fuzz", "dist"] },
  js.configs.recommended,
  { files: ["crates/suitecut/web/*.js"], languageOptions: { globals: globals.browser } },
  {
    files: ["crates/suitecut/tests/browser/*.js"],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
  },
];
