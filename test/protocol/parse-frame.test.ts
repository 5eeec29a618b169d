import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UserError } from '../../src/errors.js';
import { parseFrame } from '../../src/protocol/parse-frame.js';
import { fuzzing } from '../support/fuzzing.js';

const fraction = fc.double({ min: 0, max: 1, noNaN: true });
const REQUIRED = ['cpu', 'memory', 'residual'];
const SHARES = [...REQUIRED, 'steal', 'iowait', 'cpuPressure', 'memoryPressure', 'ioPressure'];
const sample = fc.record(
  {
    type: fc.constant('sample'),
    at: fc.nat(),
    ...Object.fromEntries(SHARES.map((name) => [name, fraction])),
  },
  { noNullPrototype: true, requiredKeys: ['type', 'at', ...REQUIRED] as never },
);
const event = fc.record({ template: fc.integer(), offset: fc.nat(), level: fc.string() });
const frame = fc.oneof(
  sample,
  fc.record({ type: fc.constant('hello'), node: fc.string(), cores: fc.double() }),
  fc.record({ type: fc.constant('log'), file: fc.string(), events: fc.array(event) }),
);

test('reads any sample, and drops fields that it does not know', () => {
  fc.assert(
    fc.property(sample, fc.jsonValue(), (frame, extra) => {
      expect(parseFrame(JSON.stringify({ ...frame, extra, available: 1 }))).toEqual(frame);
    }),
    fuzzing(100),
  );
});

test('lets nothing out of range through, and fails only in short words of its own', () => {
  const field = fc.constantFrom(
    'type',
    'at',
    'node',
    'cores',
    'file',
    'events',
    '__proto__',
    ...SHARES,
  );
  const wrongValue = fc
    .tuple(frame, field, fc.jsonValue())
    .map(([frame, key, value]) => JSON.stringify({ ...frame, [key]: value }));
  const junk = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('e999', '-', '[', '"', '\\u0000'),
  );
  const spliced = fc.tuple(frame, fc.nat(), fc.nat(4), junk).map(([frame, place, cut, junk]) => {
    const text = JSON.stringify(frame);
    return text.slice(0, place % text.length) + junk + text.slice((place % text.length) + cut);
  });
  const isSound = (frame) => {
    if (frame?.type === 'hello') return frame.cores > 0 && !/\p{Cc}/u.test(frame.node);
    if (frame?.type === 'log')
      return frame.events.every(({ offset }) => Number.isSafeInteger(offset));
    if (!frame) return true;
    const shares = SHARES.filter((name) => name in frame || REQUIRED.includes(name)).map(
      (name) => frame[name],
    );
    return (
      Number.isFinite(frame.at) &&
      shares.every((it) => typeof it === 'number' && it >= 0 && it <= 1)
    );
  };
  fc.assert(
    fc.property(fc.oneof(wrongValue, spliced, fc.json(), fc.string()), (text) => {
      try {
        return isSound(parseFrame(text));
      } catch (error) {
        return error instanceof UserError && /^[ -~]{1,200}$/.test(error.message);
      }
    }),
    fuzzing(2000),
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
