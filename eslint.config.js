import js from "@eslint/js";
import tseslint from "typescript-eslint";

const base = ["numeric", "linalg", "parser", "data"];
const core = [...base, "expr", "design", "families", "optim", "stream"];
const stack = ["likelihood", "fitted", "estimate", "inference", "report", "models", "language"];
const edges = ["predict", "sql", "plot", "node", "cli"];

/** The folders of src/ that each folder may import. See docs/architecture.md. */
const mayImport = {
  numeric: [],
  linalg: ["numeric"],
  parser: [],
  data: ["numeric"],
  expr: base,
  design: [...base, "expr"],
  families: [...base, "expr"],
  optim: ["numeric", "linalg"],
  stream: ["data"],
  ...Object.fromEntries(stack.map((folder, i) => [folder, [...core, ...stack.slice(0, i)]])),
  ...Object.fromEntries(["sql", "plot"].map((folder) => [folder, [...core, ...stack]])),
};

/** Other folders may read the registration, `kinds/index.ts`, and nothing else of it. */
const toKinds = { regex: "^(\\.\\./)+kinds/", message: "Nothing outside src/kinds knows of one kind of model." };

const layers = Object.entries(mayImport).map(([folder, allowed]) => {
  const barred = [...core, ...stack, ...edges].filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    { regex: `^(\\.\\./)+(${barred.join("|")})(/|$)`, message: `src/${folder} lies below that folder.` },
    ...(folder === "sql" || folder === "plot" || stack.includes(folder) ? [toKinds] : []),
    { regex: "^node:", message: "Only src/node and src/cli use Node's modules." },
  ];
  return { files: [`src/${folder}/**`], rules: { "no-restricted-imports": ["error", { patterns }] } };
});

export default tseslint.config(
  { ignores: ["**/dist/", "**/*.generated.ts"] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: {
      globals: { console: "readonly", process: "readonly", URL: "readonly", performance: "readonly" },
    },
    // A task that has nothing to wait for is a generator without a yield.
    rules: { "no-eval": "error", "no-new-func": "error", "require-yield": "off" },
  },
  {
    files: ["src/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  {
    files: ["**/*.cjs"],
    languageOptions: { sourceType: "commonjs" },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  layers,
);
