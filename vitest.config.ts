import { resolve } from "node:path";
import { defineConfig } from "vitest/config";

/** The examples import the package by its name. In tests that name means the source, so they need no build. */
const entries = {
  tildefit: "src/node/main.ts",
  "tildefit/predict": "src/predict/index.ts",
  "tildefit/node": "src/node/index.ts",
  "tildefit/plot": "src/plot/node.ts",
  "tildefit/parquet": "src/node/parquet.ts",
  "tildefit/sql": "src/sql/index.ts",
};

/** `--mode browser` runs the `*.browser.ts` files instead, and so on for each suite that needs more than Node. */
export default defineConfig(({ mode }) => ({
  resolve: {
    alias: Object.entries(entries).map(([name, file]) => ({
      find: new RegExp(`^${name}$`),
      replacement: resolve(file),
    })),
  },
  test: {
    include: [`test/**/*.${mode}.ts`],
    fileParallelism: mode !== "browser",
    testTimeout: 120_000,
    hookTimeout: 600_000,
  },
}));
