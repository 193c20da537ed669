import type { MatrixColumn } from "../../data/column";
import { DataFrame } from "../../data/frame";
import {
  constantsOf,
  groupCoefficientsOf,
  groupEffectsOf,
  listedLevels,
  termsByGroup,
  varianceParametersOf,
  type NamedTerm,
} from "../../inference/mixed/components";
import { fixef, isSingular, mixedSigma, VarCorr } from "../../models/inference/mixed";
import type { Model } from "../../models/model";
import { ranefPlots } from "../../models/plots/random-effects";
import { printVariances } from "../../report/mixed";
import type { LabelledMatrix } from "../../results";
import type { Arguments } from "../arguments";
import { builtin, command, type Builtins } from "../builtin";
import { matrixFrame } from "../convert";
import type { Fields } from "../model-function";
import { printValue } from "../printing";
import { modelSummary } from "../summaries";
import {
  logicalValue,
  matrixValue,
  namedValue,
  numberValue,
  printed,
  textValue,
  type Bare,
  type List,
  type Printed,
  type Table,
  type Value,
} from "../value";
import { confint } from "./inferring";
import { broomFrame } from "./methods";
import { digitsOf } from "./text";

const frameOf = (table: LabelledMatrix): DataFrame => matrixFrame(matrixValue(table));

const namedList = (entries: readonly (readonly [string, Value])[]): List => ({
  kind: "list",
  names: entries.map(([name]) => name),
  items: entries.map(([, item]) => item),
});

function withAttributes(value: Bare, attributes: Record<string, Value>): Value {
  return printed(value, (digits) => printValue(value, { digits }), { attributes: new Map(Object.entries(attributes)) });
}

/** The conditional covariance of each level's effects, as an array whose last index is the level. */
function conditionalArray({ columns, levels, conditional, group }: NamedTerm): Table {
  const { order, labels } = listedLevels(levels);
  const counts = Float64Array.from(order.flatMap((level) => conditional.map((entry) => entry[level])));
  const side = { name: "", levels: columns };
  return { kind: "table", counts, dimensions: [side, side, { name: group, levels: labels }] };
}

function ranefValue(model: Model): Value {
  const groups = termsByGroup(model.fit, "ranef()").map(([group, terms]) => {
    const arrays = terms.map((term) => [term.columns.join(), conditionalArray(term)] as const);
    const postVar = terms.length === 1 ? arrays[0][1] : namedList(arrays);
    return [group, withAttributes(frameOf(groupEffectsOf(model.fit, terms)), { postVar })] as const;
  });
  const frame = (): DataFrame =>
    broomFrame(
      model.tidy({ effects: "ran_vals" }).map((row) => ({
        grpvar: row.group,
        term: row.term,
        grp: row.level,
        condval: row.estimate,
        condsd: row.stdError,
      })),
    );
  const value = namedList(groups);
  return printed(value, (digits) => printValue(value, { digits }), { frame, figures: () => ranefPlots(model) });
}

function varianceFrame({ fit }: Model): DataFrame {
  const rows = varianceParametersOf(fit);
  return new DataFrame(
    ["grp", "var1", "var2", "vcov", "sdcor"],
    [
      textValue(rows.map(({ term }) => term?.label ?? "Residual")),
      textValue(rows.map(({ term, column }) => term?.columns[column] ?? null)),
      textValue(rows.map(({ term, row, column }) => (row === column ? null : term!.columns[row]))),
      numberValue(rows.map(({ covariance }) => covariance)),
      numberValue(rows.map(({ estimate }) => estimate)),
    ],
    rows.length,
  );
}

