import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

const MARKUP = "Players' text must stay text: use textContent or append.";

export default typescript.config(
    js.configs.recommended,
    { files: ["**/*.ts"], extends: [typescript.configs.recommendedTypeChecked],
      languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: process.cwd() } } },
    {
        languageOptions: { globals: globals.browser },
        rules: {
            "eqeqeq": "error",
            "no-restricted-properties": ["error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: MARKUP }))],
        },
    },
);
