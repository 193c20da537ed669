import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, firefox } from "playwright-core";

/** The program that an environment variable names, or else the first of `names` on the path. */
function program(variable: string, names: readonly string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const path = process.env[variable] ?? candidates.find((candidate) => existsSync(candidate));
  if (!path) throw new Error(`No ${names[0]} is on the path. Install it, or name one in the variable ${variable}.`);
  return path;
}

/** Starts each browser as the system has it. */
export const launchers = {
  Chromium: (downloadsPath?: string): Promise<Browser> =>
    chromium.launch({
      downloadsPath,
      executablePath: program("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]),
      args: ["--disable-gpu", "--disable-quic"],
    }),
  // This channel speaks WebDriver BiDi, and so needs no build of Playwright's own. Playwright is held at 1.64, since
  // later releases send a command, emulation.setMediaFeaturesOverride, that Firefox 153 lacks.
  Firefox: (downloadsPath?: string): Promise<Browser> =>
    firefox.launch({
      downloadsPath,
      channel: "moz-firefox",
      executablePath: program("FIREFOX", ["firefox", "firefox-esr"]),
      // Dark, which cannot be asked for later, and with no cache for Back, in which Playwright would lose the page.
      firefoxUserPrefs: {
        "layout.css.prefers-color-scheme.content-override": 0,
        "browser.sessionhistory.max_total_viewers": 0,
      },
    }),
};
