/** The part of an Arrow schema on which apache-arrow and flechette agree. */
export interface ArrowSchema {
  readonly fields: readonly ArrowField[];
  readonly metadata?: ReadonlyMap<string, string> | null;
}

export interface ArrowField {
  readonly name: string;
  readonly type: unknown;
  readonly metadata?: ReadonlyMap<string, string> | null;
}

export interface ArrowType {
  readonly typeId: number;
  readonly bitWidth?: number;
  readonly precision?: number;
  readonly scale?: number;
  readonly unit?: number;
  readonly timezone?: string | null;
  /** The type of a dictionary's entries. */
  readonly dictionary?: ArrowType;
  readonly isOrdered?: boolean;
  readonly ordered?: boolean;
}

/** Type codes from the Arrow format's Schema.fbs. Both libraries give a dictionary -1. */
export const TypeId = { dictionary: -1, integer: 2, float: 3, decimal: 7, date: 8, timestamp: 10, duration: 18 };

/** What the program that wrote a table says of a categorical column. */
export interface Categories {
  readonly ordered: boolean;
  /** The levels, if the schema lists them. Otherwise the column's dictionary does. */
  readonly levels?: readonly string[];
}

/** What the program that wrote a table says of it, beyond the types of its columns. */
export interface Declarations {
  /** The columns that hold pandas' index. */
  readonly indexNames: readonly string[];
  /** The columns whose levels are in an order that someone chose. */
  readonly categories: ReadonlyMap<string, Categories>;
}

interface PandasMetadata {
  /** A range of row numbers is an object, and has no column. */
  readonly index_columns?: readonly unknown[];
  readonly columns?: readonly {
    readonly name: string;
    readonly field_name?: string;
    readonly pandas_type: string;
    readonly metadata?: { readonly ordered?: boolean } | null;
  }[];
}

/** `isChosen` says whether an unordered dictionary of unknown origin is a factor, or only compression. */
export function declarationsOf({ fields, metadata }: ArrowSchema, isChosen = false): Declarations {
  const pandas: PandasMetadata = JSON.parse(metadata?.get("pandas") ?? "{}");
  const categories = new Map<string, Categories>();
  for (const { name, field_name, pandas_type, metadata } of pandas.columns ?? []) {
    if (pandas_type === "categorical") categories.set(field_name ?? name, { ordered: metadata?.ordered ?? false });
  }
  for (const field of fields) {
    const type = field.type as ArrowType;
    if (type.typeId !== TypeId.dictionary) continue;
    const ordered = type.isOrdered ?? type.ordered ?? false;
    const listed = field.metadata?.get("_PL_ENUM_VALUES2") ?? field.metadata?.get("_PL_ENUM_VALUES");
    // Polars flags every Enum as ordered, though it is its only way to declare the levels of a plain factor.
    if (listed !== undefined) categories.set(field.name, { ordered: false, levels: enumLevels(listed) });
    else if (ordered || isChosen || metadata?.has("r")) categories.set(field.name, { ordered });
  }
  return { indexNames: (pandas.index_columns ?? []).filter((name) => typeof name === "string"), categories };
}

/** Polars writes each level as its length in bytes, a semicolon and its text. */
function enumLevels(listed: string): string[] {
  const bytes = new TextEncoder().encode(listed);
  const text = (start: number, end: number): string => new TextDecoder().decode(bytes.subarray(start, end));
  const levels: string[] = [];
  for (let at = 0, mark; (mark = bytes.indexOf(";".charCodeAt(0), at)) >= 0;) {
    at = mark + 1 + (Number(text(at, mark)) >>> 0);
    levels.push(text(mark + 1, at));
  }
  return levels;
}
