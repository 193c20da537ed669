import { TildefitError } from "../errors";

/** The packages of R whose modelling functions are built in. */
const packages = new Set(
  "base stats utils graphics grDevices methods splines MASS nnet survival glmnet lme4 lmerTest broom.mixed car sandwich lmtest pscl AER fixest ivreg statmod broom marginaleffects modelsummary emmeans magrittr stats4 tildefit".split(
    " ",
  ),
);

/** Refuses a package that has nothing built in. */
export function checkPackage(name: string): void {
  if (packages.has(name)) return;
  const message = `tildefit has no package "${name}". It has the modelling functions of ${[...packages].join(", ")}.`;
  throw new TildefitError("missing-package", message);
}
