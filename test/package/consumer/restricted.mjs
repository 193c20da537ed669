// For a host that forbids WebAssembly: what a fit says there, and what the scorer gives.
import { lm, TildefitError } from "tildefit";
import "./only-predict.mjs";

try {
  lm("y ~ x", { data: { x: [1, 2, 3], y: [1, 3, 2] } });
  console.log("fitted");
} catch (error) {
  console.log(`${error instanceof TildefitError} ${error.code}: ${error.message}`);
}
