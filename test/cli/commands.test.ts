import { parquetWriteBuffer } from "hyparquet-writer";
import { spawn, spawnSync, type SpawnSyncReturns } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, it } from "vitest";
import { fit } from "../../src";
import { progressLine } from "../../src/cli/terminal";
import { readCsv } from "../../src/node/csv";

const folder = mkdtempSync(join(tmpdir(), "tildefit-cli-"));
afterAll(() => rmSync(folder, { recursive: true }));
copyFileSync("test/data/aircraft.csv", join(folder, "aircraft.csv"));

const LOADER = ["--import", pathToFileURL(createRequire(import.meta.url).resolve("tsx")).href];
const MAIN = [...LOADER, resolve("src/cli/main.ts")];
const CALL = "glm(damage ~ bomber + load + experience, family = poisson)";
/** From R. */
const ESTIMATES = [-0.406023, 0.568772, 0.165425, -0.013522];

const node = (args: string[], input?: string): SpawnSyncReturns<string> =>
  spawnSync(process.execPath, args, { cwd: folder, encoding: "utf8", input });
const tildefit = (...args: string[]): SpawnSyncReturns<string> => node([...MAIN, ...args]);
const write = (name: string, content: string | Uint8Array): void => writeFileSync(join(folder, name), content);
const read = (name: string): string => readFileSync(join(folder, name), "utf8");

