// V8 discards the code that it compiled for a class when the last instance is collected, and then compiles it again for
// the next fit, on the cores that the fit needs. So one empty instance is kept of each class that every fit makes.
import { createContext } from "../context";
import { DataFrame } from "../data/frame";
import { Freezer, type NameLookup } from "../design/freezer";
import { SchemaBuilder } from "../design/schema";
import { rowValuesOf } from "../design/source";
import { Algebra } from "../design/terms";
import { Arguments } from "../language/arguments";
import { Environment, type Session } from "../language/session";
import { DenseCurvature } from "../linalg/curvature";
import { retire } from "../memo";
import { call } from "../parser/expr";

export function keepShapes(): void {
  const context = createContext({});
  const frame = new DataFrame([], [], 0);
  const freezer = new Freezer({} as NameLookup, context);
  const design = [new Algebra({}, context), freezer, new SchemaBuilder(freezer), rowValuesOf(frame, context)];
  const environment = new Environment({ context } as Session);
  const script = [environment, new Arguments(call("c"), [], environment)];
  [frame, ...design, ...script, DenseCurvature.of(new Float64Array())].forEach(retire);
}
