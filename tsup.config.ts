import { rmSync } from "node:fs";
import { defineConfig, type Options } from "tsup";
import { licenceNotices } from "./scripts/licence-notices.js";

/** What package.json exports. A `-node` entry is the twin that the "node" condition selects. */
const libraries = {
  index: "src/index.ts",
  "index-node": "src/node/main.ts",
  node: "src/node/index.ts",
  plot: "src/plot/index.ts",
  "plot-node": "src/plot/node.ts",
  parquet: "src/stream/parquet.ts",
  "parquet-node": "src/node/parquet.ts",
  sql: "src/sql/index.ts",
};
const programs = { cli: "src/cli/main.ts", worker: "src/node/worker.ts" };

// tsup leaves dependencies and peers as imports, and bundles the devDependencies that the source uses.
const shared: Options = {
  target: "es2022",
  // Chunks are shared with the entries that run in a page, so bundled packages come in their browser form.
  platform: "browser",
  external: [/^node:/, "#csv-parse"],
  removeNodeProtocol: false,
  // One copy of each class, so that `instanceof TildefitError` holds across entries.
  splitting: true,
  // Most of the time of `import` goes to reading text. Names stay, so that stack traces can be read.
  minifyWhitespace: true,
  esbuildOptions(options) {
    options.lineLimit = 200;
    options.legalComments = "none"; // They are in the file of notices.
    // The package exports one bundle, from which nothing unused can be left out.
    options.alias = { "ml-matrix": "./node_modules/ml-matrix/src/index.js" };
  },
};

/** With `--out-dir`, only the ES modules are built, which takes a second. */
export default defineConfig(({ outDir }) => {
  const modules: Options = { ...shared, entry: { ...libraries, ...programs }, format: "esm" };
  if (outDir) return modules;
  rmSync("dist", { recursive: true, force: true });
  return [
    { ...modules, esbuildPlugins: [licenceNotices("dist/THIRD-PARTY-NOTICES.txt")] },
    // `treeshake` has Rollup turn the chunks into CommonJS. tsup's other converter breaks `a ?? (yield* b)`.
    { ...shared, entry: libraries, format: "cjs", shims: true, treeshake: true },
    { entry: libraries, format: ["esm", "cjs"], dts: { only: true } },
  ];
});
