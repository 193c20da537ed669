export { default as betainc } from "@stdlib/math-base-special-betainc";
export { default as betaincinv } from "@stdlib/math-base-special-betaincinv";
