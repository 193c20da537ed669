import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser, BrowserContext, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect } from "vitest";
import { launchers } from "./browsers";

/** Opened from the disk, which shows that it needs no server. */
export const address = new URL("../../playground/dist/index.html", import.meta.url).href;

export const PHONE = { width: 340, height: 700 };

/** The playground, in a browser that has not seen it before. It is new for each test. */
export let page: Page;

/** A folder for the files that tests make and the browser saves. */
export let folder: string;

/** Declares tests for each browser. Each starts on the first example, and fails on an error or a request of the page. */
export function inEachBrowser(declare: (name: string) => void): void {
  describe.each(Object.entries(launchers))("%s", (name, launch) => {
    let browser: Browser;
    let context: BrowserContext;
    let troubles: string[];
    beforeAll(async () => {
      folder = mkdtempSync(join(tmpdir(), "tildefit-"));
      browser = await launch(folder);
    });
    afterAll(async () => {
      await browser.close();
      rmSync(folder, { recursive: true, force: true });
    });
    beforeEach(async () => {
      context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
      context.setDefaultTimeout(90_000);
      page = await context.newPage();
      troubles = [];
      // Firefox reports @stdlib's probes for eval, which the page forbids and it does without.
      page.on("pageerror", ({ message }) => void (/blocked a JavaScript eval/.test(message) || troubles.push(message)));
      page.on("console", (message) => void (message.type() === "error" && troubles.push(message.text())));
      page.on("request", (request) => void (/^(http|ws)/.test(request.url()) && troubles.push(request.url())));
      await page.goto(address);
      await status(/Done/);
    });
    afterEach(async () => {
      await context.close();
      expect(troubles).toEqual([]);
    });
    declare(name);
  });
}

export const textOf = (selector: string): Promise<string> => page.locator(selector).innerText();
export const status = (pattern: RegExp): Promise<void> =>
  page.getByRole("status").filter({ hasText: pattern }).waitFor();
export const press = (name: string): Promise<void> => page.getByRole("button", { name, exact: true }).click();
export const output = async (): Promise<string> => (await page.locator(".output").allTextContents()).join("\n");
export const script = async (): Promise<string> => (await page.locator(".cm-line").allTextContents()).join("\n");

export async function write(text: string): Promise<void> {
  await page.getByRole("textbox", { name: "Script" }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("Backspace");
  await page.keyboard.insertText(text);
}

export async function runScript(text: string, until = /Done|error/): Promise<void> {
  await write(text);
  await page.keyboard.press("ControlOrMeta+Enter");
  await status(until);
}

/** Drops a file on the editor. */
export async function drop(name: string, content: string | Buffer): Promise<void> {
  await page.locator(".cm-content").evaluate(
    (editor, { name, bytes }) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      editor.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    },
    { name, bytes: [...Buffer.from(content)] },
  );
  await status(/Done|error|Press Run/);
}
