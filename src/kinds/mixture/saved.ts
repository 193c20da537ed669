import type { SavedPart } from "../../design/saved-part";
import type { Family } from "../../families/family";
import type { Fit } from "../../fitted/fit";
import { loadFamily, saveFamily } from "../../models/saved/family";
import { loadNumbers } from "../../models/saved/parts";
import { mixtureOf, MOST_COMPONENTS, type MixtureFamily } from "./family";
import { groupedFields } from "./groups";
import type { MixtureFit } from "./mixture-fit";

/** A mixture is saved as the families of its components. */
export function saveMixtureFamily({ name, components, shared, isGrouped, hasLateEntry }: MixtureFamily): object {
  const families = [...new Set(components.map(({ family }) => family))];
  return {
    name,
    families: families.map(saveFamily),
    components: components.map(({ family }) => families.indexOf(family)),
    shared,
    isGrouped,
    hasLateEntry,
  };
}

export function loadMixtureFamily(saved: SavedPart): Family {
  const families = saved.field("families").list(loadFamily);
  const components = saved.field("components").list((component) => families[component.index(families.length)]);
  if (components.length === 0 || components.length > MOST_COMPONENTS) {
    throw saved.field("components").damaged(`a list of 1 to ${MOST_COMPONENTS}`);
  }
  const sharing = {
    shared: saved.field("shared").texts(),
    isGrouped: saved.optional("isGrouped")?.flag(),
    hasLateEntry: saved.optional("hasLateEntry")?.flag(),
  };
  try {
    return mixtureOf(components, sharing);
  } catch {
    throw saved.field("families").damaged("families that can be mixed");
  }
}

export function loadMixtureFit(details: SavedPart, fit: Fit): MixtureFit {
  const family = fit.family as MixtureFamily;
  const maxima = details.field("maxima").list((maximum) => ({
    logLik: maximum.field("logLik").number(),
    prior: loadNumbers(maximum.field("prior"), family.components.length),
    means: loadNumbers(maximum.field("means"), family.components.length),
    spurious: maximum.field("spurious").flag(),
  }));
  if (family.isGrouped && fit.frame.factors.length === 0) throw details.damaged("those of a model with groups");
  if (maxima.length === 0) throw details.field("maxima").damaged("a list of at least one");
  const selection = details.field("selection").list((candidate) => {
    const [k, df, logLik, aic, bic] = ["k", "df", "logLik", "aic", "bic"].map((key) => candidate.field(key).number());
    return { k, df, logLik, aic, bic };
  });
  return { ...fit, ...groupedFields(fit, family, maxima[0].logLik), family, mixture: { maxima, selection } };
}
