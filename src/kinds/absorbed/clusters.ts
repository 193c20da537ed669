import type { Context } from "../../context";
import type { Chunk, ModelFrame } from "../../design/model-frame";
import { TildefitError } from "../../errors";
import type { CovarianceRule } from "../../inference/absorbed/covariance";
import type { Codes, SortedRows } from "../../estimate/absorbed/sorted-rows";
import { isNested } from "../../estimate/absorbed/levels";
import type { Within } from "../../estimate/absorbed/regression";
import { crossingsOf, type Clustering } from "../../inference/clustered";
import { rowsOfChunk } from "../../likelihood/local-rows";
import type { Rows } from "../../likelihood/pass";
import { withCrossings } from "../../models/inference/clusters";
import { isPauseDue, pause, type Task } from "../../task";
import type { LevelCount } from "./fit";
import type { Grouping } from "./formula";
import type { CovarianceOptions } from "./options";
import { codesAt } from "./rows";

// Which covariance a fit gets, and what its small-sample corrections count.

/** With no more clusters than this, a clustered covariance is too noisy for its tests to be trusted. */
const FEW_CLUSTERS = 5;

/** An absorbed factor, with its levels that have rows and those of them that are references. */
export interface CountedFactor extends LevelCount {
  readonly codes: Codes;
  readonly references: number;
}

/** The effects that are free. As in fixest, each factor after the first has one reference unless the count is exact. */
export function effectCountOf(factors: readonly CountedFactor[], isExact = false): number {
  return factors.reduce((sum, { count, references }, k) => sum + count - (isExact ? references : Math.min(k, 1)), 0);
}

/** The ways in which rows are clustered. `slots` has those, and where the rows are not in memory their crossings too. */
interface Clusters {
  readonly ways: readonly Grouping[];
  readonly slots: readonly number[];
  /** The rows that those slots are of, if they are in memory. */
  readonly fitted: { readonly frame: ModelFrame; readonly chunk?: Chunk };
  readonly factors?: readonly CountedFactor[];
  /** The order into which absorbing put them. */
  readonly order?: SortedRows;
}

/** The rows of a regression with a slot for each clustering, and the rule for their covariance. */
export function* covarianceRule(
  within: Pick<Within, "rows" | "chunk">,
  { ways, slots, fitted: { frame, chunk }, factors = [], order }: Clusters,
  { vcov, ssc = {} }: CovarianceOptions,
  context: Context,
): Task<{ rows: Rows; rule: CovarianceRule; clusters: LevelCount[] }> {
  let { rows } = within;
  let clusterings = crossingsOf(ways).map(({ length }, i): Clustering => ({ slot: slots[i], ways: length }));
  let unnested = factors;
  if (chunk && ways.length > 0) {
    const inOrder = ({ codes, size }: Codes): Codes => ({ codes: order?.sort(codes) ?? codes, size });
    const codes = clusterings.filter((own) => own.ways === 1).map(({ slot }) => inOrder(codesAt(frame, chunk, slot)));
    const crossed = yield* withCrossings(
      rows.frame,
      within.chunk ?? chunk,
      codes.map((way) => way.codes),
    );
    [rows, clusterings] = [rowsOfChunk(crossed.frame, crossed.chunk, context), crossed.clusterings];
    if (isPauseDue()) yield pause();
    // Effects that are nested in clusters cost those no degrees of freedom. Where every cluster is itself absorbed,
    // fixest looks only at the factors that name one.
    const areAbsorbed = ways.every((way) => factors.some(({ label }) => label === way.label));
    const namesWay = (label: string): boolean => ways.some((way) => [label, ...label.split("^")].includes(way.label));
    const isFree = ({ label, codes: own }: CountedFactor): boolean =>
      (!areAbsorbed || namesWay(label)) && codes.some((way) => isNested(inOrder(own), way));
    if (ssc.kFixef !== "full") unnested = factors.filter((factor) => !isFree(factor));
  }
  const withCounts = clusterings.map((own) => ({ ...own, count: rows.frame.factors[own.slot].levels.length }));
  const clusters = withCounts.filter((own) => own.ways === 1).map(({ count }, i) => ({ label: ways[i].label, count }));
  for (const { label, count } of clusters) {
    if (count === 1)
      throw new TildefitError(
        "bad-argument",
        `All the rows are in one cluster of ${label}, and a clustered covariance needs two or more.`,
      );
    if (count <= FEW_CLUSTERS)
      context.warn(
        "inference",
        `There are only ${count} clusters of ${label}, so the standard errors and tests are unreliable.`,
      );
  }
  const effectCount =
    ssc.kFixef === "none" || factors.length === 0 ? 0 : Math.max(1, effectCountOf(unnested, ssc.kExact));
  const type = ways.length > 0 ? "cluster" : vcov === "hetero" ? vcov : "iid";
  return { rows, rule: { type, clusterings: withCounts, effectCount, ssc }, clusters };
}
