import * as Plot from "@observablehq/plot";
import { TildefitError } from "../errors";
import type { Figure } from "../report/plots/figure";
import { checkOptions } from "../suggest";
import { legendOf } from "./legend";
import { marksOf } from "./marks";
import { type Scale, scaleOf, tickWidth } from "./scales";
import { displayText, FONT_SIZE } from "./text";

/** The size of a drawing, in pixels. */
export interface RenderOptions {
  /** The default is 640. */
  readonly width?: number;
  /** The default is two thirds of the width, or more if there are many categories to list. */
  readonly height?: number;
}

const MARGIN_RIGHT = 24;
const TITLE_HEIGHT = 30;
const SLANT = 35;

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
  return { ticks, text: tickTexts, tickSize: 4, label: null, color: "#52606d" };
}

/** Draws a figure as one SVG element of `document`, with its title, axes and legend inside. */
export function draw(figure: Figure, options: RenderOptions, document: Document): SVGSVGElement {
  checkArguments(figure, options);
  const listed = Math.min(figure.y.categories?.length ?? 0, 100);
  const { width = 640, height = Math.max(Math.round((2 * width) / 3), 280, 110 + 20 * listed) } = options;
  const up = scaleOf(figure, "y", height - 100);
  const marginLeft = Math.round(Math.min(tickWidth(up) + (figure.y.label ? 38 : 16), width / 2));
  const frameWidth = width - marginLeft - MARGIN_RIGHT;
  const across = scaleOf(figure, "x", frameWidth);
  const slanted = tickWidth(across) * across.ticks.length > frameWidth;
  const marginBottom = Math.round(
    (figure.x.label ? 48 : 28) + (slanted ? tickWidth(across) * Math.sin((SLANT * Math.PI) / 180) : 0),
  );
  const legend = legendOf(figure, frameWidth);
  const titleLines = figure.title ? figure.title.split("\n").length : 0;
  const marginTop = 12 + legend.height + (titleLines && TITLE_HEIGHT + 15 * (titleLines - 1));
  const caption = (text: string | undefined, room: number, placement: Plot.TextOptions): Plot.Markish =>
    text
      ? Plot.text([displayText(text)], {
          lineWidth: room / Number(placement.fontSize ?? FONT_SIZE),
          textOverflow: "ellipsis",
          ...placement,
        })
      : null;

  const svg = Plot.plot({
    document,
    width,
    height,
    marginTop,
    marginRight: MARGIN_RIGHT,
    marginBottom,
    marginLeft,
    x: across.options,
    y: up.options,
    marks: [
      figure.x.categories ? null : Plot.gridX(across.ticks, { strokeOpacity: 0.07 }),
      Plot.gridY(up.ticks, { strokeOpacity: 0.07 }),
      figure.layers.map((layer) => marksOf(layer, across, up)),
      Plot.frame({ stroke: "#9aa5b1" }),
      Plot.axisX({ ...axisOptions(across), tickRotate: slanted ? -SLANT : 0 }),
      Plot.axisY(axisOptions(up)),
      caption(figure.title, frameWidth, { frameAnchor: "top-left", dy: 15 - marginTop, fontSize: 15, fontWeight: 600 }),
      caption(figure.x.label, frameWidth, { frameAnchor: "bottom", dy: marginBottom - 10 }),
      caption(figure.y.label, height - marginTop, {
        frameAnchor: "left",
        dx: 14 - marginLeft,
        rotate: -90,
        textAnchor: "middle",
      }),
      legend.marks,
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
