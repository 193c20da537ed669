import { TildefitError } from "../errors";
import { template } from "../expr/substitute";
import type { Expr } from "../parser/expr";
import { didYouMean } from "../suggest";

/** An interval of numbers that a mean or a response lies in. */
export type Range = "real" | "positive" | "unit";

interface LinkFormulas<Formula> {
  /** eta, in terms of `mu`. The other formulas are in terms of `eta`. */
  readonly link: Formula;
  readonly inverse: Formula;
  /** log(mu), 1 - mu and log(1 - mu), which stay accurate where mu itself rounds to 0 or 1. */
  readonly log?: Formula;
  readonly complement?: Formula;
  readonly logComplement?: Formula;
}

interface LinkRanges {
  /** Where mu is sure to lie. */
  readonly image: Range;
  /** Only a positive eta is allowed. */
  readonly positiveEta?: boolean;
}

/** How a linear predictor `eta` and a parameter `mu` determine each other. */
export interface Link extends LinkFormulas<Expr>, LinkRanges {
  readonly name: string;
}

type LinkText = LinkFormulas<string> & LinkRanges;

const table = {
  identity: { link: "mu", inverse: "eta", image: "real" },
  log: {
    link: "log(mu)",
    inverse: "exp(eta)",
    log: "eta",
    complement: "-expm1(eta)",
    logComplement: "log1mexp(eta)",
    image: "positive",
  },
  sqrt: { link: "sqrt(mu)", inverse: "eta^2", positiveEta: true, image: "positive" },
  inverse: { link: "1 / mu", inverse: "1 / eta", image: "real" },
  "1/mu^2": { link: "1 / mu^2", inverse: "1 / sqrt(eta)", positiveEta: true, image: "positive" },
  logit: symmetric(
    "log(mu) - log1p(-mu)",
    (eta) => `logistic(${eta})`,
    (eta) => `-log1pexp(-(${eta}))`,
  ),
  probit: symmetric(
    "qnorm(mu)",
    (eta) => `pnorm(${eta})`,
    (eta) => `logpnorm(${eta})`,
  ),
  cauchit: symmetric(
    `ifelse(mu * (1 - mu) == 0, (mu - 0.5) * Inf, tan(${Math.PI} * (mu - 0.5)))`,
    cauchyCdf,
    (eta) => `log(${cauchyCdf(eta)})`,
  ),
  cloglog: {
    link: "log(-log1p(-mu))",
    inverse: "-expm1(-exp(eta))",
    log: "logpgumbel(eta)",
    complement: "exp(-exp(eta))",
    logComplement: "-exp(eta)",
    image: "unit",
  },
} satisfies Record<string, LinkText>;

/** Far to the left, 0.5 + atan(eta) / pi would cancel. */
function cauchyCdf(eta: string): string {
  return `(ifelse(${eta} < -1, atan(-1 / (${eta})), ${Math.PI / 2} + atan(${eta})) / ${Math.PI})`;
}

/** A link whose inverse is a distribution function F with 1 - F(eta) = F(-eta). */
function symmetric(link: string, cdf: (eta: string) => string, logCdf: (eta: string) => string): LinkText {
  return {
    link,
    inverse: cdf("eta"),
    log: logCdf("eta"),
    complement: cdf("-eta"),
    logComplement: logCdf("-eta"),
    image: "unit",
  };
}

/** R's links. */
export type LinkName = keyof typeof table;

export const linkNames = Object.keys(table) as readonly LinkName[];

const links = new Map<string, Link>();

/** The link of that name. */
export function linkNamed(name: string): Link {
  if (!linkNames.includes(name as LinkName)) {
    const message = `There is no link "${name}".${didYouMean(name, linkNames)} The links are ${linkNames.join(", ")}.`;
    throw new TildefitError("bad-family", message);
  }
  let link = links.get(name);
  if (!link) {
    const { image, positiveEta, ...formulas }: LinkText = table[name as LinkName];
    const parsed = Object.entries(formulas).map(([key, text]) => [key, template(text)]);
    links.set(name, (link = { ...Object.fromEntries(parsed), name, image, positiveEta } as Link));
  }
  return link;
}

/** The link that an option names or holds. */
export function toLink(link: LinkName | Link): Link {
  if (typeof link !== "object" && typeof link !== "function") return linkNamed(String(link));
  if (link?.link?.kind && link.inverse?.kind && link.image) return link;
  const example = 'defineLink({ name: "loglog", link: "-log(-log(mu))", inverse: "exp(-exp(-eta))" })';
  throw new TildefitError("bad-family", `A link is a name such as "log", or is made of two formulas: ${example}.`);
}

/** The link eta = mu^power, where a power of 0 stands for the logarithm. */
export function powerLink(power: number): Link {
  if (!Number.isFinite(power)) throw new TildefitError("bad-family", `A link's power must be a number, not ${power}.`);
  if (power === 0 || power === 1) return linkNamed(power === 0 ? "log" : "identity");
  return {
    name: `mu^${Number(power.toFixed(3))}`,
    link: template("mu^power", { power }),
    inverse: template("eta^root", { root: 1 / power }),
    positiveEta: true,
    image: "positive",
  };
}
