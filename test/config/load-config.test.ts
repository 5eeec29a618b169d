import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/config/load-config.js';
import { UserError } from '../../src/errors.js';
import { runCli, scratchDir } from '../support/cli.js';

const POOL = `pools:
  main:
    chain: asch
    nodes:
      - { name: a, url: "http://127.0.0.1:4096" }
`;
const parse = (text: string, env = {}) => parseConfig(text, { file: '/etc/c.yaml', env });

test('only pools are required, and every listener defaults to loopback', () => {
  const { listen, admin, agents, pools, dataDir } = parse(POOL);
  expect([listen, admin.listen, agents.listen]).toEqual(
    [8080, 8081, 8082].map((port) => ({ host: '127.0.0.1', port })),
  );
  expect(pools.main).toMatchObject({ blockTime: 10_000, policy: 'headroom', maxLag: 0 });
  expect(dataDir).toBe('/etc/chainvane-data');
});

test.each([
  [`${POOL}    polcy: headroom`, 'c.yaml:6: pools.main.polcy: unknown key. Did you mean "policy"?'],
  [
    `${POOL}    policy: headrom`,
    'c.yaml:6: pools.main.policy: cannot be "headrom". Did you mean "headroom"?',
  ],
  [`${POOL}    blockTime: 10`, 'c.yaml:6: pools.main.blockTime: write a duration with its unit'],
  [`${POOL}    writers: [b]`, 'c.yaml:6: pools.main.writers: "b" is no node of this pool'],
  [`${POOL.replace('asch', 'bitcoin')}    wallets: { hot: b }`, 'wallets: "b" is no node'],
  [
    `${POOL.replace('asch', 'bitcoin')}    wallets: { hot: a }`,
    'wallets: would let any caller spend',
  ],
  [
    `${POOL}      - { name: a, url: "http://127.0.0.1:1" }`,
    'c.yaml:6: pools.main.nodes.1.name: another node',
  ],
  [`${POOL}      - { name: b }`, 'c.yaml:6: pools.main.nodes.1.url: is missing'],
  [
    `${POOL}      - { name: b, url: "localhost:4096" }`,
    'c.yaml:6: pools.main.nodes.1.url: write a URL',
  ],
  [
    POOL.replace('asch', 'ash'),
    'c.yaml:3: pools.main.chain: cannot be "ash". Did you mean "asch"?',
  ],
  [
    `${POOL}admin: { listen: "0.0.0.0:8081" }`,
    'c.yaml:6: admin.listen: is off loopback, so set admin.token',
  ],
  [
    `${POOL}health: { options: { bilstm: { calendar: false, trialEpoch: 2 } } }`,
    'c.yaml:6: health.options.bilstm.trialEpoch: unknown key. Did you mean "trialEpochs"?',
  ],
  [`${POOL}health: { forecaster: arma }`, 'Did you mean "arima"?'],
  [`${POOL}tls: { cert: c.pem, key: k.pem }`, 'c.yaml:6: tls.cert: no such file: /etc/c.pem'],
  [`${POOL}agents: { token: "\${TOKEN}" }`, 'c.yaml:6: TOKEN is not set'],
  [`${POOL}clients:\n#  - { name: a, key: k }`, 'c.yaml:6: clients: must be a list'],
  [`${POOL}\tlisten: 1`, 'c.yaml:6:'],
  ['', 'c.yaml:1: pools: is missing'],
])('a mistake gets its line, key and a way out (%#)', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

test("a variable's value stays text", () => {
  const TOKEN = '1"}\nlisten: 0.0.0.0:80';
  expect(parse(`${POOL}agents: { token: "\${TOKEN}" }`, { TOKEN }).agents.token).toBe(TOKEN);
});

test('a file saved on Windows, with an emptied section, means the same', () => {
  expect(parse(`\uFEFF${POOL}health:\n#  forecaster: none\n`.replaceAll('\n', '\r\n'))).toEqual(
    parse(POOL),
  );
});

test('no damage to a config gives a stack trace or quotes a secret', () => {
  const text = `${POOL}agents:\n  token: hunter2\n`;
  const damage = fc.string({ unit: fc.constantFrom(...':-[]{}&*!|>"\n ,a1'), maxLength: 4 });
  fc.assert(
    fc.property(fc.nat(POOL.length), fc.nat(6), damage, (at, removed, inserted) => {
      try {
        parse(text.slice(0, at) + inserted + text.slice(at + removed));
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
        expect(String(error)).not.toContain('hunter2');
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});

test('check passes a good file, and fails a bad one in words', async () => {
  const file = join(scratchDir(), 'chainvane.yaml');
  writeFileSync(file, POOL);
  expect(await runCli(['check', '--config', file])).toMatchObject({ code: 0 });
  writeFileSync(file, `${POOL}lisen: 80\n`);
  expect(await runCli(['check', file])).toMatchObject({
    code: 1,
    stderr: `chainvane: ${file}:6: lisen: unknown key. Did you mean "listen"?\n`,
  });
});

test.each([
  ['forecaster: ridge, options: { ridge: { lags: 0 } }', 1, /option "lags"/],
  ['detectors: [tcn-log], options: { tcn-log: { learnFor: 5 } }', 1, /learnFor/],
  ['forecaster: bilstm, detectors: [tcn-log]', 0, /^$/],
])('check puts built-in modules to their options: %s', async (health, code, complaint) => {
  const file = join(scratchDir(), 'chainvane.yaml');
  writeFileSync(file, `${POOL}health: { ${health} }`);
  expect(await runCli(['check', file])).toMatchObject({
    code,
    stderr: expect.stringMatching(complaint),
  });
});
