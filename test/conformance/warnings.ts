const ALIASED = ["aliased"];
/** `(a + a)^2` crosses a variable with itself, which people write for a square. */
const CROSSED_WITH_ITSELF = ["formula"];

/** The codes of the warnings that are due in cases whose `warning` is empty. Any other such case must have none. */
export const expectedWarnings: Record<string, string[]> = {
  "glm/aliased": ALIASED,
  "glm/aliased-summary": ALIASED,
  "hard/cell-never-seen": ALIASED,
  "hard/tight-epsilon-keeps-rank": ALIASED,
  "hard/perfect-fit": ["perfect-fit"],
  // At the maximum for the death notices, one of three components has a mean of 0.
  "reported/a-tally-finds-the-maximum": ["separation"],
  "reported/unidentified-mixture": ["mixture"],
  "reported/interval-from-a-bound": ["boundary"],
  "terms/random-42": CROSSED_WITH_ITSELF,
  "terms/random-76": CROSSED_WITH_ITSELF,
  "transforms/random-17": CROSSED_WITH_ITSELF,
  "transforms/random-22": CROSSED_WITH_ITSELF,
  "transforms/random-39": CROSSED_WITH_ITSELF,
};
