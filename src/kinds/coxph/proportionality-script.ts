import { builtin } from "../../language/builtin";
import { optionsOf } from "../../language/builtins/methods";
import { drawing, startPlot } from "../../language/builtins/plotting-canvas";
import { listValue, matrixValue, numberValue, printed, textValue, type Value } from "../../language/value";
import { printMatrix } from "../../report/matrices";
import { chosenBy } from "../survfit/script";
import type { CoxModel } from "./model";
import { coxZph, proportionalityPlots, timeTransforms, type ProportionalityTest } from "./proportionality";

function proportionalityValue(test: ProportionalityTest): Value {
  const { table, x, time, y, transform } = test;
  const labels = table.rows!.slice(0, y.length);
  const plot = drawing("x, var", (args) => {
    const [figures, chosen] = [(args.value("x"), proportionalityPlots(test)), args.optional("var", "vector")];
    const places = !chosen
      ? labels.keys()
      : chosen.kind === "text"
        ? args.texts("var").map((label) => labels.indexOf(label))
        : args.numbers("var").map((place) => place - 1);
    for (const place of places) startPlot(args, figures[place] ?? args.refuse("var", "one of the terms"));
  });
  const someTerms = builtin("_object, ..., drop", (args) => {
    const places = chosenBy(args, labels);
    const pick = <T>(all: readonly T[]): T[] => places.map((place) => all[place]);
    return proportionalityValue({
      ...test,
      table: { ...table, rows: pick(labels), values: pick(table.values) },
      y: pick(y),
    });
  });
  const fields = listValue({
    table: matrixValue(table),
    x: numberValue(x),
    time: numberValue(time),
    y: { kind: "matrix", rowCount: x.length, columns: y, columnNames: labels },
    transform: textValue(transform),
  });
  return printed(fields, (digits) => printMatrix(table, digits ?? 3), { methods: { plot, "[": someTerms } });
}

export const coxZphMethod = builtin("fit, transform, terms, global", (args) => {
  const [terms, global] = ["terms", "global"].map((name) => args.optional(name, "flag"));
  const options = { ...optionsOf(args.context), transform: args.choice("transform", timeTransforms), terms, global };
  return proportionalityValue(coxZph(args.model("fit") as CoxModel, options));
});
