import { parseHTML } from "linkedom";
import { rendererIn } from "./renderer";

export type { ReportOptions } from "./page";
export type { RenderOptions } from "./render";
export type { Transcript } from "./sections";

/** Draws figures in Node, which has no document of its own. */
export const { renderPlot, toSvg, toHtml } = rendererIn(() => parseHTML("<html></html>").document);
