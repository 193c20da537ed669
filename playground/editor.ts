import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { HighlightStyle, StreamLanguage, syntaxHighlighting, syntaxTree } from "@codemirror/language";
import { r } from "@codemirror/legacy-modes/mode/r";
import { type Diagnostic, forceLinting, linter } from "@codemirror/lint";
import { Prec, StateEffect, StateField, type Text } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { TildefitError } from "../src/errors";
import { deparseName } from "../src/parser/deparse";
import { parseScript } from "../src/parser/parse";
import type { Failure } from "./messages";

/** The names that the editor offers, which change as files are read. */
export interface Vocabulary {
  readonly functions: readonly string[];
  readonly columns: readonly string[];
}

const language = StreamLanguage.define(r);
const colors = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--string)" },
  { tag: [tags.number, tags.atom], color: "var(--number)" },
  { tag: [tags.keyword, tags.operator], color: "var(--accent)" },
]);

const setFailure = StateEffect.define<Failure | undefined>();

/** The error of the last run, until the script changes. */
const lastFailure = StateField.define<Failure | undefined>({
  create: () => undefined,
  update(failure, { docChanged, effects }) {
    const effect = effects.find((each) => each.is(setFailure));
    return effect ? effect.value : docChanged ? undefined : failure;
  },
});

function syntaxFailure(script: string): Failure | undefined {
  try {
    parseScript(script);
  } catch (error) {
    if (error instanceof TildefitError) return error;
    throw error;
  }
}

function underline(script: Text, failure?: Failure): Diagnostic[] {
  if (!failure?.line || !failure.column || failure.line > script.lines) return [];
  const line = script.line(failure.line);
  // Errors count columns in characters, and the editor in UTF-16 units.
  const before = [...line.text].slice(0, failure.column - 1).join("").length;
  const [token = ""] = line.text.slice(before).match(/^([\p{L}\p{N}._]+|`[^`]*`|.)/u) ?? [];
  const from = line.from + before;
  return [{ from, to: from + token.length, severity: "error", message: failure.reason ?? failure.message }];
}

function complete(context: CompletionContext, { functions, columns }: Vocabulary): CompletionResult | null {
  const { state, pos, explicit } = context;
  if (["comment", "string"].includes(syntaxTree(state).resolveInner(pos, -1).name)) return null;
  const word = context.matchBefore(/[\p{L}.][\p{L}\p{N}._]*/u);
  const from = word?.from ?? pos;
  const afterDollar = state.sliceDoc(from - 1, from) === "$";
  if (!word && !explicit && !afterDollar) return null;
  const assigned = state.doc.toString().matchAll(/^([\p{L}.][\p{L}\p{N}._]*)\s*(?:=|<-)/gmu);
  const options: Completion[] = [
    ...columns.map((label) => ({ label, apply: deparseName(label), type: "property", detail: "column", boost: 2 })),
    ...(afterDollar ? [] : functions.map((label) => ({ label, type: "function" }))),
    ...(afterDollar ? [] : [...assigned].map(([, label]) => ({ label, type: "variable", boost: 1 }))),
  ];
  return { from, options, validFor: /^[\p{L}\p{N}._]*$/u };
}

/** The script editor: R's colours, completion, and errors underlined where they are. */
export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, vocabulary: () => Vocabulary) {
    this.#view = new EditorView({
      parent,
      extensions: [
        // The page runs the script on this key, so the editor must not insert a line.
        Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
        basicSetup,
        language,
        language.data.of({ autocomplete: (context: CompletionContext) => complete(context, vocabulary()) }),
        syntaxHighlighting(colors),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "Script" }),
        lastFailure,
        linter(({ state }) => underline(state.doc, state.field(lastFailure) ?? syntaxFailure(state.doc.toString())), {
          needsRefresh: ({ startState, state }) => startState.field(lastFailure) !== state.field(lastFailure),
        }),
      ],
    });
  }

  get script(): string {
    return this.#view.state.doc.toString();
  }

  /** Replaces the script, in a step that can be undone. */
  set script(text: string) {
    this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  showFailure(failure: Failure | undefined): void {
    this.#view.dispatch({ effects: setFailure.of(failure) });
    forceLinting(this.#view);
  }
}
