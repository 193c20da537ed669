import { describe, expect, it } from "vitest";
import type { FrameSpec } from "../../src/design/prepare";
import { prepared } from "./helpers";

/** The inputs that a response gives, by name. The expected ones are R's `unclass(Surv(...))`. */
function inputsOf(response: string, data: object, more: Partial<FrameSpec> = {}): Record<string, number[]> {
  const { frame, chunk } = prepared(`${response} ~ 1`, data, { allowsCensoring: true, ...more });
  return Object.fromEntries(frame.inputs.map(({ name, slot }) => [name, [...chunk!.numbers[slot]]]));
}

describe("Surv() as a response", () => {
  const t = [5, 6, 7];

  it.each([
    ["Surv(t, s)", [1, 0, 1], [1, 0, 1]],
    ["Surv(t, s)", [2, 1, 2], [1, 0, 1]],
    ["Surv(t, s)", [1, 1, 1], [1, 1, 1]],
    ["survival::Surv(time = t, event = s)", [true, false, true], [1, 0, 1]],
    ["Surv(t, s == 2)", [2, 0, 1], [1, 0, 0]],
    ['Surv(t, s, type = "left")', [1, 0, 1], [1, 2, 1]],
    ["Surv(t)", [0, 0, 0], [1, 1, 1]],
  ])("reads %s with the status %j", (response, s, status) => {
    expect(inputsOf(response, { t, s })).toEqual({ y: t, ".status": status });
  });

  it("decides the coding before the subset", () => {
    const subset = { kind: "name", name: "keep" } as const;
    const data = { t, s: [1, 1, 2], keep: [true, true, false] };
    expect(inputsOf("Surv(t, s)", data, { subset })[".status"]).toEqual([0, 0]);
  });

  it("reads intervals, with open ends and without the rows that have none", () => {
    const data = { a: [1, null, 3, 4, null, -Infinity], b: [2, 5, null, 4, null, 6] };
    expect(inputsOf('Surv(a, b, type = "interval2")', data)).toEqual({
      y: [1, 5, 3, 4, 6],
      ".status": [3, 2, 0, 1, 2],
      ".upper": [2, 5, 3, 4, 6],
    });
    expect(inputsOf('Surv(t, b, s, type = "interval")', { t, b: [null, 8, null], s: [0, 3, 2] })).toEqual({
      y: t,
      ".status": [0, 3, 2],
      ".upper": [5, 8, 7],
    });
  });

  it("reads late entry, and leaves out a censored row with no time at risk", () => {
    expect(inputsOf("Surv(a, t, s, origin = 1)", { a: [1, 6, 2], t, s: [1, 0, 0] })).toEqual({
      y: [4, 6],
      ".status": [1, 0],
      ".entry": [0, 1],
    });
  });

  it.each([
    ["Surv(t, s)", /status s is neither 0 nor 1 in row 3\..*s == 2/],
    ["Surv(a, t, s > 0)", /end t is before the start a in row 2/],
    ['Surv(a, t, type = "interval2")', /end t is before the start a in row 2/],
    ["Surv(t, t, s > 0)", /no time at risk.* in row 2/],
    ["Surv(t, factor(s))", /write a condition/],
    ['Surv(t, s, type = "rigth")', /type must be one of/],
  ])("refuses %s", (response, message) => {
    expect(() => inputsOf(response, { t, s: [0, 1, 2], a: [1, 9, 1] })).toThrow(message);
  });

  it("gives the impossible row as a field of the error", () => {
    expect(() => inputsOf("Surv(t, s)", { t, s: [0, 2, 1] })).toThrow(expect.objectContaining({ row: 2 }));
  });

  it("is refused by a model that would ignore the censoring", () => {
    expect(() => prepared("Surv(t, s) ~ 1", { t, s: [0, 1, 1] })).toThrow(/is censored/);
  });
});
