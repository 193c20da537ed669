import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build, preview } from "vite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchChromium } from "../browser/chromium";
import { describeEmbedding } from "./embedding";

const root = resolve(import.meta.dirname, "../..");
const scratch = mkdtempSync(join(tmpdir(), "tildefit-package-"));
const { peerDependencies } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const withPeers = (...names: string[]): string[] => names.map((name) => `${name}@${peerDependencies[name]}`);
const tool = (name: string): string => join(root, "node_modules/.bin", name);

/** R's line for the aircraft model. */
const AIRCRAFT = /bomberA6 +0\.568772 +0\.504372/;

/** Runs a command that must succeed, and returns what it printed. */
function shell(cwd: string, command: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, encoding: "utf8" });
  expect(status, `${command} ${args.join(" ")}\n${error ?? stdout + stderr}`).toBe(0);
  return stdout;
}

/** A new project outside the checkout, holding the files of `consumer/` and the given packages. */
function project(name: string, ...packages: string[]): string {
  const folder = join(scratch, name);
  cpSync(join(import.meta.dirname, "consumer"), folder, { recursive: true });
  for (const file of ["aircraft.R", "aircraft.csv"]) cpSync(join(root, "examples", file), join(folder, file));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true }));
  shell(folder, "npm", "install", "--no-audit", "--no-fund", ...packages);
  return folder;
}

/** A repository of the work tree as it stands, so that changes are tested before they are committed. */
function repository(): string {
  const folder = join(scratch, "repository");
  mkdirSync(folder);
  const files = shell(root, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(folder, file));
  shell(folder, "git", "init");
  shell(folder, "git", "add", ".");
  shell(folder, "git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "Snapshot");
  return `git+${pathToFileURL(folder)}`;
}

let tarball: string;
beforeAll(() => {
  shell(root, "npm", "pack", "--pack-destination", scratch);
  tarball = join(scratch, readdirSync(scratch)[0]);
});
afterAll(() => rmSync(scratch, { recursive: true }));

test("publint finds nothing", () => void shell(root, tool("publint"), "run", tarball, "--strict"));

test("every module resolution finds the right types", () => void shell(root, tool("attw"), tarball));

describe.each([
  ["a tarball", () => project("packed", tarball)],
  ["a git URL", () => project("cloned", repository())],
])("installed from %s", (_source, install) => {
  let folder: string;
  beforeAll(() => void (folder = install()));

  test.each(["fit.mjs", "fit.cjs"])("%s fits the aircraft model", (file) => {
    expect(shell(folder, "node", file)).toMatch(AIRCRAFT);
  });

  test.each(["cjs", "esm"])("a bundle for Node, as %s, has every library that it loads on demand", (format) => {
    const outfile = join(scratch, `bundle.${format === "esm" ? "mjs" : "cjs"}`);
    const entry = format === "esm" ? "fit.mjs" : "fit.cjs";
    shell(folder, tool("esbuild"), entry, "--bundle", "--platform=node", `--format=${format}`, `--outfile=${outfile}`);
    expect(shell(folder, "node", outfile)).toMatch(AIRCRAFT);
  });

  test("npx runs the aircraft script", () => {
    expect(shell(folder, "npx", "--no", "tildefit", "run", "aircraft.R")).toMatch(AIRCRAFT);
  });

  test("it brings two other packages, and the notices of those that it bundles", () => {
    const installed = readdirSync(join(folder, "node_modules")).filter((name) => !name.startsWith("."));
    expect(installed).toEqual(["commander", "csv-parse", "tildefit"]);
    const notices = readFileSync(join(folder, "node_modules/tildefit/dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    expect(notices).toMatch(/chevrotain.*Apache License/s);
  });

  test("the command line says what to install for a report", () => {
    const args = ["--no", "tildefit", "run", "aircraft.R", "--report", "out.html"];
    const { status, stderr } = spawnSync("npx", args, { cwd: folder, encoding: "utf8" });
    expect(stderr).toContain("npm install @observablehq/plot linkedom");
    expect(status).not.toBe(0);
  });

  test("a Vite build fits the aircraft model in Chromium", async () => {
    await build({ root: folder, logLevel: "error" });
    const server = await preview({ root: folder, preview: { host: "127.0.0.1", port: 0 } });
    const browser = await launchChromium();
    try {
      const page = await browser.newPage();
      await page.goto(server.resolvedUrls!.local[0]);
      expect(await page.locator("pre").textContent()).toMatch(AIRCRAFT);
    } finally {
      await browser.close();
      await server.close();
    }
  });
});

describe("with the optional packages", () => {
  let folder: string;
  beforeAll(() => void (folder = project("complete", tarball, ...withPeers(...Object.keys(peerDependencies)))));

  test.each(["import", "require"])("every entry loads by %s, and all throw the one class of error", (loader) => {
    expect(shell(folder, "node", "entries.mjs", loader)).toMatch(/^<svg.*Histogram of x/s);
  });

  test("the declarations compile under strict settings", () => {
    shell(folder, tool("tsc"), "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022", "typed.mts");
  });
});

describeEmbedding((...packages) => project("embedded", tarball, ...packages), shell);
