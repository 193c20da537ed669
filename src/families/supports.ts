import { template } from "../expr/substitute";
import type { Expr } from "../parser/expr";
import type { Range } from "./links";

/** A condition on each row's response, and the words that follow "The response …" when it fails. */
export interface Rule {
  readonly holds: Expr;
  readonly complaint: string;
}

/** The responses that a family can have. */
export interface Support {
  readonly name: string;
  /** A row that breaks this is an error. */
  readonly required?: Rule;
  /** A row that breaks this has no density, though the estimates still make sense. */
  readonly expected?: Rule;
  /** Where the mean must lie. */
  readonly mean: Range;
}

const rule = (holds: string, complaint: string): Rule => ({ holds: template(holds), complaint });
const isWhole = (x: string): string => `abs(${x} - floor(${x} + 0.5)) < 1e-3`;
const notNegative = (): Rule => rule("y >= 0", "cannot be negative");

const table = {
  real: () => ({ mean: "real" }),
  positive: () => ({ mean: "positive", required: rule("y > 0", "must be positive") }),
  nonnegative: () => ({ mean: "positive", required: notNegative() }),
  count: () => ({ mean: "positive", required: notNegative(), expected: rule(isWhole("y"), "should be whole numbers") }),
  proportion: () => ({
    mean: "unit",
    required: rule("y >= 0 & y <= 1", "must lie between 0 and 1 (or be cbind(successes, failures))"),
    expected: rule(isWhole("y * trials"), "times its weight should be a whole number of successes"),
  }),
} satisfies Record<string, () => Omit<Support, "name">>;

/** The supports that bring their own errors and warnings. `"proportion"` also takes factors and `cbind` responses. */
export type SupportName = keyof typeof table;

export const supportNames = Object.keys(table) as readonly SupportName[];

/** The support of that name, if there is one. */
export function supportNamed(name: string): Support | undefined {
  return Object.hasOwn(table, name) ? { name, ...table[name as SupportName]() } : undefined;
}
