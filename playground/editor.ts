import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { r } from "@codemirror/legacy-modes/mode/r";
import { type Diagnostic, forceLinting, linter } from "@codemirror/lint";
import { EditorState, type Extension, Prec, StateEffect, StateField, type Text } from "@codemirror/state";
import { keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup, EditorView } from "codemirror";
import { TildefitError } from "../src/errors";
import { parseScript } from "../src/parser/parse";
import { completion, type Vocabulary } from "./completion";
import type { Failure } from "./messages";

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

/** The script editor: R's colours, completion, and errors underlined where they are. */
export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;

  constructor(parent: HTMLElement, vocabulary: Vocabulary, onEdit: (text: string) => void) {
    this.#view = new EditorView({ parent });
    this.#extensions = [
      // The page runs the script on this key, so the editor must not insert a line.
      Prec.highest(keymap.of([{ key: "Mod-Enter", run: () => true }])),
      basicSetup,
      language,
      language.data.of({ closeBrackets: { brackets: [..."([{'\"`"] } }),
      completion(vocabulary),
      syntaxHighlighting(colors),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "Script" }),
      EditorView.updateListener.of(({ docChanged }) => docChanged && onEdit(this.text)),
      lastFailure,
      linter(({ state }) => underline(state.doc, state.field(lastFailure) ?? syntaxFailure(state.doc.toString())), {
        needsRefresh: ({ startState, state }) => startState.field(lastFailure) !== state.field(lastFailure),
      }),
    ];
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** Shows another script. The history starts afresh, or Undo would write the last script over this one. */
  load(text: string): void {
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
  }

  /** Edits the script, in a step that can be undone. */
  replace(text: string): void {
    if (text !== this.text)
      this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  showFailure(failure: Failure | undefined): void {
    this.#view.dispatch({ effects: setFailure.of(failure) });
    forceLinting(this.#view);
  }
}
