import { byId } from "./dom";
import { examples } from "./examples";
import { linkedScript, plainAddress } from "./link";
import { blankScript, edited, KeptScripts, type Script } from "./scripts";

/** Every script on offer, and the one in the editor. No change of script loses another. */
export class Workspace {
  readonly #kept: KeptScripts;
  #linked = linkedScript();
  #current: Script;

  /** `onReplace` is called when the editor must show another text, and `onChange` after every change. */
  constructor(
    private readonly onReplace: (script: Script) => void,
    private readonly onChange: () => void,
  ) {
    this.#kept = new KeptScripts(
      (script) => (script?.id === this.#current.id ? this.show(script) : onChange()),
      () => (byId("unkept").hidden = false),
    );
    // After a reload or Back, the history's state is the id of the script that this tab showed.
    const all = [...this.#kept.all, ...examples];
    this.#current = this.#linked ?? all.find(({ id }) => id === history.state) ?? all[0];
    addEventListener("hashchange", () => {
      const linked = linkedScript();
      if (linked) this.show((this.#linked = linked));
    });
  }

  get current(): Script {
    return this.#current;
  }

  get all(): Script[] {
    const kept = this.#kept.all;
    const unwritten = this.#current.origin === "own" && !kept.some(({ id }) => id === this.#current.id);
    return [...(unwritten ? [this.#current] : []), ...kept, ...(this.#linked ? [this.#linked] : []), ...examples];
  }

  show(script: Script): void {
    this.#makeCurrent(script);
    this.onReplace(script);
  }

  startBlank(fileNames: readonly string[]): void {
    this.show(blankScript(fileNames));
  }

  edit(changes: Parameters<typeof edited>[1]): void {
    const script = edited(this.#current, changes);
    this.#kept.keep(script);
    this.#makeCurrent(script);
  }

  deleteCurrent(): void {
    this.#kept.delete(this.#current);
    this.show(this.#kept.all[0] ?? examples[0]);
  }

  #makeCurrent(script: Script): void {
    this.#current = script;
    // A link that stayed in the address would come back at the next reload.
    if (script.origin !== "link" && history.state !== script.id) history.replaceState(script.id, "", plainAddress());
    this.onChange();
  }
}
