import '@tensorflow/tfjs-backend-wasm';
import * as tf from '@tensorflow/tfjs-core';
import { createRequire } from 'node:module';
import { messageOf, UserError } from '../errors.js';
import type { Backend } from './backend-names.js';
import { registerGradients } from './gradients.js';

function loadNativeBinding(): void {
  try {
    createRequire(import.meta.url)('@tensorflow/tfjs-node');
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new UserError(
      `The tensorflow backend needs a working @tensorflow/tfjs-node (${cause ?? ''}). ` +
        'Install it beside chainvane, or use the wasm backend.',
    );
  }
}

/** Prepares TensorFlow.js on this thread. Await it before making any tensor. */
export async function useBackend(backend: Backend = 'wasm'): Promise<void> {
  if (backend === 'tensorflow') loadNativeBinding();
  if (!(await tf.setBackend(backend))) {
    throw new UserError(`TensorFlow.js could not start its ${backend} backend.`);
  }
  registerGradients();
}
