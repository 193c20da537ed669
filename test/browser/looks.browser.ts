import { expect, test } from "vitest";
import { run } from "../../src/index";
import { toHtml, toSvg } from "../../src/plot/node";
import { inEachBrowser, page, PHONE, press, status } from "./page";

const CROWDED = `
  the_treatment_assigned_at_the_first_visit = rep(c("control", "low dose", "high dose"), 4)
  plot(lm(sin(1:12) ~ the_treatment_assigned_at_the_first_visit), "coefficients")
  barplot(1:4, names.arg = paste("A very long name for category", 1:4), sub = "Under it",
          main = "A long title that goes on and on past the edge of any phone")
  d = data.frame(x = c(1:20, 10, 10.1, 10.2), y = c(sin(1:20), 8, 8.05, 8.1), row.names = paste("Patient", 1:23))
  plot(lm(y ~ x, d))`;

/** The size at which the smallest text of the plots on show appears, in pixels. */
const smallestText = () =>
  page.locator(".plots svg:visible text").evaluateAll((all: SVGTextElement[]) => {
    const scaleOf = (svg: SVGSVGElement): number => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width;
    return Math.min(...all.map((text) => parseFloat(getComputedStyle(text).fontSize) * scaleOf(text.ownerSVGElement!)));
  });

inEachBrowser(() => {
  test("on a phone Run brings the results into view, and nothing reaches past the screen", async () => {
    await page.setViewportSize(PHONE);
    await press("Run");
    await status(/Done/);
    const topOf = async (selector: string) => (await page.locator(selector).boundingBox())!.y;
    expect(await topOf(".output >> nth=0")).toBeLessThan(PHONE.height / 2);
    const edges = await page
      .locator("button, select, section, .plots svg")
      .evaluateAll((all) => all.map((one) => one.getBoundingClientRect().right));
    expect(Math.max(...edges)).toBeLessThanOrEqual(PHONE.width);
    expect(await smallestText()).toBeGreaterThan(10);
    await press("↑ Script");
    expect(await topOf("#run")).toBeGreaterThan(0);
  });

  test("in the dark the Find panel is light on dark", async () => {
    await page.emulateMedia({ colorScheme: "dark" });
    await page.locator(".cm-content").press("ControlOrMeta+f");
    const looks = await page.locator(".cm-search :is(.cm-textfield, .cm-button)").evaluateAll((all) =>
      all.map((one) => {
        const { color, backgroundColor, backgroundImage } = getComputedStyle(one);
        const [ink, paper] = [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/g)![1]));
        return ink > 200 && paper < 50 && backgroundImage === "none";
      }),
    );
    expect(new Set(looks)).toEqual(new Set([true]));
  });

  test.each([PHONE.width, 700, 1280])("in a report %i pixels wide, text is legible, whole and clear", async (width) => {
    await page.goto("about:blank");
    await page.setViewportSize({ width, height: 700 });
    await page.setContent(toHtml(run(CROWDED)));
    expect(await page.locator("svg:visible").count()).toBe(6);
    expect(await smallestText()).toBeGreaterThan(10);
    const faults = await page.locator("svg:visible").evaluateAll((svgs) =>
      svgs.flatMap((svg) => {
        const edge = svg.getBoundingClientRect();
        const texts = [...svg.querySelectorAll("text")].map((text) => ({
          words: text.textContent,
          box: text.getBoundingClientRect(),
          // Firefox pads that box, so overlaps are judged by the letters' own.
          letters: text.getBBox(),
          place: text.getScreenCTM()!,
        }));
        const names = texts
          .filter(({ words }) => words.startsWith("Patient"))
          .map(({ words, letters: { x, y, width, height }, place }) => ({
            words,
            box: new DOMRect(place.e + x, place.f + y, width, height),
          }));
        const meet = (a: DOMRect, b: DOMRect): boolean =>
          Math.min(a.right, b.right) > Math.max(a.left, b.left) &&
          Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
        return [
          ...texts.filter(
            ({ box }) =>
              box.left < edge.left || box.right > edge.right || box.top < edge.top || box.bottom > edge.bottom,
          ),
          ...names.filter((name) => names.some((other) => other !== name && meet(name.box, other.box))),
        ].map(({ words }) => words);
      }),
    );
    expect(faults).toEqual([]);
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
});
