import { cpSync, readdirSync, rmSync } from "node:fs";
import { defineConfig, type Options } from "tsup";
import {
  librariesByCondition,
  nativeFunctions,
  oneMainChunk,
  forScoring,
  separateModules,
  leanChevrotain,
} from "./scripts/build-plugins.js";
import { licenceNotices } from "./scripts/licence-notices.js";

/** What package.json exports. A `-node` entry is the twin that the "node" condition selects. */
const entries = {
  index: "src/index.ts",
  "index-node": "src/node/main.ts",
  node: "src/node/index.ts",
  plot: "src/plot/index.ts",
  "plot-node": "src/plot/node.ts",
  parquet: "src/stream/parquet/index.ts",
  "parquet-node": "src/node/parquet.ts",
  sql: "src/sql/index.ts",
};
const libraries = readdirSync("src/libraries").flatMap((file) => /^(?!index)(.*)\.ts$/.exec(file)?.[1] ?? []);

const trimming = [nativeFunctions, leanChevrotain];

// tsup leaves dependencies and peers as imports, and bundles the devDependencies that the source uses.
const shared: Options = {
  target: "es2022",
  // Chunks are shared with the entries that run in a page, so bundled packages come in their browser form.
  platform: "browser",
  external: [/^node:/, "#csv-parse"],
  removeNodeProtocol: false,
  // One copy of each class, so that `instanceof TildefitError` holds across entries.
  splitting: true,
  // Most of the time of `import` goes to reading text, and one character past ASCII doubles its size in memory. The
  // names of functions and classes stay, so that stack traces can be read.
  minify: "terser",
  terserOptions: {
    module: false,
    toplevel: false,
    compress: false,
    keep_fnames: true,
    keep_classnames: true,
    format: { ascii_only: true, max_line_len: 200 },
  },
  esbuildPlugins: [librariesByCondition, ...trimming],
  esbuildOptions(options) {
    options.legalComments = "none"; // They are in the file of notices.
    // The package exports one bundle, from which nothing unused can be left out.
    options.alias = { "ml-matrix": "./node_modules/ml-matrix/src/index.js" };
  },
};

/** A file for each library, which `on-demand.cjs` loads. */
const onDemand: Options = {
  ...shared,
  entry: Object.fromEntries(libraries.map((name) => [`libraries/${name}`, `src/libraries/${name}.ts`])),
  format: "cjs",
  splitting: false,
  minify: true,
  onSuccess: async () => cpSync("src/libraries/on-demand.cjs", "dist/libraries/on-demand.cjs"),
};

/** What bundlers get: a file for each module of the source. Node would take a millisecond to load each. */
const forBundlers: Options = {
  ...shared,
  entry: ["src/**/*.ts", "!src/cli", "!src/predict", "!src/numeric/assembly", "!**/*.d.ts"],
  outDir: "dist/modules",
  format: "esm",
  splitting: false,
  minify: false,
  silent: true,
  esbuildPlugins: [separateModules, ...trimming],
  esbuildOptions(options, context) {
    shared.esbuildOptions?.(options, context);
    options.dropLabels = ["UNLESS_BUNDLED"];
  },
};

/** One file that imports nothing, for a script tag. */
const whole: Options = {
  ...shared,
  entry: { index: entries.index },
  format: "esm",
  splitting: false,
  minify: true,
  external: [],
  noExternal: [/./],
};

const scorer: Options = {
  ...whole,
  entry: { predict: "src/predict/index.ts" },
  format: ["esm", "cjs"],
  minify: "terser",
  // A function that is folded into its caller costs more once a user's bundler has renamed its variables.
  terserOptions: { compress: { passes: 2, reduce_funcs: false }, format: { ascii_only: true, max_line_len: 2000 } },
  esbuildPlugins: [nativeFunctions, forScoring],
};

/** With `--out-dir dist`, only what Node imports is built, which is much quicker. */
export default defineConfig(({ outDir }) => {
  rmSync("dist", { recursive: true, force: true });
  // Of twins, only Node's is an ES module here. The other is among `forBundlers`.
  const forNode = Object.entries(entries).filter(([name]) => !(`${name}-node` in entries));
  const forEntries = [librariesByCondition, oneMainChunk(entries.index, Object.values(entries))];
  const notices = licenceNotices("dist/THIRD-PARTY-NOTICES.txt");
  const imported: Options[] = [
    {
      ...shared,
      entry: { ...Object.fromEntries(forNode), "libraries/index": "src/libraries/index.ts" },
      format: "esm",
      esbuildPlugins: [...forEntries, notices],
    },
    { ...shared, entry: { cli: "src/cli/main.ts" }, format: "esm", minify: false, minifyWhitespace: true },
    // A first large fit waits for its workers, which so read one file.
    { ...shared, entry: { worker: "src/node/worker.ts" }, format: "esm", splitting: false },
    onDemand,
  ];
  if (outDir) return imported;
  return [
    ...imported,
    forBundlers,
    { ...whole, esbuildPlugins: [...trimming, notices] },
    scorer,
    // `treeshake` has Rollup turn the chunks into CommonJS. tsup's other converter breaks `a ?? (yield* b)`.
    { ...shared, entry: entries, format: "cjs", shims: true, treeshake: true, esbuildPlugins: forEntries },
    {
      entry: { ...entries, ...scorer.entry },
      format: ["esm", "cjs"],
      dts: { only: true, compilerOptions: { stripInternal: true } },
    },
  ];
});
