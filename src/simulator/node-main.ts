// The program that `NodeProcess` starts.
import { SimulatedChain } from './chain/simulated-chain.js';
import { spin, spinningHost } from './host.js';
import type { Command, Report } from './node-process.js';
import { SimulatedNode } from './simulated-node.js';

const BUSY_PERIOD_MS = 50;

const report = (message: Report): void => void process.send?.(message);
let busyTimer: NodeJS.Timeout | undefined;

function obey(node: SimulatedNode, command: Command): void {
  if (command.type === 'faults') node.faults = command.faults;
  if ('ledger' in command) node[command.ledger][command.type](command.blocks);
  if (command.type === 'replicate') {
    const { ledger, transaction } = command.write;
    node.chain[ledger].transactions.add(transaction);
  }
  if (command.type === 'stall') spin(command.ms);
  if (command.type === 'busy') {
    clearInterval(busyTimer);
    const ms = command.share * BUSY_PERIOD_MS;
    busyTimer = setInterval(() => spin(ms), BUSY_PERIOD_MS);
  }
}

process.on('disconnect', () => process.exit());
process.once('message', ({ chain, node: options }: Command & { type: 'start' }) => {
  const node = new SimulatedNode(new SimulatedChain(chain), {
    logRequests: false,
    ...options,
    host: spinningHost,
  });
  node.onWrite = (write) => report({ type: 'write', write });
  process.on('message', (command: Command) => obey(node, command));
  void node.start().then(({ url }) => report({ type: 'listening', url }));
});
