// A balancer that knows `chain: esplora` beside the built-in chains.
// Usage: node esplora-balancer.js CONFIG
import { readFileSync } from 'node:fs';
import { Balancer, chains, parseConfig } from 'chainvane';
import { esplora } from './esplora-chain.js';

const file = process.argv[2];
const config = parseConfig(readFileSync(file, 'utf8'), { file, chains: { ...chains, esplora } });
const balancer = await Balancer.start(config, { onEvent: ({ message }) => console.error(message) });
console.log(JSON.stringify(balancer.urls));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void balancer.close());
