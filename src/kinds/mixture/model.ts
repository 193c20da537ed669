import { createContext, type ContextOptions } from "../../context";
import { toFrame, type Data } from "../../data/convert";
import type { Chunk } from "../../design/model-frame";
import { evaluateAt } from "../../fitted/at-estimate";
import { newRowsOf } from "../../fitted/new-rows";
import { Model } from "../../models/model";
import type { Expr } from "../../parser/expr";
import { copyOfData, type LabelledMatrix } from "../../results";
import { densitiesAt } from "./density";
import { componentNames, parametersOf } from "./estimates";
import { groupPosteriors } from "./groups";
import { mixtureTerms } from "./losses";
import type { LocalMaximum, MixtureFit, SelectionRow } from "./mixture-fit";

/** A fitted density. Each component's is multiplied by its mixing weight, so that they add up to `total`. */
export interface MixtureDensity {
  readonly total: Float64Array;
  readonly components: readonly Float64Array[];
}

/** A fitted finite mixture. Its components are in order of their means, and it predicts their weighted mean. */
export class MixtureModel extends Model<MixtureFit> {
  override get logLik(): number {
    return this.fit.mixture.maxima[0].logLik;
  }

  /** A row for each coefficient and each other parameter, such as `sigma`, and a column for each component. */
  get parameters(): LabelledMatrix {
    return parametersOf(this.fit);
  }

  /** The mixing weights. Where they depend on covariates, these are their means over the rows that were fitted. */
  get prior(): number[] {
    return [...this.fit.mixture.maxima[0].prior];
  }

  /** The local maxima that the starts reached: first this one, then the others. */
  get maxima(): LocalMaximum[] {
    return copyOfData([...this.fit.mixture.maxima]);
  }

  /** A row for each number of components that was tried. */
  get selection(): SelectionRow[] {
    return copyOfData([...this.fit.mixture.selection]);
  }

  /** The probability that each row came from each component, given its response. New rows need that column too. */
  posterior(data?: Data, options?: ContextOptions): LabelledMatrix {
    return this.#matrix(this.byComponent("posteriors", data, options));
  }

  /** The most probable component of each row, counted from 1. */
  clusters(data?: Data, options?: ContextOptions): Float64Array {
    const columns = this.byComponent("posteriors", data, options);
    return columns[0].map((first, row) => {
      let best = 0;
      for (let j = 1; j < columns.length; j++) if (columns[j][row] > columns[best][row]) best = j;
      return Number.isNaN(first) ? NaN : best + 1;
    });
  }

  /** Each row's mixing weights. */
  priors(data?: Data, options?: ContextOptions): LabelledMatrix {
    return this.#matrix(this.byComponent("priors", data, options));
  }

  /** Each row's mean under each component. */
  componentMeans(data?: Data, options?: ContextOptions): LabelledMatrix {
    return this.#matrix(this.byComponent("means", data, options));
  }

  /** The fitted density at `y`. A model with covariates needs `data`: one row, or a row for each `y`. */
  density(y: ArrayLike<number>, data?: Data, options?: ContextOptions): MixtureDensity {
    const rows = data === undefined ? undefined : this.#newRows(data, ["trials"], options);
    const [total, ...components] = densitiesAt(this.fit, y, rows);
    return { total, components };
  }

  /** @internal A column for each component, of new rows or of those that were fitted. */
  byComponent(kind: "posteriors" | "priors" | "means", data?: Data, options?: ContextOptions): Float64Array[] {
    const terms = mixtureTerms(this.fit.family);
    const exprs: readonly Expr[] = kind === "means" ? terms.components.map(({ mean }) => mean) : terms[kind];
    const isByGroup = kind === "posteriors" && this.fit.family.isGrouped;
    const rows = data === undefined ? undefined : toFrame(data);
    const inputs = kind === "posteriors" ? ["y", "trials", ...(isByGroup ? ["weight"] : [])] : [];
    const chunk = rows ? this.#newRows(rows, inputs, options) : this.training(kind).chunk;
    const columns = isByGroup
      ? groupPosteriors(this.fit, chunk, createContext(options), rows)
      : evaluateAt(this.fit, exprs, chunk);
    return rows ? columns : columns.map((column) => this.perRow(kind, () => column));
  }

  #newRows(data: Data, inputs: readonly string[], options?: ContextOptions): Chunk {
    const { frame, family } = this.fit;
    // With no counts of their own, a binomial row's trials are its weight.
    const isWeighted = family.support.name === "proportion" && !frame.inputs.some(({ name }) => name === "trials");
    const wanted = [...inputs, ...(inputs.length > 0 ? (family.columns ?? []) : [])].map((name) =>
      name === "trials" && isWeighted ? "weight" : name,
    );
    return newRowsOf(this.fit, toFrame(data), createContext(options), wanted);
  }

  #matrix(columns: readonly Float64Array[]): LabelledMatrix {
    const values = Array.from(columns[0], (_, row) => columns.map((column) => column[row]));
    return { columns: componentNames(this.fit.family), values };
  }
}
