import { checkLevel } from "../../inference/confidence";
import { groupEffectsOf, termsByGroup } from "../../inference/mixed/components";
import { normalQuantile } from "../../numeric/special";
import type { Figure } from "../../report/plots/figure";
import { seriesColors } from "../../report/plots/palettes";
import { scatter } from "../../report/plots/thinning";
import type { Model } from "../model";
import { checkModel, intervalName, type LevelOption } from "./shared";

/** Past this many levels their names would overprint, and their intervals would be one blot. */
const [MOST_NAMED, MOST_INTERVALS] = [40, 1000];

/** For each column of each grouping factor, the levels' effects in order, with their conditional intervals. */
export function ranefPlots(model: Model, options: LevelOption = {}): Figure[] {
  checkModel("ranefPlots", model, options, ["level"]);
  const [level, [color]] = [checkLevel(options.level), seriesColors];
  const reach = normalQuantile((1 + level) / 2);
  return termsByGroup(model.fit, "ranefPlots()").flatMap(([group, terms]) => {
    const { rows, columns, values, sd } = groupEffectsOf(model.fit, terms);
    return columns.map((column, c): Figure => {
      const order = [...rows.keys()].sort((a, b) => values[a][c] - values[b][c]);
      const ranks = order.map((_, i) => i + 1);
      const y = ranks.filter((rank) => rank % Math.ceil(rows.length / MOST_INTERVALS) === 0);
      const [x1, x2] = [-reach, reach].map((step) =>
        y.map((rank) => values[order[rank - 1]][c] + step * sd[order[rank - 1]][c]),
      );
      return {
        title: `${column} by ${group}`,
        x: { label: `Random effect, with its ${intervalName(level)}` },
        y:
          rows.length > MOST_NAMED
            ? { label: `Rank of ${group}` }
            : { label: group, categories: order.map((i) => rows[i]) },
        layers: [
          { kind: "vertical", at: [0], dash: "dashed", color: "grey50" },
          { kind: "segments", x1, x2, y1: y, y2: y, color: rows.length > MOST_NAMED ? "grey70" : color },
          {
            ...scatter(
              order.map((i) => values[i][c]),
              ranks,
            ),
            color,
          },
        ],
      };
    });
  });
}
