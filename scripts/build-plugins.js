// esbuild plugins that make the package small and quick to load.
import { existsSync, readFileSync } from "node:fs";
import { resolve, sep } from "node:path";

/** Leaves the choice between the two forms of `src/libraries` to package.json. */
export const librariesByCondition = {
  name: "libraries-by-condition",
  setup: (build) => build.onResolve({ filter: /\.\.\/libraries$/ }, () => ({ path: "#libraries", external: true })),
};

/** Has every entry reach all of `main`, which so stays in one chunk: Node takes a millisecond for each file. */
export function oneMainChunk(main, entries) {
  const others = entries.filter((file) => file !== main).map((file) => resolve(file));
  const withImport = (path) => `import ${JSON.stringify(resolve(main))};\n${readFileSync(path, "utf8")}`;
  return {
    name: "one-main-chunk",
    setup: (build) =>
      build.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        others.includes(path) ? { contents: withImport(path), loader: "ts" } : undefined,
      ),
  };
}

/** Keeps each source file a module of its own, since a bundler leaves out whole modules far better than parts of one. */
export const separateModules = {
  name: "separate-modules",
  setup: (build) =>
    build.onResolve({ filter: /^\./ }, ({ path, importer, resolveDir, kind }) => {
      if (kind === "entry-point" || !importer.startsWith(resolve("src") + sep) || path.includes("node_modules")) return;
      const isFile = existsSync(`${resolve(resolveDir, path)}.ts`);
      return { path: isFile ? `${path}.js` : `${path}/index.js`, external: true };
    }),
};

/** Builds the scorer: with kernels that need no WebAssembly, and with what a saved model holds of its distribution. */
export const forScoring = {
  name: "for-scoring",
  setup(build) {
    build.onResolve({ filter: /\/simd-kernels$/ }, () => ({ path: resolve("src/numeric/plain-kernels.ts") }));
    build.onResolve({ filter: /\/expansion$/ }, () => ({ path: resolve("src/predict/saved-expansion.ts") }));
  },
};

const OF_MATH = {
  ...Object.fromEntries(
    ["abs", "cos", "exp", "floor", "sin", "sqrt", "tan", "trunc"].map((name) => [
      `math-base-special-${name}`,
      `Math.${name}`,
    ]),
  ),
  "math-base-special-ln": "Math.log",
  "math-base-special-copysign": "(x, y) => (y < 0 || Object.is(y, -0) ? -Math.abs(x) : Math.abs(x))",
  "number-float64-base-set-low-word":
    "((bits) => (x, low) => (bits.setFloat64(0, x), bits.setUint32(4, low), bits.getFloat64(0)))(new DataView(new ArrayBuffer(8)))",
};

/** @stdlib brings its own `exp` and `log`, and Chevrotain lodash. JavaScript's own functions serve as well. */
export const nativeFunctions = {
  name: "native-functions",
  setup(build) {
    build.onResolve({ filter: /^lodash-es$/ }, () => ({ path: resolve("scripts/lodash.js") }));
    build.onResolve({ filter: /^@stdlib\// }, ({ path }) => {
      const name = path.slice("@stdlib/".length);
      return name in OF_MATH ? { path: name, namespace: "math" } : undefined;
    });
    build.onLoad({ filter: /./, namespace: "math" }, ({ path }) => ({ contents: `export default ${OF_MATH[path]};` }));
    // As ES modules, @stdlib's many small files need no wrappers.
    build.onLoad({ filter: /@stdlib.*\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8")
        .replace(/^var (\w+) = require\((.*)\);/gm, "import $1 from $2;")
        .replace(/^module\.exports =/m, "export default"),
    }));
  },
};

/** Each gives an export of Chevrotain an empty body, and leaves the old one under a name that nothing uses. */
const EMPTIED = [
  // Its checks of a grammar, which only the tests run.
  [/^export function (validate\w+|perform\w*RuntimeChecks|nextPossibleTokensAfter)\(/gm, "function"],
  [/^export const (defaultGrammarValidatorErrorProvider) =/gm, "const"],
  // Its parser of regular expressions and its table of first characters, which the lexer's `safeMode` does without.
  [/^export function (getOptimizedStartCodesIndices|canMatchCharCode|getRegExpAst)\(/gm, "function"],
  [/^function (initCharCodeToOptimizedIndexMap)\(/gm, "function"],
];
const STUBS = {
  function: "export function $1() {}\nfunction $1Unused(",
  const: "export const $1 = {};\nconst $1Unused =",
};

/** Leaves out the parts of Chevrotain that never run with the settings of `src/parser`. */
export const leanChevrotain = {
  name: "lean-chevrotain",
  setup: (build) =>
    build.onLoad({ filter: /chevrotain.lib.src.*\.js$/ }, ({ path }) => ({
      contents: EMPTIED.reduce(
        (text, [pattern, form]) => text.replace(pattern, STUBS[form]),
        readFileSync(path, "utf8").replace("new RegExpParser()", "/* @__PURE__ */ $&"),
      ),
    })),
};
