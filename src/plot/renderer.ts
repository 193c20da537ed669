import type { Figure } from "../report/plots/figure";
import { type ReportOptions, reportText } from "./page";
import { draw, type RenderOptions, svgText } from "./render";
import type { Transcript } from "./sections";

/** The functions of `tildefit/plot`, which differ between a page and Node only in the document that they draw in. */
export interface Renderer {
  /** Draws a figure as an SVG element, with its title, axes and legend inside. */
  renderPlot(figure: Figure, options?: RenderOptions): SVGSVGElement;
  /** A figure as the text of a stand-alone SVG file. */
  toSvg(figure: Figure, options?: RenderOptions): string;
  /** The result of `run` as one self-contained page of its code, output and plots. */
  toHtml(result: Transcript, options?: ReportOptions): string;
}

export function rendererIn(getDocument: () => Document): Renderer {
  return {
    renderPlot: (figure, options = {}) => draw(figure, options, getDocument()),
    toSvg: (figure, options = {}) => svgText(figure, options, getDocument()),
    toHtml: (result, options = {}) => reportText(result, options, getDocument()),
  };
}
