export { default as digamma } from "@stdlib/math-base-special-digamma";
export { default as erfc } from "@stdlib/math-base-special-erfc";
export { default as gammaln } from "@stdlib/math-base-special-gammaln";
