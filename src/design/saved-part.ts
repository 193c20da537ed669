import { TildefitError } from "../errors";

/** A number that survives JSON, which has no NaN, infinity or negative zero. */
export type SavedNumber = number | "NaN" | "Infinity" | "-Infinity" | "-0";

export function saveNumber(value: number): SavedNumber {
  if (Object.is(value, -0)) return "-0";
  return Number.isFinite(value) ? value : (String(value) as SavedNumber);
}

/** A part of a saved model, which may be damaged. Each reader checks its type, and an error gives its path. */
export class SavedPart {
  constructor(
    readonly value: unknown,
    private readonly key: string | number = "model",
    private readonly parent?: SavedPart,
  ) {}

  get path(): string {
    if (!this.parent) return `${this.key}`;
    return this.parent.path + (typeof this.key === "number" ? `[${this.key}]` : `.${this.key}`);
  }

  damaged(wanted: string): TildefitError {
    return new TildefitError("bad-model", `The saved model is damaged: ${this.path} should be ${wanted}.`);
  }

  field(key: string): SavedPart {
    const { value } = this;
    if (typeof value !== "object" || value === null || Array.isArray(value)) throw this.damaged("an object");
    return new SavedPart(Object.hasOwn(value, key) ? (value as Record<string, unknown>)[key] : undefined, key, this);
  }

  /** Nothing if the field is absent or `null`. */
  optional(key: string): SavedPart | undefined {
    const part = this.field(key);
    return part.value === undefined || part.value === null ? undefined : part;
  }

  list<T>(read: (item: SavedPart, index: number) => T, length?: number): T[] {
    if (!Array.isArray(this.value) || (length !== undefined && this.value.length !== length)) {
      throw this.damaged(length === undefined ? "a list" : `a list of ${length}`);
    }
    return Array.from(this.value, (item, index) => read(new SavedPart(item, index, this), index));
  }

  text(): string {
    if (typeof this.value !== "string") throw this.damaged("text");
    return this.value;
  }

  texts(length?: number): string[] {
    return this.list((item) => item.text(), length);
  }

  choice<T extends string>(choices: readonly T[]): T {
    if (!choices.includes(this.value as T)) throw this.damaged(`one of ${choices.join(", ")}`);
    return this.value as T;
  }

  flag(): boolean {
    if (typeof this.value !== "boolean") throw this.damaged("true or false");
    return this.value;
  }

  /** What `saveNumber` wrote. */
  number(): number {
    if (typeof this.value === "number") return this.value;
    if (!["NaN", "Infinity", "-Infinity", "-0"].includes(this.value as string)) throw this.damaged("a number");
    return Number(this.value);
  }

  /** A position in a list of `length`. */
  index(length: number): number {
    const value = this.number();
    if (!Number.isInteger(value) || value < 0 || value >= length) throw this.damaged(`a whole number below ${length}`);
    return value;
  }
}
