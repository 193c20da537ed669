import type { ScriptKind } from "../../language/model-function";
import type { TwoPartModel } from "../two-part/model";
import { twoPartScript } from "../two-part/script";
import { zeroinflKind } from ".";

export const zeroinflScript: ScriptKind<"zeroinfl", TwoPartModel> = twoPartScript(zeroinflKind, {
  topic: "Zero-inflated counts",
  own: "link",
  namesThetas: false,
});
