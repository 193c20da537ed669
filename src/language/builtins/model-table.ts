import { DataFrame } from "../../data/frame";
import {
  forEachModel,
  tableOfModels,
  type ModelSummaryOptions,
  type ModelTable,
} from "../../models/inference/model-table";
import type { Model } from "../../models/model";
import type { TableFormat } from "../../report/text-table";
import { checkChoice } from "../../suggest";
import { runSync } from "../../task";
import type { Arguments } from "../arguments";
import { builtin, type Builtins } from "../builtin";
import { bare, itemsOf, printed, textValue, type Bare, type Value } from "../value";
import { writeFile } from "./files";
import { vcovOf } from "./hypotheses";

const EXTENSIONS = new Map<string, TableFormat>([
  ["txt", "text"],
  ["md", "markdown"],
  ["html", "html"],
  ["tex", "latex"],
]);

/** Text by its names. Text without a name stands for itself. */
function labelsArgument(args: Arguments, name: string): Map<string, string> | undefined {
  if (!args.has(name)) return undefined;
  const { names } = args.vector(name);
  return new Map(args.texts(name).map((label, i) => [names?.[i] || label, label]));
}

function starsArgument(args: Arguments): ModelSummaryOptions["stars"] {
  const names = args.optional("stars", "vector")?.names;
  if (!names) return args.optional("stars", "flag");
  return Object.fromEntries(names.map((mark, i) => [mark, args.numbers("stars")[i]]));
}

/** The items of a list, or the one value that stands for a list of one. */
function itemsArgument(args: Arguments, name: string): Bare[] {
  const value = args.value(name);
  return value?.kind === "list" ? itemsOf(value).map(bare) : [value];
}

function covariancesArgument(args: Arguments, models: readonly Model[]): ModelSummaryOptions["vcov"] {
  if (!args.has("vcov")) return undefined;
  const items = args.value("vcov")?.kind === "text" ? args.texts("vcov").map(textValue) : itemsArgument(args, "vcov");
  return forEachModel("vcov", items, models.length).map((item, i) =>
    vcovOf(args.with("vcov", item), "vcov", models[i]),
  );
}

function optionsIn(args: Arguments): ModelSummaryOptions {
  const isNone = (name: string): boolean =>
    args.expr(name) !== undefined && (!args.has(name) || args.value(name)?.kind === "logical");
  return {
    fmt: args.optional("fmt", "number"),
    estimate: args.optional("estimate", "text"),
    statistic: isNone("statistic") ? [] : args.optional("statistic", "texts"),
    confLevel: args.optional("conf_level", "number"),
    exponentiate: args.has("exponentiate") ? Array.from(args.numbers("exponentiate"), Boolean) : undefined,
    stars: starsArgument(args),
    coefMap: labelsArgument(args, "coef_map"),
    coefOmit: args.optional("coef_omit", "text"),
    coefRename: labelsArgument(args, "coef_rename"),
    gofMap: args.has("gof_map") && isNone("gof_map") ? [] : args.optional("gof_map", "texts"),
    gofOmit: args.optional("gof_omit", "text"),
    title: args.optional("title", "text"),
    notes: args.has("notes")
      ? itemsArgument(args, "notes").flatMap((note) => args.with("notes", note).texts("notes"))
      : undefined,
  };
}

function frameOf({ rows, table }: ModelTable): DataFrame {
  const cells = rows.map(({ part, term, statistic, cells }) => [part, term, statistic, ...cells]);
  const names = ["part", "term", "statistic", ...table.header.slice(1)];
  return new DataFrame(names, names.map((_, j) => textValue(cells.map((row) => row[j]))), rows.length); // prettier-ignore
}

function modelsummary(args: Arguments): Value {
  const given = args.value("models");
  const models = itemsArgument(args, "models").map((item) => args.with("models", item).model("models"));
  if (models.length === 0) args.refuse("models", "a list of one model or more");
  const asked = args.optional("output", "text") ?? "default";
  const ofFile = EXTENSIONS.get(/\.(\w+)$/.exec(asked)?.[1].toLowerCase() ?? "");
  const choice = ofFile ?? checkChoice("output", asked, ["default", "data.frame", ...EXTENSIONS.values()] as const);
  const output: TableFormat = choice === "default" || choice === "data.frame" ? "text" : choice;
  const labels = (given?.kind === "list" && given.names) || [];
  const options = { ...optionsIn(args), vcov: covariancesArgument(args, models), output };
  const result = runSync(tableOfModels(models, labels, options, args.context));
  args.session.visible = !ofFile;
  if (ofFile) return (writeFile(args, asked, `${result}\n`), null);
  if (choice === "data.frame") return frameOf(result);
  if (choice === "default") return printed(frameOf(result), () => String(result), { table: result.table });
  return printed(textValue(String(result)), () => String(result));
}

/** Tables of models. */
export const modelTables: Builtins = {
  modelsummary: builtin(
    "models, output, fmt, estimate, statistic, vcov, conf_level, exponentiate, stars, coef_map, coef_omit, coef_rename, gof_map, gof_omit, title, notes",
    modelsummary,
    "inherited",
  ),
};
