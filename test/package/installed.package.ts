import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { build, preview } from "vite";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { launchers } from "../browser/browsers";
import { describeEmbedding } from "./embedding";
import { fixtures, like } from "../models/saved-kinds";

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
    expect(notices).toContain("csv-parse");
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
    const browser = await launchers.Chromium();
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

describe("embedded", () => {
  let folder: string;
  const cases = fixtures.flatMap(({ text, rows, recorded }) =>
    Object.entries(recorded.predictions)
      .filter(([name]) => name.endsWith(" alone"))
      .map(([name, wanted]) => ({ text, rows, type: name.split(" ")[0], wanted })),
  );
  const REFUSAL = /true no-webassembly: .*tildefit\/predict/;
  beforeAll(() => {
    folder = project("embedded", tarball, "webpack@5.114.5", "workerd@1.20261217.1");
    writeFileSync(join(folder, "fixtures.mjs"), `export default ${JSON.stringify(cases)};`);
    writeFileSync(join(folder, "scorer.mjs"), 'export { loadModel } from "tildefit/predict";');
  });

  /** What a user's esbuild makes of a file. */
  function bundled(entry: string, outfile: string, ...flags: string[]): string {
    shell(folder, tool("esbuild"), entry, "--bundle", "--minify", "--format=esm", `--outfile=${outfile}`, ...flags);
    return readFileSync(join(folder, outfile), "utf8");
  }

  /** What webpack makes of one. */
  async function packed(entry: string, filename: string): Promise<string> {
    const webpack = createRequire(join(folder, "package.json"))("webpack");
    const output = { path: folder, filename, module: true, library: { type: "module" } };
    const options = {
      mode: "production",
      context: folder,
      entry: `./${entry}`,
      output,
      experiments: { outputModule: true },
    };
    const stats = await promisify(webpack)({ ...options, performance: false });
    expect([stats.hasErrors(), stats.hasWarnings()], String(stats)).toEqual([false, false]);
    return readFileSync(join(folder, filename), "utf8");
  }

  /** The limits are those that docs/back-end.md promises. */
  function expectSize(name: string, code: string, kilobytes: number): void {
    const size = gzipSync(code).length / 1000;
    console.log(`${name}: ${size.toFixed(1)} kB gzipped`);
    expect(size, name).toBeLessThanOrEqual(kilobytes);
  }

  function expectScores(output: string): void {
    expect(JSON.parse(/scores: (\[.*\])/.exec(output)![1])).toEqual(like(cases.map(({ wanted }) => wanted)));
  }

  describe.each([
    ["esbuild", async (entry: string, outfile: string) => bundled(entry, outfile)],
    ["webpack", packed],
  ])("by %s", (bundler, bundle) => {
    test("the class of errors costs next to nothing", async () => {
      expectSize(`TildefitError by ${bundler}`, await bundle("only-error.mjs", "out.mjs"), 1);
    });

    test("a GLM comes without scripts, the CSV reader or other kinds", async () => {
      const code = await bundle("only-glm.mjs", "out.mjs");
      expectSize(`glm and poisson by ${bundler}`, code, 200);
      const whole = readFileSync(join(folder, "node_modules/tildefit/dist/index.js"), "utf8");
      for (const mark of [
        "write.csv",
        "CSV_INVALID_OPTION",
        "keepTotals",
        "zero-inflated model",
        "Comp.",
        "init.theta",
        "Cox proportional",
        "lambda.1se",
        "fixef.rm",
      ])
        expect([whole.includes(mark), code.includes(mark)], mark).toEqual([true, false]);
      expect(shell(folder, "node", "out.mjs")).toBe("3.000000\n");
    });

    test("the scorer is small, and has no WebAssembly or eval", async () => {
      const code = await bundle("scorer.mjs", "out.mjs");
      expectSize(`tildefit/predict by ${bundler}`, code, 60);
      expect(code).not.toMatch(/WebAssembly|\beval\(|\bFunction\(/);
    });
  });

  test("a bundle for Node is as small, and one with an Async fit reads a CSV file", () => {
    expectSize("glm and poisson for Node", bundled("only-glm.mjs", "out.mjs", "--platform=node"), 200);
    expectSize("glmAsync and poisson", bundled("only-glm-async.mjs", "out.mjs"), 300);
    expect(shell(folder, "node", "out.mjs")).toBe("3.000000\n");
  });

  test("workerd scores every saved model, and says why it cannot fit", () => {
    bundled("worker.mjs", "worker.js", "--conditions=workerd,worker,browser");
    const workerd = join(folder, "node_modules/.bin/workerd");
    const { status, stdout, stderr } = spawnSync(workerd, ["test", "workerd.capnp"], { cwd: folder, encoding: "utf8" });
    expect(status, stderr).toBe(0);
    expectScores(stdout + stderr);
    expect(stdout + stderr).toMatch(REFUSAL);
  });

  test.runIf(process.platform === "linux")(
    "with little address space the scorer works, and so does the way out",
    () => {
      const limited = (flags: string): string =>
        shell(folder, "bash", "-c", `ulimit -v 4000000; node ${flags} restricted.mjs`);
      const output = limited("");
      expectScores(output);
      expect(output).toMatch(/true no-webassembly: .*ulimit -v.*--disable-wasm-trap-handler/);
      expect(limited("--disable-wasm-trap-handler")).toContain("fitted");
    },
  );

  test("script tags take the single files, under a content security policy", async () => {
    const read = (file: string): string => readFileSync(join(folder, file), "utf8");
    const [whole, scorer] = ["index", "predict"].map((name) => read(`node_modules/tildefit/dist/${name}.js`));
    expectSize("dist/index.js", whole, 500);
    const files: Record<string, string> = { "/tildefit.js": whole, "/tildefit/predict.js": scorer };
    const server = createServer(({ url = "" }, response) => {
      const policy = new URL(url, "http://127.0.0.1").searchParams.get("allow");
      if (policy !== null) {
        response.writeHead(200, {
          "content-type": "text/html",
          "content-security-policy": `script-src 'self' ${policy}`,
        });
        return void response.end(
          '<link rel="icon" href="data:,"><script type="module" src="/restricted.mjs"></script>',
        );
      }
      response.writeHead(200, { "content-type": "text/javascript" });
      response.end(files[url] ?? read(url).replace(/from "(tildefit.*)"/, 'from "/$1.js"'));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const browser = await launchers.Chromium();
    try {
      for (const [allow, ending] of [
        ["", REFUSAL],
        ["'wasm-unsafe-eval'", /fitted$/],
      ] as const) {
        const page = await browser.newPage();
        const lines: string[] = [];
        page.on("console", (message) => message.type() === "log" && lines.push(message.text()));
        await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/?allow=${allow}`);
        await expect.poll(() => lines.join("\n"), { timeout: 20_000 }).toMatch(ending);
        expectScores(lines[0]);
      }
    } finally {
      await browser.close();
      server.close();
    }
  });

  test("a library that returns tildefit's results can emit its declarations", () => {
    const flags = ["--declaration", "--emitDeclarationOnly", "--strict", "--module", "nodenext", "--target", "es2022"];
    shell(folder, tool("tsc"), ...flags, "library.mts");
  });

  test("every link of the README and the docs leads to a file of the package", () => {
    const home = join(folder, "node_modules/tildefit");
    const pages = ["README.md", ...readdirSync(join(home, "docs")).map((page) => `docs/${page}`)];
    const broken = pages
      .filter((page) => page.endsWith(".md"))
      .flatMap((page) =>
        [...readFileSync(join(home, page), "utf8").matchAll(/\]\((?!\w+:)([\w./-]+\.\w+)(#.*?)?\)/g)]
          .map(([, link]) => join(home, dirname(page), link))
          .filter((file) => !existsSync(file)),
      );
    expect(broken).toEqual([]);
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
