import { exprReader, exprWriter } from "../../design/save";
import type { SavedPart } from "../../design/saved-part";
import { TildefitError } from "../../errors";
import { nativeOf } from "../../expr/native";
import { compile } from "../../expr/program";
import { fold } from "../../expr/substitute";
import type { Family, Parameter } from "../../families/family";
import type { Link } from "../../families/links";
import type { Expr } from "../../parser/expr";

const RANGES = ["real", "positive", "unit"] as const;

/** A family as its own formulas, so that a user's family need not be supplied again. What only fitting needs is left out. */
export function saveFamily(family: Family): object {
  const { support } = family;
  const { nodes, save } = exprWriter();
  const formula = (expr: Expr | undefined): number | undefined => {
    if (expr && fold<boolean>(expr, (part, args) => args.includes(true) || nativeOf(part) !== undefined)) {
      const message = `The family ${family.name} has TypeScript functions, which cannot be saved. Write its logDensity as a string.`;
      throw new TildefitError("unsupported", message);
    }
    return expr && save(expr);
  };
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
    logDensity: formula(family.logDensity),
    mean: formula(family.mean),
    variance: formula(family.variance),
    deviance: formula(family.deviance),
    support: {
      name: support.name,
      mean: support.mean,
      holds: formula(support.required?.holds),
      complaint: support.required?.complaint,
    },
    estimatesDispersion: family.estimatesDispersion,
    scale: family.scale && { name: family.scale.name, power: family.scale.power },
    nodes,
  };
}

export function loadFamily(saved: SavedPart): Family {
  const exprAt = exprReader(saved.field("nodes"));
  const formula = (part: SavedPart): Expr => {
    const expr = exprAt(part);
    try {
      compile([expr]);
    } catch {
      throw part.damaged("a formula of numbers that this version of tildefit can compute");
    }
    return expr;
  };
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
  const [variance, deviance, holds] = [
    optional(saved, "variance"),
    optional(saved, "deviance"),
    optional(support, "holds"),
  ];
  return {
    name: saved.field("name").text(),
    parameters,
    logDensity: variance && deviance ? optional(saved, "logDensity") : formula(saved.field("logDensity")),
    mean: formula(saved.field("mean")),
    variance,
    deviance,
    support: {
      name: support.field("name").text(),
      mean: support.field("mean").choice(RANGES),
      required: holds && { holds, complaint: support.field("complaint").text() },
    },
    estimatesDispersion: saved.field("estimatesDispersion").flag(),
    scale: scale && { name: scale.field("name").text(), power: scale.field("power").number() },
  };
}
