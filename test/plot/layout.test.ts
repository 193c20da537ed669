import { describe, expect, test } from "vitest";
import { run } from "../../src/index";
import { layoutOf } from "../../src/plot/layout";
import { shortened, textWidth, wrapped } from "../../src/plot/text";

const long = "the_treatment_that_was_assigned_at_the_first_visit";

describe("names that are too long stay different", () => {
  test.each([
    ["end", (level: string) => long + level],
    ["start", (level: string) => level + long],
    ["middle", (level: string) => `${long}${level}:${long}`],
  ])("if they differ at the %s", (_where, nameOf) => {
    const names = shortened(["A", "B", "C"].map(nameOf), 150);
    expect(new Set(names).size).toBe(3);
    expect(Math.max(...names.map(textWidth))).toBeLessThanOrEqual(150);
  });
});

test.each([320, 640])("at %i pixels a coefficient's name keeps its level", (width) => {
  const { plots } = run(`${long} = rep(c("control", "low", "high"), 3); plot(lm(sin(1:9) ~ ${long}), "coefficients")`);
  const names = layoutOf(plots[0], width).up.tickTexts.map((text) => text.replaceAll("\n", ""));
  expect(names).toEqual([expect.stringMatching(/visitlow$/), expect.stringMatching(/visithigh$/)]);
});

test("a caption is wrapped at its spaces, and a wide letter takes the room of two", () => {
  expect(wrapped("load, at bomber = A4", textWidth("load, at bomber"), 3)).toBe("load, at\nbomber = A4");
  expect(wrapped("日本語の名前", textWidth("abcdefg"), 3)).toBe("日本語\nの名前");
});
