import { readFileSync } from 'node:fs';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { SIDE_CHAIN_ID } from '../../src/simulator/asch/network.js';
import { startFleet } from './fleet.js';

const { captures } = JSON.parse(readFileSync('test/fixtures/asch-captures.json', 'utf8'));

/** What the simulator leaves out: the sample application, and details that no proxy acts on. */
const NOT_SIMULATED = [
  /\/(helloworld|domain|sleep|ping)\b/,
  /\/api\/(delegates\?|blocks\/totalsupply|v2\/transfers|v2\/accounts\/A|delegates\/forging)/,
  /^(etag|gzip|EIO4|.* 8 MiB|same again 1.1 s later|method override header) /,
];
/** 1.3's account had no funds on the side chain, and its accounts have a second, empty form. */
const NOT_SIMULATED_ON_1_3 = [
  /dapps\/\w+\/transactions/,
  /address=(bad|AHUT)|^form body|^same again at once/,
];

/** Lists the places where an answer differs in keys or types. Null and empty lists match all. */
function differences(real, simulated, at = 'body') {
  if (real === null || simulated === null) return [];
  if (typeof real !== typeof simulated) return [`${at}: ${typeof simulated}, not ${typeof real}`];
  if (typeof real !== 'object') {
    const mustEqual = /^body\.(success|error|code)$/.test(at);
    const wording = (value) => String(value).replace(/[0-9a-f]{64}|(?<=SyntaxError|view).*/, '');
    return mustEqual && wording(real) !== wording(simulated) ? [`${at}: ${simulated}`] : [];
  }
  if (Array.isArray(real)) {
    return real.length && simulated.length ? differences(real[0], simulated[0], `${at}[0]`) : [];
  }
  const keys = new Set([...Object.keys(real), ...Object.keys(simulated)]);
  return [...keys].flatMap((key) => differences(real[key], simulated[key], `${at}.${key}`));
}

test.each(['1.3', '1.4', '1.5'] as const)('answers as a real %s node did', async (version) => {
  const { chain, nodes } = await startFleet(1, { forging: 'manual' }, { version });
  const [node] = nodes;
  const recorded = captures.filter((capture) => capture.version.startsWith(version));
  const registration = recorded.find(({ name }) => name === 'register side chain');
  const registrationId = registration.response.body.transactionId;
  const blockTwo = recorded.find(({ request }) => request.path === '/api/blocks/get?height=2');
  const ids = new Map([
    [registrationId, SIDE_CHAIN_ID],
    [blockTwo.response.body.block.id, node.main.idOf(2)],
  ]);
  const skipped = [...NOT_SIMULATED, ...(version === '1.3' ? NOT_SIMULATED_ON_1_3 : [])];
  // Signing twice gives one id only within a second, so the node's clock stands still.
  const now = Date.now();
  node.now = () => now;

  const problems: string[] = [];
  let compared = 0;
  for (const { phase, name, request: sent, response: real } of recorded) {
    const title = `${name} ${sent.method} ${sent.path}`;
    if (phase !== 'main' && phase !== 'side chain process dead') continue;
    if (skipped.some((pattern) => pattern.test(title))) continue;
    if (sent.path.endsWith(`?id=${registrationId}`)) continue;
    if (name === 'same again (confirmed)') chain.forge();
    if (phase !== 'main') node.faults = { sideChain: 'dead' };

    const path = sent.path.replace(/[0-9a-f]{64}/, (id) => ids.get(id) ?? id);
    const answer = await request(node.url + path, {
      method: sent.method,
      headers: sent.headers,
      body: typeof sent.body === 'object' ? JSON.stringify(sent.body) : sent.body,
    });
    const text = await answer.body.text();
    const body = typeof real.body === 'string' ? text : JSON.parse(text);
    if (real.body.transactionId) ids.set(real.body.transactionId, body.transactionId);

    const status = (headers) => JSON.parse(headers['node-status'] ?? '0');
    const found = [
      ...differences(real.body, body),
      ...differences(status(real.headers), status(answer.headers), 'node-status'),
      ...Object.keys(real.headers).filter(
        (header) => header !== 'magic' && !answer.headers[header],
      ),
      ...(answer.statusCode === real.status ? [] : [`status ${answer.statusCode}`]),
    ];
    problems.push(...found.map((problem) => `${title}: ${problem}`));
    compared++;
  }
  expect(problems).toEqual([]);
  expect(compared).toBeGreaterThan(100);
});
