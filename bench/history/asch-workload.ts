import { MAGIC } from '../../src/simulator/asch/network.js';
import { digest } from '../../src/simulator/chain/digest.js';
import { pick, sometimesSlow } from './subject.js';
import type { ReadOperation, Workload, WriteOperation } from './subject.js';

export const SIDE = '/api/chains/records';
/** The one patient whose record must be agreed on. */
export const AGREED = `${SIDE}/entries/agreed`;
/** Too large for the balancer to hold, so it is streamed. */
const LARGE_BYTES = 1_200_000;
const LARGE_SHARE = 0.002;

const ledgerOf = (path: string): string => (path.startsWith(SIDE) ? 'records' : 'main');
const succeeded = (body: string): boolean => body.includes('"success":true');

function read(name: string, path: string, traits: Partial<ReadOperation> = {}): ReadOperation {
  return { name, path, ledger: ledgerOf(path), succeeded, ...traits };
}

const UNCACHED = [
  read('a balance', '/api/accounts/getBalance?address=A1'),
  read('an account', '/api/v2/accounts/A1'),
  read('a record', `${SIDE}/records/patient-1`),
  read('another record', `${SIDE}/records/patient-2`),
  read('an agreed record', AGREED, { isAltered: (body) => body.includes('altered') }),
];
const LARGE = read('a large export', `${SIDE}/export?bytes=${LARGE_BYTES}`);

function write(name: string, line: string, body: object): WriteOperation {
  const [method, path = ''] = line.split(' ');
  return {
    ...{ name, method, path, ledger: ledgerOf(path), body: JSON.stringify(body) },
    headers: { 'content-type': 'application/json', magic: MAGIC },
    idOf: (reply) => /"transactionId":"(\w+)"/.exec(reply)?.[1],
  };
}

export const aschWorkload: Workload = {
  cached: [
    read('a report', `${SIDE}/reports/daily`),
    read('the side height', `${SIDE}/blocks/height`),
    read('the main height', '/api/blocks/getHeight'),
    read('the newest block', '/api/blocks?limit=1&orderBy=height:desc'),
    read('an old block', '/api/v2/blocks/1', { isFixed: true }),
  ],
  uncached: (random) =>
    random() < LARGE_SHARE ? LARGE : sometimesSlow(pick(UNCACHED, random), random),
  write(random, tag) {
    const unsigned = { secret: 'a secret', type: 1000, args: ['node-signed', tag] };
    const signer = { signature: digest(tag), senderPublicKey: digest('writer'), timestamp: 0 };
    const signed = { transaction: { ...signer, type: 1000, args: ['client-signed', tag] } };
    const writes = [
      write('a node-signed transfer', 'PUT /api/transactions', unsigned),
      write('a node-signed record', `PUT ${SIDE}/transactions/unsigned`, unsigned),
      write('a signed transfer', 'POST /peer/transactions', signed),
      write('a signed record', `PUT ${SIDE}/transactions/signed`, signed),
    ];
    return pick(writes, random);
  },
};
