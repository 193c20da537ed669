import { exprReader } from "../../design/save";
import type { SavedPart } from "../../design/saved-part";
import { expansionOf } from "../../families/expansion";
import type { Family, Parameter } from "../../families/family";
import type { Link } from "../../families/links";
import type { Expr } from "../../parser/expr";
import { formulaReader, formulaWriter } from "./parts";

const RANGES = ["real", "positive", "unit"] as const;

type FormulaName = { [Key in keyof Family]-?: NonNullable<Family[Key]> extends Expr ? Key : never }[keyof Family];

/** A formula that `Family` gains does not compile until it is listed here. */
const FORMULAS = Object.keys({
  logDensity: true,
  mean: true,
  variance: true,
  deviance: true,
  cdf: true,
  quantile: true,
  survival: true,
} satisfies Record<FormulaName, true>) as FormulaName[];

/** These may call R's distributions, and are saved a second time in primitives. */
const WRITTEN: readonly FormulaName[] = ["cdf", "quantile", "survival"];

/** A family as its own formulas, so that a user's family need not be supplied again. What only fitting needs is left out. */
export function saveFamily(family: Family): object {
  const { support } = family;
  const { nodes, save } = formulaWriter(family);
  const formula = (expr: Expr | undefined): number | undefined => expr && save(expr);
  const { logTails, quantile, isDiscrete } = expansionOf(family);
  const saveLink = (link: Link): object => ({
    name: link.name,
    link: formula(link.link),
    inverse: formula(link.inverse),
    log: formula(link.log),
    complement: formula(link.complement),
    logComplement: formula(link.logComplement),
    image: link.image,
    positiveEta: link.positiveEta,
  });
  return {
    name: family.name,
    parameters: family.parameters.map(({ name, link }) => ({ name, link: saveLink(link) })),
    ...Object.fromEntries(FORMULAS.map((key) => [key, formula(family[key])])),
    lacksMean: family.lacksMean?.() || undefined,
    expansion:
      logTails || quantile ? { logTails: logTails?.map(save), quantile: formula(quantile), isDiscrete } : undefined,
    columns: family.columns,
    support: {
      name: support.name,
      mean: support.mean,
      holds: formula(support.required?.holds),
      complaint: support.required?.complaint,
    },
    estimatesDispersion: family.estimatesDispersion,
    scale: family.scale && { name: family.scale.name, power: family.scale.power },
    estimatedConstants: family.estimatedConstants,
    nodes,
  };
}

export function loadFamily(saved: SavedPart): Family {
  const formula = formulaReader(saved.field("nodes"));
  const written = exprReader(saved.field("nodes"));
  const optional = (owner: SavedPart, key: string): Expr | undefined =>
    owner.optional(key) && formula(owner.field(key));
  const loadLink = (link: SavedPart): Link => ({
    name: link.field("name").text(),
    link: formula(link.field("link")),
    inverse: formula(link.field("inverse")),
    log: optional(link, "log"),
    complement: optional(link, "complement"),
    logComplement: optional(link, "logComplement"),
    image: link.field("image").choice(RANGES),
    positiveEta: link.optional("positiveEta")?.flag(),
  });
  const parameters = saved
    .field("parameters")
    .list((part): Parameter => ({ name: part.field("name").text(), link: loadLink(part.field("link")) }));
  if (parameters.length === 0) throw saved.field("parameters").damaged("a list of at least one");
  const [support, scale] = [saved.field("support"), saved.optional("scale")];
  const holds = optional(support, "holds");
  const formulas: Partial<Record<FormulaName, Expr>> = Object.fromEntries(
    FORMULAS.map((key) => [key, saved.optional(key) && (WRITTEN.includes(key) ? written : formula)(saved.field(key))]),
  );
  if (!(formulas.variance && formulas.deviance) && !saved.optional("parts")) formula(saved.field("logDensity"));
  const expansion = formulas.cdf || formulas.quantile ? saved.field("expansion") : undefined;
  const family: Family = {
    name: saved.field("name").text(),
    savedExpansion: expansion && {
      logTails: formulas.cdf && (expansion.field("logTails").list(formula, 2) as [Expr, Expr]),
      quantile: optional(expansion, "quantile"),
      isDiscrete: expansion.optional("isDiscrete")?.flag(),
    },
    parameters,
    ...formulas,
    mean: formulas.mean ?? formula(saved.field("mean")),
    lacksMean: saved.optional("lacksMean")?.flag() ? () => true : undefined,
    columns: saved.optional("columns")?.texts(),
    support: {
      name: support.field("name").text(),
      mean: support.field("mean").choice(RANGES),
      required: holds && { holds, complaint: support.field("complaint").text() },
    },
    estimatesDispersion: saved.field("estimatesDispersion").flag(),
    scale: scale && { name: scale.field("name").text(), power: scale.field("power").number() },
    estimatedConstants: saved.optional("estimatedConstants")?.number(),
  };
  try {
    expansionOf(family);
  } catch {
    throw saved.damaged("a family whose distribution this version of tildefit can compute");
  }
  return family;
}
