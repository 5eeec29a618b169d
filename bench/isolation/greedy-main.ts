// One greedy client, in a process of its own, which ends with its parent.
import { setPriority } from 'node:os';
import { GREEDY_CLIENTS } from './greedy-clients.js';

/** Its connections open over this time, and each comes back this long after it has ended. */
const PERIOD_MS = 1000;

const [name = '', url = '', scale = '1'] = process.argv.slice(2);
const client = GREEDY_CLIENTS[name];
if (!client) throw new Error(`There is no greedy client named ${name}`);
const connection = client.prepare();
const run = (): void => connection(url, () => setTimeout(run, PERIOD_MS));
const count = client.connections * Number(scale);
for (let index = 0; index < count; index++) setTimeout(run, (PERIOD_MS * index) / count);
// A real one would burn the CPU of a machine of its own.
setPriority(19);
process.on('disconnect', () => process.exit()).send?.('started');
