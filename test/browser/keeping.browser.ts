import { utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import {
  address,
  drop,
  folder,
  inEachBrowser,
  output,
  page,
  press,
  runScript,
  script,
  status,
  textOf,
  write,
} from "./page";

const pick = (label: string) => page.locator("#picker").selectOption({ label });
const ownTitles = () => page.locator('optgroup[label="Your scripts"] option').allTextContents();

async function pickOwn(start: string): Promise<void> {
  await pick((await ownTitles()).find((title) => title.startsWith(start))!);
}

async function sharedLink(): Promise<string> {
  await press("Share…");
  const link = await page.locator("#address").inputValue();
  await press("Close");
  return link;
}

inEachBrowser((browser) => {
  test("a script outlasts a reload and Back, and waits to be run", async () => {
    await write("mine = 1");
    await page.reload();
    await status(/Press Run/);
    expect(await script()).toBe("mine = 1");
    await page.goto("about:blank");
    await page.evaluate(() => history.back());
    await status(/Press Run/);
    expect(await script()).toBe("mine = 1");
  });

  test("picking an example, editing it and undoing lose no script", async () => {
    await write("mine = 1");
    await pick("Diagnostics");
    await status(/Done/);
    await write("other = 2");
    await pickOwn("mine");
    await page.locator(".cm-content").press("ControlOrMeta+z");
    expect(await script()).toBe("mine = 1");
    await pickOwn("other");
    expect(await script()).toBe("other = 2");
  });

  test("Delete asks, and removes one script", async () => {
    await write("first = 1");
    await press("New");
    await write("second = 2");
    page.once("dialog", (dialog) => void dialog.accept());
    await press("Delete");
    await expect.poll(ownTitles).toEqual([expect.stringMatching(/^first/)]);
    expect(await script()).toBe("first = 1");
  });

  test("a second tab follows the edits of the first", async () => {
    await write("mine = 1");
    const other = await page.context().newPage();
    await other.goto(address);
    await write("mine = 2");
    await other.locator(".cm-line", { hasText: "mine = 2" }).waitFor();
  });

  test.each(["the same page", "a new page"])(
    "a link opened in %s neither runs nor replaces a script",
    async (where) => {
      const shared = 'cat("é + 100% & #1 <b>")\nread.csv("davis.csv")';
      await drop("davis.csv", "secret\n8675309\n");
      await write(shared);
      const link = await sharedLink();
      expect(link).not.toMatch(/secret|8675309/);
      await write("mine = 1");
      if (where === "a new page") await page.goto("about:blank");
      await page.goto(link);
      await page.getByText("came from a link").waitFor();
      expect([await script(), await output(), await textOf("#status")]).toEqual([
        shared,
        "",
        "Press Run to see the results",
      ]);
      expect(await page.locator("#wanted button").count()).toBe(where === "a new page" ? 1 : 0);

      await write("theirs = 2");
      await page.reload();
      await status(/Press Run/);
      expect(await script()).toBe("theirs = 2");
      await pickOwn("mine");
      expect(await script()).toBe("mine = 1");
    },
  );

  test("a dropped file is read in its own encoding, and its names stay text", async () => {
    await drop("my data.csv", Buffer.from("\ufeffgröße;<img src=x>\n1,5;2\n2,5;4\n4,5;8\n", "utf16le"));
    expect(await page.locator("th").allInnerTexts()).toEqual(["größe", "<img src=x>"]);

    await runScript('d = read.csv("my data.csv"); plot(d); mean(d$größe)');
    expect(await output()).toContain("2.833333");
    expect(await page.locator(".plots text").allTextContents()).toContain("<img src=x>");
    expect(await page.locator("img[src=x]").count()).toBe(0);
  });

  test("each opened file gets a variable that the script does not use", async () => {
    await write("d = 1; d2 = read.csv('data/a.csv')");
    await drop("a.csv", "x\n1\n");
    await drop("b.csv", "y\n2\n");
    expect(await script()).toBe(`d = 1; d2 = read.csv('data/a.csv')\n\nd3 = read.csv("b.csv")\nstr(d3)\nsummary(d3)\n`);
    expect(await textOf("#error")).toBe("");
  });

  test("a user's davis.csv and the example's are never taken for each other", async () => {
    await drop("davis.csv", "own\n1\n2\n");
    expect(await output()).toContain("2 obs.");
    await pick("Diagnostics");
    await status(/Done/);
    expect(await textOf("#tables")).toContain("200 rows");

    await pickOwn("d = read");
    await page.reload();
    await status(/Press Run/);
    expect(await textOf("#wanted button")).toBe("Open davis.csv…");
    await press("Run");
    await status(/error/);
    expect(await textOf("#error")).toContain('"davis.csv" is not open');
  });

  test("a file that is corrected on the disk is read whole, or asked for again", async () => {
    const path = join(folder, "a.csv");
    writeFileSync(path, "x\n1\n2\n");
    utimesSync(path, 1e9, 1e9);
    await page.locator("#file").setInputFiles(path);
    await page.locator(".output", { hasText: "2 obs." }).waitFor();
    writeFileSync(path, "x\n1\n2000\n3\n");
    await press("Run");
    await status(/Done|error/);
    if (browser === "Chromium") {
      expect(await textOf("#error")).toContain('"a.csv" has changed');
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press("Open a.csv…")]);
      await chooser.setFiles(path);
      await status(/Done/);
    }
    expect(await output()).toContain("1 2000 3");
  });
});
