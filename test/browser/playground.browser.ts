import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Browser, Page } from "playwright-core";
import { preview } from "vite";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from "vitest";
import { run } from "../../src/index";
import { toSvg } from "../../src/plot/node";
import { launchChromium } from "./chromium";

/** Opened from the disk, which shows that it needs no server. */
const address = new URL("../../playground/dist/index.html", import.meta.url).href;

/** A script that keeps the worker busy for minutes, fitting one model after another. */
const LONG_SCRIPT = `n = 5e5; d = data.frame(x = rnorm(n), y = runif(n) < 0.5)\n${"m = glm(y ~ x, binomial, d)\n".repeat(1000)}`;

let browser: Browser;
let page: Page;
let troubles: string[];

const textOf = (selector: string) => page.locator(selector).innerText();
const status = (pattern: RegExp) => page.getByRole("status").filter({ hasText: pattern }).waitFor();

async function write(script: string): Promise<void> {
  await page.getByRole("textbox", { name: "Script" }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(script);
}

async function runScript(script: string): Promise<void> {
  await write(script);
  await page.keyboard.press("ControlOrMeta+Enter");
}

beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

beforeEach(async () => {
  page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(90_000);
  troubles = [];
  page.on("pageerror", ({ message }) => troubles.push(message));
  page.on("console", (message) => void (message.type() === "error" && troubles.push(message.text())));
  page.on("request", (request) => void (/^(http|ws)/.test(request.url()) && troubles.push(request.url())));
  await page.goto(address);
  await status(/Done/);
});
afterEach(async () => {
  await page.close();
  expect(troubles).toEqual([]);
});

test("it opens on the aircraft summary and its plots", async () => {
  expect(await textOf("#output")).toMatch(/bomberA6 +0\.568772 +0\.504372/);
  expect(await page.getByRole("img", { name: "Effect of load" }).count()).toBe(1);
  expect(await textOf("#tables")).toContain("d: 30 rows, 4 columns");
});

test("every example runs and draws", async () => {
  const count = await page.locator("option").count();
  for (let index = 1; index < count; index++) {
    await page.getByLabel("Example").selectOption({ index });
    await status(/Done|error/);
    expect(await textOf("#error")).toBe("");
    expect(await page.locator("#plots svg").count()).toBeGreaterThan(0);
  }
});

test("a dropped file is read in its own encoding, and its names stay text", async () => {
  const bytes = [...Buffer.from("größe;<img src=x>\n1,5;2\n2,5;4\n4,5;8\n", "utf16le")];
  const dataTransfer = await page.evaluateHandle((content) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array([0xff, 0xfe, ...content])], "my data.csv"));
    return transfer;
  }, bytes);
  await page.dispatchEvent(".cm-content", "drop", { dataTransfer });
  await status(/Done/);
  expect(await page.locator("th").allInnerTexts()).toEqual(["größe", "<img src=x>"]);

  await runScript('d = read.csv("my data.csv"); plot(d); mean(d$größe)');
  await status(/Done/);
  expect(await textOf("#output")).toContain("2.833333");
  expect(await page.locator("#plots text").allTextContents()).toContain("<img src=x>");
  expect(await page.locator("img[src=x]").count()).toBe(0);
});

