/** The codings of a factor that go by name. */
export const codingNames = ["contr.treatment", "contr.SAS", "contr.sum", "contr.helmert", "contr.poly"] as const;
