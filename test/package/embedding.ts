import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const tool = (name: string): string => join(root, "node_modules/.bin", name);

/** What a product that embeds the package relies on. `install` makes a project with it and these other packages. */
export function describeEmbedding(
  install: (...packages: string[]) => string,
  shell: (cwd: string, command: string, ...args: string[]) => string,
): void {
  describe("embedded in a product", () => {
    let folder: string;
    beforeAll(() => void (folder = install("jest@29", "jest-environment-jsdom@29")));

    test("fits pause, models describe themselves, calls are checked and batches are scored", () => {
      expect(shell(folder, "node", "embedding.mjs")).toContain("embedded");
    });

    test("kinds narrow, and options and intervals are typed", () => {
      const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "--skipLibCheck"];
      shell(folder, tool("tsc"), ...flags, "embedding.mts");
    });

    test("models are saved under Jest's jsdom", () => {
      shell(folder, "npx", "--no", "--", "jest", "--env=jsdom", "--testRegex=jsdom.jest.cjs");
    });

    test("the example service fits and scores", () => {
      shell(folder, tool("esbuild"), join(root, "examples/service.ts"), "--format=esm", "--outfile=service.mjs");
      expect(Number(shell(folder, "node", "client.mjs"))).toBeCloseTo(7, 10);
    });
  });
}
