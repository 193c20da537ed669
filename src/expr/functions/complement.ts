import { countSteps } from "../../deadline";
import { sumOfProducts } from "../../numeric/sums";

/**
 * An orthonormal basis of what is orthogonal to `vectors`, or nothing if they are dependent. These are the last columns
 * of the full Q of a Householder QR decomposition, whose signs decide those of R's natural splines and filled contrasts.
 */
export function orthogonalComplement(vectors: readonly Float64Array[]): Float64Array[] | undefined {
  const size = vectors[0].length;
  const normals: Float64Array[] = [];
  for (const vector of vectors) {
    const step = normals.length;
    const normal = normals.reduce(reflect, vector.slice()).fill(0, 0, step);
    const norm = Math.sqrt(squaredLength(normal));
    if (!(norm > 1e-7 * Math.sqrt(squaredLength(vector)))) return undefined;
    normal[step] += normal[step] < 0 ? -norm : norm;
    normals.push(normal);
  }
  return Array.from({ length: size - vectors.length }, (_, index) => {
    const unit: Float64Array = new Float64Array(size);
    unit[vectors.length + index] = 1;
    return normals.reduceRight(reflect, unit);
  });
}

const squaredLength = (vector: Float64Array): number => sumOfProducts(vector, 0, vector, 0, vector.length);

function reflect(vector: Float64Array, normal: Float64Array): Float64Array {
  countSteps(vector.length);
  const step = (2 * sumOfProducts(vector, 0, normal, 0, vector.length)) / squaredLength(normal);
  return vector.map((value, i) => value - step * normal[i]);
}
