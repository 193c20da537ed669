import * as Plot from "@observablehq/plot";
import { TildefitError } from "../errors";
import type { Figure } from "../report/plots/figure";
import { checkOptions } from "../suggest";
import { layoutOf, SLANT, TITLE_SIZE } from "./layout";
import { marksOf } from "./marks";
import type { Scale } from "./scales";
import { displayText, FONT_SIZE, LINE_HEIGHT, lineCount } from "./text";

/** The size of a drawing, in pixels. */
export interface RenderOptions {
  /** The default is 640. */
  readonly width?: number;
  /** The default is two thirds of the width, or more if the labels need it. */
  readonly height?: number;
}

function checkArguments(figure: Figure, options: RenderOptions): void {
  if (!Array.isArray(figure?.layers) || !figure.x || !figure.y) {
    throw new TildefitError("bad-argument", "Only a figure can be drawn, such as one of the plots that run() returns.");
  }
  checkOptions("renderPlot", options, ["width", "height"]);
  for (const [name, pixels = 200] of Object.entries(options)) {
    if (pixels >= 200 && pixels <= 20_000) continue;
    throw new TildefitError("bad-argument", `${name} must be from 200 to 20000 pixels, not ${pixels}.`);
  }
}

function axisOptions({ ticks, tickTexts }: Scale): Plot.AxisXOptions & Plot.AxisYOptions {
  return { ticks, text: tickTexts, tickSize: 4, lineHeight: 1.05, label: null, color: "#52606d" };
}

/** Draws a figure as one SVG element of `document`, with its title, axes and legend inside. */
export function draw(figure: Figure, options: RenderOptions, document: Document): SVGSVGElement {
  checkArguments(figure, options);
  const layout = layoutOf(figure, options.width ?? 640, options.height);
  const { width, height, margins, across, up, captions } = layout;
  const caption = (text: string, placement: Plot.TextOptions): Plot.Markish =>
    text ? Plot.text([text], { lineHeight: LINE_HEIGHT / FONT_SIZE, ...placement }) : null;
  const foot = margins.marginBottom - 8;

  const svg = Plot.plot({
    document,
    width,
    height,
    ...margins,
    x: across.options,
    y: up.options,
    marks: [
      figure.x.categories ? null : Plot.gridX(across.ticks, { strokeOpacity: 0.07 }),
      Plot.gridY(up.ticks, { strokeOpacity: 0.07 }),
      figure.layers.map((layer) => marksOf(layer, layout)),
      Plot.frame({ stroke: "#9aa5b1" }),
      Plot.axisX({ ...axisOptions(across), tickRotate: layout.slanted ? -SLANT : 0 }),
      Plot.axisY(axisOptions(up)),
      caption(captions.title, {
        frameAnchor: "top-left",
        dx: layout.headingLeft - margins.marginLeft,
        dy: 13 - margins.marginTop,
        fontSize: TITLE_SIZE,
        fontWeight: 600,
      }),
      caption(captions.x, {
        frameAnchor: "bottom",
        dx: layout.footShift,
        dy: foot - LINE_HEIGHT * lineCount(captions.subtitle),
      }),
      caption(captions.subtitle, { frameAnchor: "bottom", dx: layout.footShift, dy: foot, fontStyle: "italic" }),
      caption(captions.y, {
        frameAnchor: "left",
        dx: 7 - margins.marginLeft,
        rotate: -90,
        textAnchor: "middle",
        lineAnchor: "top",
      }),
      layout.legend.marks,
    ],
  }) as SVGSVGElement;

  // Attributes and a painted background, so that the file looks the same in any viewer and on a dark page.
  const attributes = { role: "img", color: "#1f2933", "font-size": `${FONT_SIZE}` };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  const [title, background] = ["title", "rect"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  title.textContent = displayText(figure.title || `${figure.y.label ?? "y"} against ${figure.x.label ?? "x"}`);
  for (const [name, value] of Object.entries({ width, height, fill: "white" }))
    background.setAttribute(name, `${value}`);
  svg.prepend(title, background);
  return svg;
}

/** Positions are written to a hundredth of a pixel, which halves the size of a scatter. */
function roundPositions(svg: SVGSVGElement): void {
  for (const element of svg.querySelectorAll("circle, rect, path, line, text")) {
    for (const { name, value } of [...element.attributes]) {
      const rounded = value.replace(/\d+\.\d{3,}(?![\de])/g, (digits) => `${Number(Number(digits).toFixed(2))}`);
      if (rounded !== value) element.setAttribute(name, rounded);
    }
  }
}

/** A figure as the text of a stand-alone SVG file. */
export function svgText(figure: Figure, options: RenderOptions, document: Document): string {
  const svg = draw(figure, options, document);
  roundPositions(svg);
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  // The one entity of HTML's serialiser that XML does not know.
  return svg.outerHTML.replaceAll("&nbsp;", "&#160;");
}
