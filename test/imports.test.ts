import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** The files of the source that a file runs. Imports of types alone are gone by then. */
function importsOf(file: string): string[] {
  const found = readFileSync(file, "utf8").matchAll(/^(?:import|export) (?!type )[^;]*? from "(\.[^"]*)";/gm);
  return [...found].flatMap(([, path]) =>
    [".ts", "/index.ts"].map((end) => join(dirname(file), path + end)).filter(existsSync),
  );
}

test("no file imports itself by way of others", () => {
  const [done, circles] = [new Set<string>(), [] as string[]];
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) return void circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (done.has(file)) return;
    for (const next of importsOf(file)) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of readdirSync("src", { recursive: true, encoding: "utf8" }))
    if (file.endsWith(".ts")) visit(join("src", file), []);
  expect(done.size).toBeGreaterThan(100);
  expect(circles).toEqual([]);
});
