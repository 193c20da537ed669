import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { preview } from "vite";
import { expect, test } from "vitest";
import { drop, folder, inEachBrowser, output, page, press, runScript, script, status, textOf, write } from "./page";

/** A script that keeps the worker busy for minutes, fitting one model after another. */
const LONG_SCRIPT = `plot(1:3); n = 5e5; d = data.frame(x = rnorm(n), y = runif(n) < 0.5)\n${"m = glm(y ~ x, binomial, d)\n".repeat(1000)}`;

inEachBrowser((browser) => {
  test("it opens on the aircraft summary and its plots", async () => {
    expect(await output()).toMatch(/bomberA6 +0\.568772 +0\.504372/);
    expect(await page.getByRole("img", { name: "Effect of load" }).count()).toBe(1);
    expect(await textOf("#tables")).toContain("d: 30 rows, 4 columns");
  });

  test("every example runs and draws", async () => {
    const count = await page.locator("option").count();
    for (let index = 1; index < count; index++) {
      await page.locator("#picker").selectOption({ index });
      await status(/Done|error/);
      expect(await textOf("#error")).toBe("");
      expect(await page.locator(".warning", { hasText: "does not draw" }).count()).toBe(0);
      expect(await page.locator(".plots svg").count()).toBeGreaterThan(0);
    }
  });

  test("an error leaves the output, warnings and plots of earlier lines, in order", async () => {
    await runScript('1 + 1\nplot(0:2, log = "y")\n2 + 2\nabsent\n3 + 3');
    const parts = await page
      .locator("#scroller :is(.output, .warning, svg, #error):not(:empty)")
      .evaluateAll((all) => all.map((one) => (one.localName === "svg" ? "plot" : one.textContent)));
    expect(parts).toEqual([
      "[1] 2",
      expect.stringMatching(/logarithmic/),
      "plot",
      "[1] 4",
      expect.stringMatching(/absent/),
    ]);
  });

  test("a rerun keeps the reader's place", async () => {
    await page.locator("#scroller").evaluate((scroller) => (scroller.scrollTop = 700));
    await press("Run");
    await status(/Done/);
    expect(await page.locator("#scroller").evaluate((scroller) => scroller.scrollTop)).toBe(700);
  });

  test("errors are underlined in place: of syntax while typing, and others after a run", async () => {
    await write("x = 1\ny = x +* 2");
    expect(await textOf(".cm-lintRange-error")).toBe("*");

    await runScript('d = read.csv("aircraft.csv"); nrow(d)\nlm(damage ~ lod, d)');
    expect(await page.getByRole("alert").innerText()).toContain('Did you mean "load"?');
    expect(await output()).toContain("[1] 30");
    expect(await textOf("#tables")).toContain("d: 30 rows");
    await expect.poll(() => textOf(".cm-lintRange-error"), { timeout: 30_000 }).toBe("lod");
  });

  test.each([
    ["d$exp", ["Tab"], "d$experience"],
    ["hatv", ["ArrowDown", "Enter"], "hatvalues"],
    ["z = pi", ["Enter"], "z = pi\n"],
    ["y ~ dam", ["Enter"], "y ~ dam\n"],
    ["y ~ `Dose (", ["Tab"], "y ~ `Dose (mg)`"],
    ["lm(`Dose (mg)` ~ `exp", ["Tab"], "lm(`Dose (mg)` ~ experience)"],
    ["y ~ Dos", ["Tab"], "y ~ `Dose (mg)`"],
  ])("typing %s and then %j gives %j", async (typed, keys, expected) => {
    await drop("a.csv", "Dose (mg),experience,damage,pitch\n1,2,3,4\n");
    await write("");
    await page.keyboard.type(typed);
    await page.locator(".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled)").waitFor();
    for (const key of keys) await page.keyboard.press(key);
    expect(await script()).toBe(expected);
  });

  test.each([
    ["the button", () => press("Cancel")],
    ["Escape", () => page.keyboard.press("Escape")],
  ])("a long fit shows progress, %s cancels it, and the next run works", async (_how, cancel) => {
    await runScript(LONG_SCRIPT, /Running/);
    await page.getByText(/^pass \d/).waitFor();
    expect(await page.getByRole("progressbar").isVisible()).toBe(true);
    await cancel();
    await status(/Cancelled/);
    expect(await page.locator(".plots svg").count()).toBe(1);
    await runScript("1 + 1");
    expect(await output()).toBe("[1] 2");
  });

  test("served, it fits on several threads, to the same bits", async () => {
    const fitted = async (): Promise<string> => {
      await runScript(`set.seed(1); n = 1e6; x = rnorm(n); y = rpois(n, exp(x / 4))
        cat(sprintf("%.17g", coef(glm(y ~ x, poisson))))`);
      return output();
    };
    const alone = await fitted();
    expect(alone).toMatch(/ 0\.2[45]\d{12}/);

    const server = await preview({ root: "playground", preview: { host: "127.0.0.1", port: 0 } });
    try {
      page.removeAllListeners("request");
      await page.goto(server.resolvedUrls!.local[0]);
      await status(/Done/);
      // The first large fit starts the other threads, and the second has them. Firefox does not list a worker's workers.
      await fitted();
      if (availableParallelism() > 1 && browser === "Chromium")
        await expect.poll(() => page.workers().length, { timeout: 30_000 }).toBeGreaterThan(1);
      expect(await fitted()).toBe(alone);
    } finally {
      await server.close();
    }
  });

  test("Tab reaches every control, and leaves the editor", async () => {
    const reached: string[] = [];
    while (!reached.includes("scroller") && reached.length < 15) {
      await page.keyboard.press("Tab");
      reached.push(await page.evaluate(() => document.activeElement!.id || document.activeElement!.ariaLabel || ""));
    }
    expect(reached).toEqual(
      expect.arrayContaining(["picker", "new", "open", "share", "run", "Script", "save", "scroller"]),
    );
  });

  test("the report is saved", async () => {
    await press("Save report");
    const saved = (): string =>
      readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), "utf8"))
        .join();
    await expect.poll(saved, { timeout: 30_000 }).toMatch(/bomberA6.*<svg/s);
  });
});
