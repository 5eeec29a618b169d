/** Kept apart from the backend itself, so that checking a setting does not load TensorFlow.js. */
export const BACKENDS = ['wasm', 'tensorflow'] as const;

export type Backend = (typeof BACKENDS)[number];