describe("fit", () => {
  it("prints the summary of standard input, and warns on standard error", () => {
    const { status, stdout, stderr } = node([...MAIN, "fit", CALL, "-"], read("aircraft.csv").replace("load", "Load"));
    expect(status).toBe(0);
    expect(stdout).toMatch(/load +0\.165425 +0\.067541[^]*AIC: 87\.649/);
    expect(stderr).toMatch(/^Warning: .*"Load".*\n$/);
  });

  it("says how to read a file whole if the model cannot stream it", () => {
    const { stderr } = tildefit("fit", "glmer(damage ~ (1 | load), family = poisson)", "aircraft.csv", "--stream");
    expect(stderr).toMatch(/rows in memory.*--no-stream/s);
  });

  it("streams a gzipped CSV and a Parquet file as one table", () => {
    const frame = readCsv("test/data/aircraft.csv");
    const columnData = frame.names.map((name) => ({ name, data: frame.get(name).slice(10) }));
    write("first.csv.gz", gzipSync(read("aircraft.csv").split("\n").slice(0, 11).join("\n")));
    write("rest.parquet", new Uint8Array(parquetWriteBuffer({ columnData })));
    const result = JSON.parse(tildefit("fit", CALL, "first.csv.gz", "rest.parquet", "--json").stdout);
    expect(result).toMatchObject({
      nobs: 30,
      coefficients: ESTIMATES.map((x) => ({ estimate: expect.closeTo(x, 5) })),
    });
  });

  it("stops at an ambiguous number, and takes the way out", () => {
    write("marks.csv", "x;y\n1,000;2\n2,000;4\n3,000;7\n");
    expect(tildefit("fit", "lm(y ~ x)", "marks.csv").stderr).toMatch(/"1,000" on line 2.*--dec/);
    const { coefficients } = JSON.parse(tildefit("fit", "lm(y ~ x)", "marks.csv", "--dec", ",", "--json").stdout);
    expect(coefficients[1].estimate).toBeCloseTo(2.5, 10);
  });

  it.each([
    [["fit", "lm(damage ~ lod)", "aircraft.csv"], 1, /^Error: .*"lod".*"load"/],
    [["fit", CALL, "absent.csv"], 1, /^Error: absent\.csv: There is no such file/],
    [["fit", CALL, "aircraft.csv", "--save", "./aircraft.csv"], 1, /is an input/],
    [["predict", "aircraft.csv", "aircraft.csv"], 1, /^Error: aircraft\.csv: /],
    [["fit", CALL], 2, /missing required argument/],
  ])("refuses %j with one message", (args, code, message) => {
    const { status, stdout, stderr } = tildefit(...args);
    expect({ status, stdout }).toEqual({ status: code, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  it.skipIf(process.platform === "win32")("stops cleanly on Ctrl-C", async () => {
    // The short header draws a warning, which shows that the reading has begun.
    write("long.csv", `x,y\n${Array.from({ length: 1e6 }, (_, row) => `r${row},${row % 7},${row % 5}\n`).join("")}`);
    const child = spawn(process.execPath, [...MAIN, "fit", "lm(y ~ x)", "long.csv", "--stream"], { cwd: folder });
    let messages = "";
    child.stderr.on("data", (text) => (messages += text)).once("data", () => child.kill("SIGINT"));
    expect(await once(child, "close")).toEqual([130, null]);
    expect(messages).toMatch(/\nInterrupted\.\n$/);
  });

  it("draws a bar where the share done is known", () => {
    expect(progressLine({ stage: "reading", pass: 1, rows: 1500, fraction: 0.5 })).toMatch(/\[#{12}-{12}] 50% 1,500/);
    expect(progressLine({ stage: "fitting", pass: 3, rows: 7 })).toBe("Pass 3 7 rows");
  });
});

it("saves a model and a report, and predicts from the model", () => {
  expect(tildefit("fit", CALL, "aircraft.csv", "--save", "model.json", "--report", "fit.html").status).toBe(0);
  expect(read("fit.html")).toMatch(/87\.649[^]*<svg/);
  write("new.csv", "experience,load,bomber\n80,10,1\n80,,1\n");
  const link = ESTIMATES[0] + ESTIMATES[1] + 10 * ESTIMATES[2] + 80 * ESTIMATES[3];

  const [header, first, second] = tildefit("predict", "model.json", "new.csv").stdout.split("\n");
  expect([header, Number(first), second]).toEqual(['"fit"', expect.closeTo(link, 3), "NA"]);
  const flags = ["--stream", "--json", "--type", "response", "--interval", "confidence"];
  const rows = tildefit("predict", "model.json", "new.csv", ...flags)
    .stdout.trim()
    .split("\n");
  expect(rows.map((row) => JSON.parse(row))).toEqual([
    { fit: expect.closeTo(Math.exp(link), 3), lower: expect.any(Number), upper: expect.any(Number) },
    { fit: null, lower: null, upper: null },
  ]);
});

it("predicts quantiles, and rows of new groups", () => {
  const predicted = (...args: string[]): number[] =>
    tildefit("predict", ...args)
      .stdout.trim()
      .split("\n")
      .slice(1)
      .map(Number);
  write("counts.json", JSON.stringify(fit(CALL, readCsv("test/data/aircraft.csv"))));
  write("mission.csv", "experience,load,bomber\n80,10,1\n");
  // A Poisson count with the mean 2.086 is at most 3 with probability 0.84, and at most 4 with 0.94.
  expect(predicted("counts.json", "mission.csv", "--type", "quantile", "--p", "0.9")).toEqual([4]);

  const sleep = readCsv("examples/sleepstudy.csv");
  write("lmer.json", JSON.stringify(fit("lmer(Reaction ~ Days + (Days | Subject))", sleep)));
  write("people.csv", "Days,Subject\n0,308\n0,1\n");
  // lme4's intercepts: that of subject 308, and the fixed one.
  const [own, fixed] = [253.664, 251.405].map((value) => expect.closeTo(value, 2));
  expect(predicted("lmer.json", "people.csv", "--new-levels", "missing")).toEqual([own, NaN]);
  expect(predicted("lmer.json", "people.csv", "--allow-new-levels")).toEqual([own, fixed]);
  expect(predicted("lmer.json", "people.csv", "--re-form", "NA")).toEqual([fixed, fixed]);
});

describe("run", () => {
  mkdirSync(join(folder, "scripts"));

  it("reads from the current folder, then from the script's, and prints the last value as JSON", () => {
    write("scripts/aircraft.csv", "x\n1\n");
    write("scripts/own.csv", "x\n1\n2\n");
    write("scripts/rows.R", 'print("not JSON")\nc(nrow(read.csv("aircraft.csv")), nrow(read.csv("own.csv")))');
    expect(JSON.parse(tildefit("run", "scripts/rows.R", "--json").stdout)).toEqual([30, 2]);
  });

  it("prints what came before an error", () => {
    expect(node([...MAIN, "run", "-"], "1 + 1\nnothing")).toMatchObject({ status: 1, stdout: "[1] 2\n" });
  });

  it("saves plots under free names, or in a report", () => {
    write("scripts/draw.R", "plot(1:3, c(2, 4, 8))");
    write("draw-1.svg", "mine");
    expect(tildefit("run", "scripts/draw.R").stderr).toBe("Saved draw-2.svg\n");
    expect(tildefit("run", "scripts/draw.R", "--report", "draw.html").status).toBe(0);
    expect(readdirSync(folder).filter((name) => name.startsWith("draw"))).toHaveLength(3);
    expect(read("draw-1.svg")).toBe("mine");
    for (const name of ["draw-2.svg", "draw.html"]) expect(read(name)).toContain("<svg");
  });
});

it("the prompt continues lines, keeps variables and outlives errors", () => {
  const start = `(await import(${JSON.stringify(pathToFileURL("src/cli/prompt.ts"))})).prompt()`;
  const { stdout, stderr } = node(
    [...LOADER, "--input-type=module", "-e", start],
    "x <- c(1,\n2)\nz\nsum(x)\nq()\n7\n",
  );
  expect(stdout).toContain("[1] 3\n");
  expect(stdout).not.toContain("[1] 7");
  expect(stderr).toMatch(/^Error: .*"z"/);
});

describe("outputs", () => {
  it("never replace a file that the script reads, the script, or each other", () => {
    const data = read("aircraft.csv");
    write("kept.csv", data);
    write("reads.R", 'd <- read.csv("./kept.csv")');
    write("writes.R", 'write.csv(data.frame(x = 1), "writes.R")');
    for (const args of [
      ["run", "reads.R", "--report", "kept.csv"],
      ["run", "writes.R"],
      ["fit", CALL, "kept.csv", "--save", "twice", "--report", "./twice"],
    ]) {
      expect(tildefit(...args)).toMatchObject({ status: 1, stderr: expect.stringContaining("would be overwritten") });
    }
    expect(read("kept.csv")).toBe(data);
    expect(read("writes.R")).toContain("write.csv");
  }, 60_000);

  it("leave no temporary file when Ctrl-C comes in the middle of a save", () => {
    write(
      "interrupt.cjs",
      `const fs = require("node:fs"), rename = fs.renameSync;
       fs.renameSync = (from, to) => (to.endsWith("halted.json") && process.kill(process.pid, "SIGINT"), rename(from, to));`,
    );
    const { status } = node([
      "--require",
      "./interrupt.cjs",
      ...MAIN,
      "fit",
      CALL,
      "aircraft.csv",
      "--save",
      "halted.json",
    ]);
    expect(status).toBe(130);
    expect(readdirSync(folder).filter((name) => name.includes("halted"))).toEqual(["halted.json"]);
  }, 30_000);
});
