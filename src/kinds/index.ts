import { glmScript } from "./glm/script";
import { hurdleScript } from "./hurdle/script";
import { lmScript } from "./lm/script";
import { mixtureScript } from "./mixture/script";
import { mleScript } from "./mle/script";
import { negativeBinomialScript } from "./negative-binomial/script";
import { zeroinflScript } from "./zeroinfl/script";

/** Every kind of model. A line here gives a kind its functions in scripts, and lets its saved models be loaded. */
export const registered = [
  lmScript,
  glmScript,
  negativeBinomialScript,
  zeroinflScript,
  hurdleScript,
  mixtureScript,
  mleScript,
] as const;

/** The `kind` of a model. */
export type KindName = (typeof registered)[number]["kind"]["name"];
