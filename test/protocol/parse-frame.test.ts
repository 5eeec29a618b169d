import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/errors.js';
import { parseFrame } from '../../src/protocol/parse-frame.js';

const fraction = fc.double({ min: 0, max: 1, noNaN: true });
const sample = fc.record(
  {
    type: fc.constant('sample'),
    at: fc.nat(),
    cpu: fraction,
    memory: fraction,
    residual: fraction,
  },
  { noNullPrototype: true },
);

test('reads any sample, and drops fields that it does not know', () => {
  fc.assert(
    fc.property(sample, fc.jsonValue(), (frame, extra) => {
      expect(parseFrame(JSON.stringify({ ...frame, extra }))).toEqual(frame);
    }),
    { seed: 1 },
  );
});

test('lets no value outside 0 to 1 through, and fails only in words', () => {
  const field = fc.constantFrom('type', 'at', 'cpu', 'memory', 'residual');
  const mangled = fc
    .tuple(sample, field, fc.jsonValue())
    .map(([frame, key, value]) => JSON.stringify({ ...frame, [key]: value }));
  fc.assert(
    fc.property(fc.oneof(mangled, fc.json(), fc.string()), (text) => {
      try {
        const frame = parseFrame(text);
        const loads = frame?.type === 'sample' ? [frame.cpu, frame.memory, frame.residual] : [];
        return loads.every((load) => typeof load === 'number' && load >= 0 && load <= 1);
      } catch (error) {
        return error instanceof UserError;
      }
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('ignores frame types from the future', () => {
  expect(parseFrame('{"type":"disk","free":1}')).toBeUndefined();
});

test('strips log text that an agent should not have sent', () => {
  const entry = { template: 1, like: 2, level: 'info', time: 3, offset: 4 };
  const log = { type: 'log', file: 'debug.log' };
  const text = JSON.stringify({ ...log, events: [{ ...entry, text: 'patient 7' }] });
  expect(parseFrame(text)).toEqual({ ...log, events: [entry] });
});

test.each([
  [{ type: 'hello', node: 'a\u001b[2J', cores: 1 }, /node.*control/],
  [{ type: 'hello', node: 'a', cores: 0 }, /cores/],
  [{ type: 'sample', at: 0, cpu: 31, memory: 0, residual: 0 }, /cpu/],
  [{ type: 'log', file: 'f', events: Array(2001).fill(0) }, /events.*2000/],
])('names the field at fault %#', (frame, message) => {
  expect(() => parseFrame(JSON.stringify(frame))).toThrow(message);
});
