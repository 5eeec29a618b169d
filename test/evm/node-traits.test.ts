import { expect, test } from 'vitest';
import type { NodeClient } from '../../src/chains/adapter.js';
import { jsonAnswer, type Answer } from '../../src/chains/answer.js';
import { FleetTraits } from '../../src/chains/evm/node-traits.js';
import { identify, readHead } from '../../src/chains/evm/prober.js';
import { ManualClock } from '../support/manual-clock.js';
import { error } from './mock-pool.js';

const TIP = { number: '0x64', hash: `0x${'a'.repeat(64)}` };
const FORBIDDEN = { status: 403, headers: [], body: Buffer.from('Forbidden') };
const reply = (said: object) => jsonAnswer(200, { id: 1, ...said });

/** It gives its chain id and blocks, and `otherwise` for any other request. */
function nodeThat(otherwise: (request: string) => Answer) {
  const post = async (_: string, json: { method: string }) => {
    const result = { eth_chainId: '0x1', eth_getBlockByNumber: TIP }[json.method];
    return result ? reply({ result }) : otherwise(JSON.stringify(json));
  };
  return { name: 'a', post } as unknown as NodeClient;
}

async function traitsOf(node: NodeClient) {
  const traits = new FleetTraits(new ManualClock());
  await traits.learn(node, undefined);
  return traits;
}

test('a gateway that forbids what probes can do without still serves, and nothing is assumed', async () => {
  const node = nodeThat(() => FORBIDDEN);
  expect(await identify(node)).toMatchObject({ network: '1' });
  expect(await readHead(node)).toMatchObject({ height: 100 });
  expect(await traitsOf(node)).toMatchObject({
    takeHashes: false,
    provePastBlocks: false,
    callAlike: false,
  });
});

test.for([
  ['header for hash not found', true],
  ['rate limit exceeded', false],
] as const)('"%s" for an unknown hash shows that hashes count: %s', async ([message, counts]) => {
  const node = nodeThat((asked) =>
    reply(asked.includes('ffff') ? error(message) : { result: '0x0' }),
  );
  expect((await traitsOf(node)).takeHashes).toBe(counts);
});
