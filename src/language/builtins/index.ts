import { vectorFunctions } from "../../expr/evaluate";
import { registered } from "../../kinds";
import { builtin, type Builtin } from "../builtin";
import { callOnVectors } from "../vector-calls";
import { applying } from "./applying";
import { attributes } from "./attributes";
import { censoredResponses } from "./censoring";
import { comparing } from "./comparing";
import { defining } from "./defining";
import { effects } from "./effects";
import { families } from "./families";
import { files } from "./files";
import { formulas } from "./formulas";
import { frames } from "./frames";
import { hypothesisTests } from "./hypotheses";
import { inferring } from "./inferring";
import { joining } from "./joining";
import { lists } from "./lists";
import { marginalMeanFunctions, methodsOfMeans } from "./marginal-means";
import { matrices } from "./matrices";
import { methods } from "./methods";
import { methodsOfMixed, mixed } from "./mixed";
import { modelTables } from "./model-table";
import { output } from "./output";
import { plotting } from "./plotting";
import { plotAdditions } from "./plotting-additions";
import { distributionPlots } from "./plotting-distributions";
import { random } from "./random";
import { rows } from "./rows";
import { syntax } from "./syntax";
import { tables } from "./tables";
import { varianceTests } from "./testing";
import { dataTests } from "./testing-data";
import { text } from "./text";
import { updating } from "./updating";
import { vectors } from "./vectors";
import { workspace } from "./workspace";

let table: ReadonlyMap<string, Builtin> | undefined;

/** Every builtin, by name. One named like a function of formulas extends that function to other kinds of value. */
export function builtins(): ReadonlyMap<string, Builtin> {
  return (table ??= withMethods(
    new Map(
      [
        syntax,
        workspace,
        vectors,
        lists,
        attributes,
        frames,
        rows,
        joining,
        matrices,
        tables,
        applying,
        text,
        output,
        files,
        random,
        formulas,
        families,
        censoredResponses,
        defining,
        updating,
        methods,
        mixed,
        comparing,
        inferring,
        marginalMeanFunctions,
        modelTables,
        effects,
        hypothesisTests,
        varianceTests,
        dataTests,
        plotting,
        plotAdditions,
        distributionPlots,
        ...registered.map(({ functions }) => functions),
      ].flatMap((topic) => Object.entries(topic)),
    ),
  ));
}

/** Makes generic each function for which some kind of model has a method. One that has only methods refuses all else. */
function withMethods(general: Map<string, Builtin>): Map<string, Builtin> {
  for (const { kind, methods = {} } of registered) {
    for (const [name, method] of Object.entries(methods)) {
      const owners = registered.filter((other) => other.methods?.[name]).map((other) => other.kind.conventions.noun);
      const refusal = builtin(method.parameters.join(", "), (args) =>
        args.refuse(method.parameters[0], owners.join(" or ")),
      );
      const generic = general.get(name) ?? refusal;
      general.set(name, { ...generic, methods: new Map([...(generic.methods ?? []), [kind.name, method]]) });
    }
  }
  for (const name of registered.flatMap(({ generics = [] }) => generics))
    general.set(name, { methods: new Map(), ...(general.get(name) ?? builtin("...", callOnVectors)) });
  for (const [name, ofMeans] of Object.entries(methodsOfMeans)) general.set(name, { ...general.get(name)!, ofMeans });
  for (const [name, ofMixed] of Object.entries(methodsOfMixed)) {
    const generic = general.get(name)!;
    general.set(name, { methods: new Map(), ...generic, ofMixed });
  }
  return general;
}

/** The names of the functions that a script can call, sorted, without the operators. */
export function functionNames(): string[] {
  const names = new Set([...builtins().keys(), ...vectorFunctions.keys()]);
  return [...names].filter((name) => /^[a-z][\w.]*$/i.test(name) && name !== "if").sort();
}
