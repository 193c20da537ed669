import type { Progress } from "../src/context";
import type { Transcript } from "../src/plot";

/** What the page asks of the worker, which keeps nothing between requests and so can be replaced at any time. */
export interface Request {
  readonly script: string;
  readonly files: readonly File[];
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
}

export type Reply =
  | { readonly kind: "functions" | "columns"; readonly names: readonly string[] }
  | { readonly kind: "preview"; readonly preview: Preview }
  | { readonly kind: "progress"; readonly progress: Progress }
  | { readonly kind: "output"; readonly text: string }
  | { readonly kind: "done"; readonly transcript: Transcript }
  | { readonly kind: "failed"; readonly failure: Failure };
