import { UserError } from '../errors.js';

const BYTES = Float32Array.BYTES_PER_ELEMENT;

/** Weights as Base64 of little-endian floats, to sit inside a JSON model file without loss. */
export function weightsToText(weights: Float32Array): string {
  const bytes = Buffer.alloc(weights.length * BYTES);
  weights.forEach((weight, i) => bytes.writeFloatLE(weight, i * BYTES));
  return bytes.toString('base64');
}

export function weightsFromText(text: string): Float32Array {
  const bytes = Buffer.from(text, 'base64');
  const length = Math.floor(bytes.length / BYTES);
  const weights = Float32Array.from({ length }, (_, i) => bytes.readFloatLE(i * BYTES));
  if (bytes.length % BYTES !== 0 || !weights.every(Number.isFinite)) {
    throw new UserError("The saved model's weights are damaged. Train it again.");
  }
  return weights;
}
