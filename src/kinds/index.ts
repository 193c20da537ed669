import type { ModelKind } from "../models/kind";
import type { Model } from "../models/model";
import { feglmScript, feolsScript } from "./absorbed/script";
import { coxphScript } from "./coxph/script";
import { glmScript } from "./glm/script";
import { cvGlmnetScript, glmnetScript } from "./glmnet/script";
import { hurdleScript } from "./hurdle/script";
import { ivregScript } from "./ivreg/script";
import { lmScript } from "./lm/script";
import { glmerNbScript, glmerScript, lmerScript } from "./mixed/script";
import { mixtureScript } from "./mixture/script";
import { mleScript } from "./mle/script";
import { multinomScript } from "./multinom/script";
import { negativeBinomialScript } from "./negative-binomial/script";
import { nlsScript } from "./nls/script";
import { polrScript } from "./polr/script";
import { survregScript } from "./survreg/script";
import { zeroinflScript } from "./zeroinfl/script";

/** Every kind of model. A line here gives a kind its functions in scripts, and lets its saved models be loaded. */
export const registered = [
  lmScript,
  glmScript,
  negativeBinomialScript,
  zeroinflScript,
  hurdleScript,
  polrScript,
  multinomScript,
  mixtureScript,
  mleScript,
  nlsScript,
  glmnetScript,
  cvGlmnetScript,
  survregScript,
  coxphScript,
  lmerScript,
  glmerScript,
  glmerNbScript,
  feolsScript,
  feglmScript,
  ivregScript,
] as const;

/** The `kind` of a model. */
export type KindName = (typeof registered)[number]["kind"]["name"];

type Registered = (typeof registered)[number]["kind"];

type ModelOf<Kind> = Kind extends ModelKind<infer Name, object, infer M> ? M & { readonly kind: Name } : never;

/** A model of any kind. A test of its `kind` narrows it to that kind's class. */
export type AnyModel = Model & ModelOf<Registered>;
