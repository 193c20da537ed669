import { expect, test } from "vitest";
import { glmAsync, mixture, poisson, vcovHCAsync } from "tildefit";
import { simulate } from "./simulate";

test.each([
  ["a GLM", poisson, 30_000],
  ["a mixture", mixture(poisson, { k: 1 }), 300],
])("%s notices that its source has changed since the fit", async (_, family, rows) => {
  const data = simulate(1, rows);
  async function* chunks() {
    yield data;
  }
  const model = await glmAsync("count ~ x1 + g", { data: chunks, family });
  await expect(vcovHCAsync(model, { type: "HC0" })).resolves.toHaveProperty("values");
  data.x1[7] += 1;
  await expect(vcovHCAsync(model, { type: "HC0" })).rejects.toMatchObject({ code: "source-changed" });
});
