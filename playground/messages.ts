import type { Progress } from "../src/context";
import type { Warning } from "../src/errors";
import type { Step } from "../src/language/run";
import type { Figure } from "../src/report/plots/figure";

/** What the page asks of the worker, which keeps nothing between requests and so can be replaced at any time. */
export interface Request {
  readonly script: string;
  readonly files: ReadonlyMap<string, File>;
}

/** The first rows of a data frame that a script has made. */
export interface Preview {
  readonly name: string;
  readonly rowCount: number;
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** An error, with its place in the script where it has one. */
export interface Failure {
  readonly message: string;
  readonly reason?: string;
  readonly line?: number;
  readonly column?: number;
  /** The file that the user must open for the script to go on. */
  readonly fileName?: string;
}

export type Reply =
  | { readonly kind: "functions"; readonly names: readonly string[] }
  | { readonly kind: "progress"; readonly progress: Progress }
  /** From a statement that is still running. Its step will have it all again. */
  | { readonly kind: "said"; readonly output: string; readonly warnings: readonly Warning[] }
  /** With the plots that the step started or changed. */
  | { readonly kind: "step"; readonly step: Step; readonly plots: readonly Figure[] }
  | { readonly kind: "previews"; readonly previews: readonly Preview[] }
  | { readonly kind: "done" }
  | { readonly kind: "failed"; readonly failure: Failure };
