import { TildefitError } from "../errors";
import type { TidyRow } from "../inference/coefficient-tests";
import { fixed } from "../numeric/decimals";
import { checkChoice } from "../suggest";
import type { TextTable } from "./text-table";

/** What one model brings to a table of models. */
export interface ModelResults {
  readonly label: string;
  readonly coefficients: readonly TidyRow[];
  readonly glance: object;
  /** Text by its label, such as which factors are absorbed. */
  readonly lines?: ReadonlyMap<string, string>;
}

/** What a table of models shows. */
export interface ModelTableFormat {
  /** Decimals of estimates and their statistics. The default is 3. */
  readonly fmt?: number;
  /** A coefficient's first row: a name such as `"estimate"`, or text with names in braces, as in `"{estimate}{stars}"`. */
  readonly estimate?: string;
  /** Its further rows, in the same way. The default is `"std.error"`. */
  readonly statistic?: string | readonly string[];
  /** Marks for p-values under 0.1, 0.05, 0.01 and 0.001, or one's own, as in `{ "*": 0.05 }`. */
  readonly stars?: boolean | Readonly<Record<string, number>>;
  /** The coefficients to show, in order, and perhaps their labels. */
  readonly coefMap?: readonly string[] | Labels;
  readonly coefRename?: Labels;
  /** The statistics of the fit to show, in order, such as `"nobs"` and `"r.squared"`. */
  readonly gofMap?: readonly string[];
  readonly title?: string;
  readonly notes?: string | readonly string[];
}

export type Labels = Readonly<Record<string, string>> | ReadonlyMap<string, string>;

/** Which coefficients, and which statistics of the fit, are left out. */
export type Omissions = Readonly<Record<"coefficient" | "statistic", (name: string) => boolean>>;

/** One line of a table of models. */
export interface ModelTableRow {
  readonly part: "estimates" | "gof";
  readonly term: string;
  /** What the line shows of a coefficient. */
  readonly statistic: string;
  /** One for each model, empty where a model has no such number. */
  readonly cells: readonly string[];
}

const STARS = { "+": 0.1, "*": 0.05, "**": 0.01, "***": 0.001 };

const marksOf = ({ stars }: ModelTableFormat): [string, number][] =>
  Object.entries(typeof stars === "object" ? stars : STARS).sort((a, b) => b[1] - a[1]);

const FIELDS = {
  estimate: "estimate",
  "std.error": "stdError",
  statistic: "statistic",
  "p.value": "pValue",
  "conf.low": "confLow",
  "conf.high": "confHigh",
} as const;
const fieldNames = Object.keys(FIELDS) as (keyof typeof FIELDS)[];

/** The text of each of a coefficient's rows, with names in braces. */
export function templatesOf({ estimate = "estimate", statistic = "std.error", stars }: ModelTableFormat): string[] {
  return [estimate, statistic].flat().map((text, row) => {
    if (text.includes("{")) return text;
    const name = checkChoice(row === 0 ? "estimate" : "statistic", text, [...fieldNames, "conf.int"]);
    if (name === "conf.int") return "[{conf.low}, {conf.high}]";
    return row > 0 ? `({${name}})` : `{${name}}${stars ? "{stars}" : ""}`;
  });
}

/** A template filled in, or nothing if the coefficient lacks all of its numbers. */
function cellOf(template: string, row: TidyRow, format: ModelTableFormat): string {
  const { fmt = 3 } = format;
  let isKnown = false;
  const text = template.replace(/\{([^{}]*)\}/g, (_, written: string) => {
    const name = checkChoice("A name in braces", written, [...fieldNames, "stars"]);
    if (name === "stars") return marksOf(format).findLast(([, level]) => row.pValue < level)?.[0] ?? "";
    const value = row[FIELDS[name]] ?? NaN;
    isKnown ||= !Number.isNaN(value);
    return name === "p.value" && value < 10 ** -fmt ? `<${fixed(10 ** -fmt, fmt)}` : fixed(value, fmt);
  });
  return isKnown ? text : "";
}

const labelsOf = (labels: readonly string[] | Labels = {}): Map<string, string> =>
  Array.isArray(labels)
    ? new Map(labels.map((term) => [term, term]))
    : new Map(labels instanceof Map ? labels : Object.entries(labels));