function varCorrValue(model: Model): Value {
  const { terms, sigma } = VarCorr(model);
  const items = terms.map(({ group, names, covariance, sd, correlation }) => {
    const matrix = (values: number[][]): MatrixColumn => matrixValue({ rows: names, columns: names, values });
    return [
      group,
      withAttributes(matrix(covariance), { stddev: numberValue(sd, names), correlation: matrix(correlation) }),
    ] as const;
  });
  return printed(namedList(items), (digits = 5) => printVariances(model.fit, false, digits), {
    attributes: new Map<string, Value>([
      ["sc", numberValue(sigma ?? 1)],
      ["useSc", logicalValue(sigma !== undefined)],
    ]),
    frame: () => varianceFrame(model),
    methods: {
      print: command("x, digits, comp", (args) => {
        const withVariances = args.optional("comp", "texts")?.some((part) => "Variance".startsWith(part)) ?? false;
        args.session.write(`${printVariances(model.fit, withVariances, digitsOf(args) ?? 5)}\n`);
      }),
    },
  });
}

function groupCounts(model: Model): Value {
  const counts = termsByGroup(model.fit, "ngrps()");
  return numberValue(
    counts.map(([, [{ levels }]]) => levels.length),
    counts.map(([group]) => group),
  );
}

const thetaOf = ({ fit }: Model): Value | undefined => {
  const theta = constantsOf(fit).get("theta");
  return theta === undefined ? undefined : numberValue(theta);
};

/** What `$` reads from a mixed model's summary, beside what every model's has. */
const mixedFields = (model: Model): Fields => ({
  sigma: () => numberValue(mixedSigma(model)),
  theta: thetaOf(model),
  varcor: () => varCorrValue(model),
  ngrps: () => groupCounts(model),
  logLik: numberValue(model.logLik),
});

const coef = builtin("object", (args) => {
  const { fit } = args.model("object");
  return namedList(
    termsByGroup(fit, "coef()").map(([group, terms]) => [group, frameOf(groupCoefficientsOf(fit, terms))]),
  );
});

function checkNoCorrelation(args: Arguments): void {
  if (args.optional("correlation", "flag")) args.refuse("correlation", "FALSE. Read the correlations from vcov()");
}

function summary(args: Arguments): Value {
  args.choice("ddf", ["Satterthwaite"]);
  checkNoCorrelation(args);
  const value = modelSummary(args.model("object"), args, mixedFields) as Printed;
  const print = command("x, digits, correlation", (own) => {
    checkNoCorrelation(own);
    own.session.write(`${value.print()}\n`);
  });
  return { ...value, methods: { print } };
}

/** They come before a kind's own methods. */
export const methodsOfMixed: Builtins = {
  coef,
  coefficients: coef,
  confint: builtin("object, parm, level, method, signames, oldNames, quiet", (args) =>
    confint(args, { signames: args.optional("signames", "flag") ?? args.optional("oldNames", "flag") }),
  ),
  sigma: builtin("object", (args) => numberValue(mixedSigma(args.model("object")))),
  summary: builtin("object, correlation, ddf", summary),
};

function getME(args: Arguments): Value {
  const model = args.model("object");
  const name =
    args.choice("name", ["beta", "fixef", "sigma", "glmer.nb.theta", "is_REML"]) ?? args.refuse("name", "given");
  const { names, values } = fixef(model);
  if (name === "beta" || name === "fixef") return numberValue(values, name === "fixef" ? names : undefined);
  if (name === "is_REML") return logicalValue(model.fit.random?.reml === true);
  return name === "sigma" ? numberValue(mixedSigma(model)) : (thetaOf(model) ?? numberValue(NaN));
}

/** The results of any model with random effects. */
export const mixed: Builtins = {
  fixef: builtin("object", (args) => namedValue(fixef(args.model("object")))),
  ranef: builtin("object, condVar", (args) => ranefValue(args.model("object"))),
  VarCorr: builtin("x", (args) => varCorrValue(args.model("x"))),
  isSingular: builtin("x, tol", (args) => logicalValue(isSingular(args.model("x")))),
  ngrps: builtin("object", (args) => groupCounts(args.model("object"))),
  REMLcrit: builtin("object", (args) => {
    const model = args.model("object");
    return model.fit.random?.reml ? numberValue(-2 * model.logLik) : args.refuse("object", "a fit by REML");
  }),
  getME: builtin("object, name", getME),
};
