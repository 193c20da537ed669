import { countSteps } from "../../deadline";
import { groupRows, type GroupedRows } from "../../numeric/grouping";
import { sumOfProducts } from "../../numeric/sums";
import { isPauseDue, pause, type Task } from "../../task";
import { rankValues, type RiskSets } from "../survfit/risk-sets";

/** Harrell's C: of the pairs in which it is known whose event came first, the share in which that row had the higher risk. */
export interface Concordance {
  readonly concordance: number;
  readonly stdError: number;
  readonly concordant: number;
  readonly discordant: number;
  /** Pairs that are tied in their risk alone, in their time alone, and in both. The first count as half. */
  readonly tiedX: number;
  readonly tiedY: number;
  readonly tiedXY: number;
}

/** Weights by rank, with their partial sums in a binary indexed tree (Fenwick, 1994). */
class RankedWeights {
  readonly #tree: Float64Array;
  readonly at: Float64Array;
  total = 0;

  constructor(size: number) {
    this.#tree = new Float64Array(size + 1);
    this.at = new Float64Array(size);
  }

  add(rank: number, weight: number): void {
    this.at[rank] += weight;
    this.total += weight;
    for (let node = rank + 1; node < this.#tree.length; node += node & -node) this.#tree[node] += weight;
  }

  /** The weight below a rank, less the weight above it. */
  balance(rank: number): number {
    let below = 0;
    for (let node = rank; node > 0; node -= node & -node) below += this.#tree[node];
    return 2 * below + this.at[rank] - this.total;
  }
}

/** One sweep backwards in time. The standard error is the infinitesimal jackknife's. */
export function* concordanceOf(sets: RiskSets, eta: Float64Array, clusters?: Int32Array): Task<Concordance> {
  const { times, starts, exit, status, weights } = sets;
  const { sorted, ranks } = yield* rankValues(eta);
  const [atRisk, died] = [0, 1].map(() => new RankedWeights(sorted.length));
  const leaving = groupRows(
    exit.map((set, row) => 2 * set + status[row]),
    2 * times.length,
  );
  const entering = sets.entry && groupRows(sets.entry, times.length);
  const among = ({ rows, starts }: GroupedRows, from: number, to = from + 1): Int32Array =>
    rows.subarray(starts[from], starts[to]);
  // For each row, the weight of the rows that it is compared with, and its concordant less its discordant weight.
  const [pairs, balances] = [0, 1].map(() => new Float64Array(exit.length));
  /** A row meets the events that happen between its joining the risk set (1) and its leaving (-1). */
  const move = (row: number, sign: number): void => {
    pairs[row] -= sign * died.total;
    balances[row] += sign * died.balance(ranks[row]);
    atRisk.add(ranks[row], sign * (weights?.[row] ?? 1));
  };
  const tied = new Float64Array(sorted.length);
  let [comparable, balance, tiedX, tiedInTime, tiedXY] = [0, 0, 0, 0, 0];
  for (let stratum = 0; stratum + 1 < starts.length; stratum++) {
    for (let set = starts[stratum + 1] - 1; set >= starts[stratum]; set--) {
      if (entering) for (const row of among(entering, set)) move(row, -1);
      for (const row of among(leaving, 2 * set)) move(row, 1);
      const events = among(leaving, 2 * set + 1);
      countSteps(20 * (1 + events.length));
      if (set % 64 === 0 && isPauseDue()) yield pause();
      let earlier = 0;
      for (const row of events) {
        const weight = weights?.[row] ?? 1, rank = ranks[row], own = atRisk.balance(rank); // prettier-ignore
        pairs[row] += atRisk.total;
        balances[row] += own;
        comparable += weight * atRisk.total;
        balance += weight * own;
        tiedX += weight * atRisk.at[rank];
        tiedInTime += weight * earlier;
        tiedXY += weight * tied[rank];
        earlier += weight;
        tied[rank] += weight;
        died.add(rank, weight);
      }
      for (const row of events) {
        tied[ranks[row]] = 0;
        move(row, 1);
      }
    }
    if (!entering) for (const row of among(leaving, 2 * starts[stratum], 2 * starts[stratum + 1])) move(row, -1);
  }

  const somers = balance / comparable;
  const influences = new Float64Array(exit.length);
  for (let row = 0; row < exit.length; row++)
    influences[clusters?.[row] ?? row] +=
      ((weights?.[row] ?? 1) * (balances[row] - somers * pairs[row])) / (2 * comparable);
  return {
    concordance: (1 + somers) / 2,
    stdError: Math.sqrt(sumOfProducts(influences, 0, influences, 0, influences.length)),
    concordant: (comparable - tiedX + balance) / 2,
    discordant: (comparable - tiedX - balance) / 2,
    tiedX,
    tiedY: tiedInTime - tiedXY,
    tiedXY,
  };
}
