#!/usr/bin/env node
import { CommanderError } from "commander";
import { createProgram } from "./program";
import { isInterruption, showError } from "./terminal";

const Exit = { failure: 1, usage: 2, interrupted: 130 };

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  // A reader such as `head` may stop early.
  if (error.code !== "EPIPE") showError(error);
  process.exit(error.code === "EPIPE" ? 0 : Exit.failure);
});

try {
  if (process.argv.length === 2 && process.stdin.isTTY) await (await import("./prompt")).prompt();
  else await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode && Exit.usage;
  else {
    showError(error);
    process.exitCode = isInterruption(error) ? Exit.interrupted : Exit.failure;
  }
}