function coefficientRows(models: readonly ModelResults[], format: ModelTableFormat, omit: Omissions): ModelTableRow[] {
  const [chosen, renamed] = [format.coefMap && labelsOf(format.coefMap), labelsOf(format.coefRename)];
  // Coefficients share a line if they share a label. One that a model repeats gets a further line.
  const lines = new Map<string, TidyRow[][]>([...(chosen?.values() ?? [])].map((label) => [label, []]));
  models.forEach(({ coefficients }, column) => {
    for (const row of coefficients) {
      const label = chosen ? chosen.get(row.term) : (renamed.get(row.term) ?? row.term);
      if (label === undefined || omit.coefficient(row.term) || Number.isNaN(row.estimate)) continue;
      const shared = lines.get(label) ?? lines.set(label, []).get(label)!;
      (shared.find((line) => !line[column]) ?? shared[shared.push([]) - 1])[column] = row;
    }
  });
  const [templates, names] = [templatesOf(format), ["estimate", format.statistic ?? "std.error"].flat()];
  return [...lines].flatMap(([term, shared]) =>
    shared.flatMap((line) =>
      templates.map((template, i): ModelTableRow => {
        const cells = models.map((_, column) => (line[column] ? cellOf(template, line[column], format) : ""));
        return { part: "estimates", term, statistic: names[i], cells };
      }),
    ),
  );
}

/** The label and decimals of what `glance` gives, in the order of a table. */
const STATISTICS = new Map<string, [label: string, decimals: number]>([
  ["nobs", ["Num.Obs.", 0]],
  ["r.squared", ["R2", 3]],
  ["adj.r.squared", ["R2 Adj.", 3]],
  ["within.r.squared", ["R2 Within", 3]],
  ["pseudo.r.squared", ["R2 Pseudo", 3]],
  ["aic", ["AIC", 1]],
  ["bic", ["BIC", 1]],
  ["log.lik", ["Log.Lik.", 3]],
  ["statistic", ["F", 3]],
  ["icc", ["ICC", 3]],
]);

const ON_REQUEST = new Set("sigma p.value df deviance df.residual null.deviance df.null dispersion".split(" "));

/** One spelling of `logLik`, `rSquared` and `AIC`, whether they come from TypeScript or from R. */
const dotted = (name: string): string => name.replace(/(?<=.)[A-Z](?=[a-z])|(?<=[a-z])[A-Z]/g, ".$&").toLowerCase();

function statisticRows(models: readonly ModelResults[], format: ModelTableFormat, omit: Omissions): ModelTableRow[] {
  const glances = models.map(({ glance }) => {
    const numbers = Object.entries(glance).filter(([, value]) => typeof value === "number");
    return new Map<string, number>(numbers.map(([name, value]) => [dotted(name), value]));
  });
  const known = [...new Set([...STATISTICS.keys(), ...glances.flatMap((glance) => [...glance.keys()])])];
  const names =
    format.gofMap?.map((name) => checkChoice("A statistic of the fit", dotted(name), [...known, ...ON_REQUEST])) ??
    known.filter((name) => !ON_REQUEST.has(name));
  return names.flatMap((name): ModelTableRow[] => {
    const values = glances.map((glance) => glance.get(name) ?? NaN);
    const areCounts = values.every((value) => !(value % 1));
    const [term, decimals] = STATISTICS.get(name) ?? [name, areCounts ? 0 : 3];
    const cells = values.map((value) => (Number.isNaN(value) ? "" : fixed(value, decimals)));
    return omit.statistic(term) || omit.statistic(name) ? [] : [{ part: "gof", term, statistic: "", cells }];
  });
}

function textRows(models: readonly ModelResults[], { gofMap }: ModelTableFormat, omit: Omissions): ModelTableRow[] {
  const terms = gofMap ? [] : [...new Set(models.flatMap(({ lines }) => [...(lines?.keys() ?? [])]))];
  const cellsOf = (term: string): string[] => models.map(({ lines }) => lines?.get(term) ?? "");
  return terms.flatMap((term) =>
    omit.statistic(term) ? [] : { part: "gof", term, statistic: "", cells: cellsOf(term) },
  );
}

/** Models side by side. A line that would be empty for all of them is left out. */
export function modelTable(
  models: readonly ModelResults[],
  format: ModelTableFormat,
  omit: Omissions,
): { rows: ModelTableRow[]; table: TextTable } {
  const { fmt = 3, title, notes = [] } = format;
  if (!(Number.isInteger(fmt) && fmt >= 0 && fmt <= 20)) {
    throw new TildefitError("bad-argument", `fmt must be a number of decimals from 0 to 20, not ${fmt}.`);
  }
  const parts = [[coefficientRows], [statisticRows, textRows]].map((part) =>
    part.flatMap((rowsOf) => rowsOf(models, format, omit)).filter(({ cells }) => cells.some(Boolean)),
  );
  const line = ({ part, term, statistic, cells }: ModelTableRow): string[] => [
    part === "gof" || statistic === "estimate" ? term : "",
    ...cells,
  ];
  const hasStars = templatesOf(format).some((template) => template.includes("{stars}"));
  const legend = marksOf(format).map(([mark, level]) => `${mark} p < ${level}`);
  const table = {
    title,
    header: ["", ...models.map(({ label }) => label)],
    sections: parts.filter((rows) => rows.length > 0).map((rows) => rows.map(line)),
    notes: [...(hasStars ? [legend.join(", ")] : []), notes].flat(),
  };
  return { rows: parts.flat(), table };
}
