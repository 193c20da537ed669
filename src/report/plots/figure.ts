/** One plot as plain data, ready for `JSON.stringify`. `tildefit/plot` draws it. */
export interface Figure {
  readonly title?: string;
  /** A line under the label of the x axis, as R's `sub`. */
  readonly subtitle?: string;
  readonly x: Axis;
  readonly y: Axis;
  /** Drawn in order, so later layers lie on top. */
  readonly layers: readonly Layer[];
  /** The key, where it is not made of the layers that have a `name`. */
  readonly legend?: readonly LegendEntry[];
  readonly legendTitle?: string;
}

/** One axis of a figure. */
export interface Axis {
  readonly label?: string;
  /** The range shown. The default holds every layer. */
  readonly limits?: readonly [number, number];
  readonly log?: boolean;
  /** It has no ticks. */
  readonly hidden?: boolean;
  /** The values count days from 1970. */
  readonly dates?: boolean;
  /** The names of the positions 1, 2, 3 and so on. */
  readonly categories?: readonly string[];
}

/** The dash patterns, in the order of R's `lty` from 1. */
export const dashes = ["solid", "dashed", "dotted", "dotdash", "longdash", "twodash"] as const;

/** The shapes of points. */
export type Shape = "circle" | "square" | "triangle" | "diamond" | "plus" | "times" | "asterisk";

/** The sides of a point on which its text may stand, in the order of R's `pos` from 1. */
export const sides = ["below", "left", "above", "right"] as const;

/** How a layer looks. */
export interface Style {
  /** What the legend calls the layer. */
  readonly name?: string;
  /** A colour as R writes it, such as `"#0072b2"`, `"light green"` or `"grey40"`. */
  readonly color?: string;
  /** The outline of bars. */
  readonly border?: string;
  /** The width of lines, as R's `lwd`. */
  readonly width?: number;
  readonly dash?: (typeof dashes)[number];
  readonly shape?: Shape;
  /** Points are outlines. */
  readonly hollow?: boolean;
  /** The size of points and text, as R's `cex`. */
  readonly size?: number;
  /** The inside of hollow points. */
  readonly fill?: string;
  /** A character that is drawn in place of a shape. */
  readonly character?: string;
  /** Where text stands beside its point. With `"free"`, it is wherever no other text is. The default is on the point. */
  readonly side?: (typeof sides)[number] | "free";
  /** The gap between text and its point, in widths of a letter. */
  readonly offset?: number;
  /** How far text is turned anticlockwise, in degrees. */
  readonly angle?: number;
}

interface Coordinates extends Style {
  readonly x: readonly number[];
  readonly y: readonly number[];
}

/** A scatter. */
export interface Points extends Coordinates {
  readonly kind: "points";
  /** In a scatter that was thinned, how many rows each point stands for. */
  readonly counts?: readonly number[];
}

/** Points joined in order. A missing coordinate leaves a gap. */
export interface Line extends Coordinates {
  readonly kind: "line";
}

/** Text beside points. */
export interface Labels extends Coordinates {
  readonly kind: "labels";
  readonly text: readonly string[];
}

/** The area between two curves. */
export interface Band extends Style {
  readonly kind: "band";
  readonly x: readonly number[];
  readonly lower: readonly number[];
  readonly upper: readonly number[];
}

/** Rectangles or straight strokes, each from (x1, y1) to (x2, y2). */
export interface Spans extends Style {
  readonly kind: "bars" | "segments";
  readonly x1: readonly number[];
  readonly y1: readonly number[];
  readonly x2: readonly number[];
  readonly y2: readonly number[];
}

/** A straight line across the whole figure. As in R, on a logarithmic axis it relates the logarithms. */
export interface Slope extends Style {
  readonly kind: "slope";
  readonly intercept: number;
  readonly slope: number;
}

/** Horizontal or vertical lines across the whole figure. */
export interface Rules extends Style {
  readonly kind: "horizontal" | "vertical";
  readonly at: readonly number[];
}

/** One set of marks in one style. */
export type Layer = Points | Line | Labels | Band | Spans | Slope | Rules;

/** One item of a figure's key. */
export interface LegendEntry extends Style {
  readonly kind: Layer["kind"];
  readonly name: string;
  readonly textColor?: string;
}
