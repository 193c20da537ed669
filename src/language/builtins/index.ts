import { vectorFunctions } from "../../expr/evaluate";
import type { Builtin } from "../builtin";
import { applying } from "./applying";
import { attributes } from "./attributes";
import { counts } from "./counts";
import { comparing } from "./comparing";
import { families } from "./families";
import { files } from "./files";
import { fitting } from "./fitting";
import { formulas } from "./formulas";
import { frames } from "./frames";
import { inferring } from "./inferring";
import { joining } from "./joining";
import { lists } from "./lists";
import { matrices } from "./matrices";
import { methods } from "./methods";
import { mixtures } from "../../kinds/mixture/script";
import { written } from "../../kinds/mle/script";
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
  return (table ??= new Map(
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
      fitting,
      updating,
      counts,
      methods,
      mixtures,
      written,
      comparing,
      inferring,
      varianceTests,
      dataTests,
      plotting,
      plotAdditions,
      distributionPlots,
    ].flatMap((topic) => Object.entries(topic)),
  ));
}

/** The names of the functions that a script can call, sorted, without the operators. */
export function functionNames(): string[] {
  const names = new Set([...builtins().keys(), ...vectorFunctions.keys()]);
  return [...names].filter((name) => /^[a-z][\w.]*$/i.test(name) && name !== "if").sort();
}
