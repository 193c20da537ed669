import {
  acceptCompletion,
  autocompletion,
  type Completion,
  type CompletionContext,
  type CompletionResult,
  insertCompletionText,
  moveCompletionSelection,
  selectedCompletion,
} from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { type EditorView, keymap } from "@codemirror/view";
import { deparseName } from "../src/parser/deparse";

/** The names that the editor offers, which change as scripts are run. */
export interface Vocabulary {
  readonly functions: readonly string[];
  readonly columns: ReadonlySet<string>;
}

/** A comment, a string or a name in backticks, each of which may be unfinished. */
const QUOTED = /#.*|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`?/g;

/** The opening mark and text of the comment, string or quoted name that the start of a line ends in, if any. */
function unfinishedIn(start: string): string | undefined {
  const last = [...`${start} `.matchAll(QUOTED)].at(-1);
  return last && last.index + last[0].length > start.length ? last[0].slice(0, -1) : undefined;
}

/** Replaces the whole name that the cursor is in, with its backticks. An odd number of them ahead means that it is closed. */
function applyQuoted(view: EditorView, { label }: Completion, from: number, to: number): void {
  const ahead = view.state.sliceDoc(to, view.state.doc.lineAt(to).to).split("`");
  const end = ahead.length % 2 === 0 ? to + ahead[0].length + 1 : to;
  view.dispatch(insertCompletionText(view.state, deparseName(label), from - 1, end));
}

function complete(context: CompletionContext, { functions, columns }: Vocabulary): CompletionResult | null {
  const { state, pos, explicit } = context;
  const column = (label: string): Completion => ({ label, type: "property", detail: "column", boost: 2 });
  const unfinished = unfinishedIn(state.sliceDoc(state.doc.lineAt(pos).from, pos));
  if (unfinished?.startsWith("`")) {
    const options = [...columns].map((label) => ({ ...column(label), apply: applyQuoted }));
    return { from: pos - unfinished.length + 1, options, validFor: /^[^`]*$/ };
  }
  const word = context.matchBefore(/[\p{L}.][\p{L}\p{N}._]*/u);
  const from = word?.from ?? pos;
  const afterDollar = state.sliceDoc(from - 1, from) === "$";
  if (unfinished || (!word && !explicit && !afterDollar)) return null;
  const assigned = state.doc.toString().matchAll(/^([\p{L}.][\p{L}\p{N}._]*)\s*(?:=|<-)/gmu);
  const options: Completion[] = [
    ...[...columns].map((label) => ({ ...column(label), apply: deparseName(label) })),
    ...(afterDollar ? [] : functions.map((label) => ({ label, type: "function" }))),
    ...(afterDollar ? [] : [...assigned].map(([, label]) => ({ label, type: "variable", boost: 1 }))),
  ];
  return { from, options, validFor: /^[\p{L}\p{N}._]*$/u };
}

function acceptChosenOrFirst(view: EditorView): boolean {
  if (!selectedCompletion(view.state)) moveCompletionSelection(true)(view);
  return acceptCompletion(view);
}

/** Offers the names that start with what is typed. None is chosen at first, so Enter still ends the line. */
export function completion(vocabulary: Vocabulary): Extension {
  return [
    autocompletion({
      override: [(context) => complete(context, vocabulary)],
      selectOnOpen: false,
      filterStrict: true,
      interactionDelay: 0,
    }),
    keymap.of([{ key: "Tab", run: acceptChosenOrFirst }]),
  ];
}
