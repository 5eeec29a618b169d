import * as tf from '@tensorflow/tfjs-core';

type Gradients = Record<string, () => tf.Tensor>;
type Saved = [tf.Tensor, tf.Tensor];
type Rule = Omit<tf.GradConfig, 'kernelName'>;

function rule(
  saves: Omit<Rule, 'gradFunc'>,
  gradients: (dy: tf.Tensor, saved: Saved, attributes: never) => Gradients,
): Rule {
  return { ...saves, gradFunc: gradients as unknown as Rule['gradFunc'] };
}

const X = { inputsToSave: ['x'] };
const A_AND_B = { inputsToSave: ['a', 'b'] };

/** Sums a gradient over the axes along which `input` was broadcast. */
function unbroadcast(dy: tf.Tensor, input: tf.Tensor): tf.Tensor {
  const axes = tf.broadcast_util.getReductionAxes(input.shape, dy.shape);
  return tf.reshape(axes.length > 0 ? tf.sum(dy, axes) : dy, input.shape);
}

/** Copies the gradient of a reduction back over the axes that were reduced. */
function spread(dy: tf.Tensor, x: tf.Tensor, { axis }: tf.SumAttrs): tf.Tensor {
  const reduced = tf.util.parseAxisParam(axis, x.shape);
  const kept = x.shape.map((size, i) => (reduced.includes(i) ? 1 : size));
  return tf.mul(tf.reshape(dy, kept), tf.ones(x.shape));
}

function flip(matrices: tf.Tensor): tf.Tensor {
  const axes = [...matrices.shape.keys()];
  return tf.transpose(matrices, [...axes.slice(0, -2), ...axes.slice(-2).reverse()]);
}

const RULES: Record<string, Rule> = {
  Identity: rule({}, (dy) => ({ x: () => tf.clone(dy) })),
  Cast: rule({}, (dy) => ({ x: () => tf.clone(dy) })),
  Reshape: rule(X, (dy, [x]) => ({ x: () => tf.reshape(dy, x.shape) })),
  Square: rule(X, (dy, [x]) => ({ x: () => tf.mul(dy, tf.mul(x, 2)) })),
  Relu: rule(X, (dy, [x]) => ({ x: () => tf.mul(dy, tf.step(x)) })),
  Add: rule(A_AND_B, (dy, [a, b]) => ({
    a: () => unbroadcast(dy, a),
    b: () => unbroadcast(dy, b),
  })),
  Sub: rule(A_AND_B, (dy, [a, b]) => ({
    a: () => unbroadcast(dy, a),
    b: () => tf.neg(unbroadcast(dy, b)),
  })),
  Multiply: rule(A_AND_B, (dy, [a, b]) => ({
    a: () => unbroadcast(tf.mul(dy, b), a),
    b: () => unbroadcast(tf.mul(dy, a), b),
  })),
  Sum: rule(X, (dy, [x], attributes: tf.SumAttrs) => ({ x: () => spread(dy, x, attributes) })),
  Mean: rule(X, (dy, [x], attributes: tf.MeanAttrs) => ({
    x: () => spread(tf.mul(dy, dy.size / x.size), x, attributes),
  })),
  // WASM has a fast product only for untransposed operands, so transposing first is quicker
  // than passing matMul's flags.
  BatchMatMul: rule(A_AND_B, (dy, [a, b], { transposeA, transposeB }: tf.BatchMatMulAttrs) => ({
    a: () => {
      const da = tf.matMul(dy, transposeB ? b : flip(b));
      return unbroadcast(transposeA ? flip(da) : da, a);
    },
    b: () => {
      const db = tf.matMul(transposeA ? a : flip(a), dy);
      return unbroadcast(transposeB ? flip(db) : db, b);
    },
  })),
  Slice: rule(X, (dy, [x], { begin, size }: tf.SliceAttrs) => {
    const [starts] = tf.slice_util.parseSliceParams(x, begin, size);
    const margins = x.shape.map((length, i): [number, number] => {
      return [starts![i]!, length - starts![i]! - dy.shape[i]!];
    });
    return { x: () => tf.pad(dy, margins) };
  }),
  Concat: rule({ saveAllInputs: true }, (dy, parts, { axis }: tf.ConcatAttrs) => {
    const sizes = parts.map(({ shape }) => shape.at(axis)!);
    const pieces = tf.split(dy, sizes, axis);
    return Object.fromEntries(pieces.map((piece, i) => [i, () => piece]));
  }),
};

/**
 * The Node build of tfjs-core ships without gradients. These are the ones that our networks use;
 * training through any other operation throws an error that names it.
 */
export function registerGradients(): void {
  for (const [kernelName, config] of Object.entries(RULES)) {
    tf.registerGradient({ kernelName, ...config });
  }
}
