// esbuild plugins that make the package quick to load.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";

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
