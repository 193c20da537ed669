/** A script that the editor can show. */
export interface Script {
  readonly id: string;
  /** Only the user's own are kept. Editing one of the others makes a copy that is. */
  readonly origin: "own" | "example" | "link";
  readonly title: string;
  readonly text: string;
  /** The names in it that mean files of the user's, and so never an example's. Their contents are never kept. */
  readonly fileNames: readonly string[];
  /** When it was last changed, in milliseconds from 1970. */
  readonly changed?: number;
}

/** Each script has a key of its own, so that tabs do not write over each other's. */
const PREFIX = "tildefit.script.";
const TITLE_LENGTH = 36;

/** A script as the user's own, with these changes. It is named by its first line and the time. */
export function edited(script: Script, changes: Partial<Pick<Script, "text" | "fileNames">>): Script {
  const { text, fileNames } = { ...script, ...changes };
  const [firstLine = "Empty script"] = text.match(/[^\s#].*/) ?? [];
  const now = new Date();
  const time = now.toLocaleString(undefined, { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
  const id = script.origin === "own" ? script.id : newId();
  return { id, origin: "own", title: `${firstLine.slice(0, TITLE_LENGTH)} (${time})`, text, fileNames, changed: +now };
}

const newId = (): string => PREFIX + crypto.getRandomValues(new Uint32Array(2)).join("-");

export function blankScript(fileNames: readonly string[]): Script {
  return { id: newId(), origin: "own", title: "New script", text: "", fileNames };
}

/** The user's scripts, kept in the browser. If it refuses them, they last as long as the page, and `onRefusal` is told. */
export class KeptScripts {
  readonly #scripts = new Map<string, Script>();

  constructor(
    onChangeElsewhere: (script?: Script) => void,
    private readonly onRefusal: () => void,
  ) {
    this.#store((storage) => Object.entries(storage).forEach(([key, json]) => this.#read(key, json)));
    addEventListener("storage", ({ key, newValue }) => key && onChangeElsewhere(this.#read(key, newValue)));
  }

  /** The most recently changed come first. */
  get all(): Script[] {
    return [...this.#scripts.values()].sort((a, b) => (b.changed ?? 0) - (a.changed ?? 0));
  }

  keep(script: Script): void {
    this.#scripts.set(script.id, script);
    this.#store((storage) => storage.setItem(script.id, JSON.stringify(script)));
  }

  delete({ id }: Script): void {
    this.#scripts.delete(id);
    this.#store((storage) => storage.removeItem(id));
  }

  #read(key: string, json: string | null): Script | undefined {
    if (json === null) this.#scripts.delete(key);
    else if (key.startsWith(PREFIX)) this.#scripts.set(key, JSON.parse(json) as Script);
    return this.#scripts.get(key);
  }

  #store(use: (storage: Storage) => void): void {
    try {
      use(localStorage);
    } catch {
      this.onRefusal();
    }
  }
}
