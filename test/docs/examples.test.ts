import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { run } from "../../src/index";
import { toHtml } from "../../src/plot/node";

const root = resolve(import.meta.dirname, "../..");
const filesIn = (folder: string, ending: string): string[] =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name));
const textOf = (file: string): string => readFileSync(join(root, file), "utf8");

/** The fenced `ts` and `r` blocks of a page, but for those after `<!-- no-run -->`. */
function blocksOf(page: string) {
  const text = textOf(page);
  return [...text.matchAll(/(<!-- no-run -->\s*)?^```(ts|r)\n(.*?)^```/gms)]
    .filter(([, skipped]) => !skipped)
    .map(({ 2: language, 3: code, index }) => ({
      place: `${page}:${text.slice(0, index).split("\n").length}`,
      language,
      code,
    }));
}

const anchorsOf = (page: string): string[] =>
  Array.from(textOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

/** A line that starts with `#>` shows what the script prints. */
function runScript(script: string): void {
  const files = { read: (path: string) => readFileSync(path, "utf8"), write: writeFileSync };
  const result = run(script, {}, { files });
  for (const [, shown] of script.matchAll(/^#> (.*)/gm)) expect(result.output).toContain(shown);
  // Each plot is drawn for a wide screen and for a narrow one.
  expect(toHtml(result).split("<svg").length - 1).toBe(2 * result.plots.length);
}

// Inside the checkout, so that a block finds the packages that it imports.
let modules: string;
let folder: string;
beforeAll(() => void (modules = mkdtempSync(join(import.meta.dirname, "blocks-"))));
afterAll(() => rmSync(modules, { recursive: true }));

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "tildefit-docs-"));
  for (const data of ["test/data", "examples"]) cpSync(join(root, data), folder, { recursive: true });
  cpSync(join(root, "examples"), join(folder, "examples"), { recursive: true });
  process.chdir(folder);
  for (const method of ["log", "warn", "table"] as const) vi.spyOn(console, method).mockReturnValue();
});
afterEach(() => {
  process.chdir(root);
  rmSync(folder, { recursive: true });
});

const pages = [...filesIn(".", ".md"), ...filesIn("docs", ".md")];

describe("the manual", () => {
  test.each(pages.flatMap(blocksOf))("runs the block at $place", async ({ place, language, code }) => {
    if (language === "r") return runScript(code);
    const file = join(modules, `${place.replace(/\W/g, "-")}.generated.ts`);
    writeFileSync(file, code);
    await expect(import(file)).resolves.toBeDefined();
  });

  test.each(pages)("links from %s only to files and headings that exist", (page) => {
    const prose = textOf(page).replace(/```.*?```|`[^`]*`/gs, "");
    for (const [link, target, anchor] of prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const file = target ? join(page, "..", target) : page;
      expect(existsSync(join(root, file)), link).toBe(true);
      if (anchor) expect(anchorsOf(file), link).toContain(anchor);
    }
  });
});

describe("the examples", () => {
  test.each(filesIn("examples", ".R"))("%s runs", (file) => runScript(textOf(file)));

  // The service has a test of its own.
  test.each(filesIn("examples", ".ts").filter((file) => !file.endsWith("service.ts")))(
    "%s runs and prints",
    async (file) => {
      process.chdir(root);
      vi.mocked(console.log).mockClear();
      await import(join(root, file));
      expect(console.log).toHaveBeenCalled();
    },
  );
});
