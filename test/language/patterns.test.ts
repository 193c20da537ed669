import { expect, test } from "vitest";
import { run } from "../../src/index";

test.each([
  ["(a", 'lacks a ")"'],
  ["a)", 'stray ")"'],
  ["[a", 'stray "["'],
  ["*a", 'stray "*"'],
  ["[z-a]", "means nothing"],
  ["(?=a)", "looks around"],
  ["(a)\\1", "refers back"],
  ["((a{99}){99}){99}", "repeats too much"],
  ["(){99999999999}", "repeats too much"],
  ["(".repeat(5000), "is longer than"],
])("a pattern that cannot be matched is refused: %#", (pattern, message) => {
  expect(() => run('grepl(pattern, "a")', { pattern })).toThrow(message);
});

test("a substitution cannot outgrow the limits", () => {
  const x = "a".repeat(1000);
  expect(() => run('y <- gsub("a", x, x)', { x }, { limits: { allocation: 500_000 } })).toThrow(/bytes/);
});

test("a backslash may stand before any character that is not a letter of ASCII", () => {
  expect(run("gsub(pattern, '', '€5 £6')", { pattern: "\\€|[\\£]" }).value).toBe("5 6");
});