test("opening a file keeps the user's script", async () => {
  await write("# Mine");
  await page.locator("#file").setInputFiles({ name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("x\n1\n2\n") });
  await status(/Done/);
  expect(await textOf(".cm-content")).toMatch(/# Mine\s+d = read.csv\("a.csv"\)/);
});

test.each([
  ["d$exp", "experience"],
  ["hatv", "hatvalues"],
])("%s completes to %s", async (typed, name) => {
  await write("");
  await page.keyboard.type(typed);
  await page.getByRole("option", { name, selected: true }).waitFor();
  // The editor ignores Enter for a moment after the list opens.
  await page.waitForTimeout(300);
  await page.keyboard.press("Enter");
  expect((await textOf(".cm-content")).endsWith(name)).toBe(true);
});

test("errors are underlined in place: of syntax while typing, and others after a run", async () => {
  await write("x = 1\ny = x +* 2");
  expect(await textOf(".cm-lintRange-error")).toBe("*");

  await runScript('d = read.csv("aircraft.csv"); nrow(d)\nlm(damage ~ lod, d)');
  await status(/error/);
  expect(await page.getByRole("alert").innerText()).toContain('Did you mean "load"?');
  expect(await textOf("#output")).toContain("[1] 30");
  await expect.poll(() => textOf(".cm-lintRange-error")).toBe("lod");
});

test.each([
  ["the button", () => page.getByRole("button", { name: "Cancel" }).click()],
  ["Escape", () => page.keyboard.press("Escape")],
])("a long fit shows progress, %s cancels it, and the next run works", async (_how, cancel) => {
  await runScript(LONG_SCRIPT);
  await page.getByText(/^pass \d/).waitFor();
  expect(await page.getByRole("progressbar").isVisible()).toBe(true);
  await cancel();
  await status(/Cancelled/);
  await runScript("1 + 1");
  await status(/Done/);
  expect(await textOf("#output")).toContain("[1] 2");
});

test("served, it fits on several threads, to the same bits", async () => {
  const script = `set.seed(1); n = 1e6; x = rnorm(n); y = rpois(n, exp(x / 4))
    cat(sprintf("%.17g", coef(glm(y ~ x, poisson))))`;
  const fitted = async (): Promise<string> => {
    await runScript(script);
    await status(/Done/);
    return textOf("#output");
  };
  const alone = await fitted();
  expect(alone).toMatch(/ 0\.2[45]\d{12}/);

  const server = await preview({ root: "playground", preview: { host: "127.0.0.1", port: 0 } });
  try {
    page.removeAllListeners("request");
    await page.goto(server.resolvedUrls!.local[0]);
    await status(/Done/);
    // The first large fit starts the other threads, and the second has them.
    await fitted();
    if (availableParallelism() > 1)
      await expect.poll(() => page.workers().length, { timeout: 30_000 }).toBeGreaterThan(1);
    expect(await fitted()).toBe(alone);
  } finally {
    await server.close();
  }
});

test("Tab reaches every control, and leaves the editor", async () => {
  const reached: string[] = [];
  for (let press = 0; press < 9; press++) {
    await page.keyboard.press("Tab");
    reached.push(await page.evaluate(() => document.activeElement!.id || document.activeElement!.ariaLabel || ""));
  }
  expect(reached).toEqual(expect.arrayContaining(["example", "open", "run", "Script", "save", "scroller"]));
});

test("on a phone nothing reaches past the screen", async () => {
  await page.setViewportSize({ width: 340, height: 700 });
  await page.getByRole("button", { name: "Run" }).click();
  await status(/Done/);
  const edges = await page
    .locator("button, select, section, #plots svg")
    .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
  expect(Math.max(...edges)).toBeLessThanOrEqual(340);
});

test("the report is saved", async () => {
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save report").click()]);
  expect(readFileSync(await download.path(), "utf8")).toMatch(/bomberA6.*<svg/s);
});

test("an SVG from Node is well-formed XML, whatever its labels hold", async () => {
  const label = `<a href="x">&amp; ]]> '\u00a0\u0001\uffff\ud800`;
  const svg = toSvg(run("plot(factor(s), main = s, ylab = s); legend('top', s)", { s: label }).plots[0]);
  const title = await page.evaluate((text) => {
    const parsed = new DOMParser().parseFromString(text, "image/svg+xml");
    return (parsed.querySelector("parsererror") ?? parsed.querySelector("title"))?.textContent;
  }, svg);
  expect(title).toBe(`<a href="x">&amp; ]]> '\u00a0\\u0001\ufffd\ufffd`);
});
