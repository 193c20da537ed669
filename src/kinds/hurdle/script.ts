import type { ScriptKind } from "../../language/model-function";
import type { TwoPartModel } from "../two-part/model";
import { twoPartScript } from "../two-part/script";
import { hurdleKind } from ".";

export const hurdleScript: ScriptKind<"hurdle", TwoPartModel> = twoPartScript(hurdleKind, {
  topic: "Hurdle models",
  own: "zero.dist, link",
  namesThetas: true,
});
