// node --expose-gc bench/paths.js: the time and memory of a lasso path with far more columns than rows.
import { glmnet } from "tildefit";
import { bestSeconds, milliseconds, table } from "./peers.js";
import { random } from "./workloads.js";

const [ROWS, COLUMNS, IN_MODEL] = [1000, 20_000, 20];

const draw = random(1);
const common = new Float64Array(ROWS).map(draw.normal);
const xs = Array.from({ length: COLUMNS }, () => common.map((shared) => 0.5 * shared + 0.85 * draw.normal()));
const eta = common.map((_, i) => xs.slice(0, IN_MODEL).reduce((sum, x, j) => sum + (j % 2 ? -0.4 : 0.4) * x[i], 0));
const columns = Object.fromEntries(xs.map((x, j) => [`x${j + 1}`, x]));
const responses = {
  gaussian: eta.map((mean) => mean + draw.normal()),
  binomial: eta.map((logit) => Number(draw.uniform() < 1 / (1 + Math.exp(-logit)))),
};

const peak = () => (process.resourceUsage().maxRSS * 1024) / 1e6;
const before = peak();
const fitted = (family) => glmnet("y ~ .", { data: { y: responses[family], ...columns }, family });
fitted("gaussian");
console.log(`One fit takes the peak memory from ${before.toFixed(0)} MB to ${peak().toFixed(0)} MB\n`);

const row = table("Family", "Time, ms");
for (const family of Object.keys(responses)) row(family, milliseconds(bestSeconds(() => fitted(family))));
