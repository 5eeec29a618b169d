import { haproxy } from './haproxy.js';
import { httpProxy } from './node-scripts.js';
import { nginx } from './nginx.js';

/** What Chainvane is compared with, each at its best. */
export const PEERS = [nginx(), haproxy({ agent: false }), haproxy({ agent: true }), httpProxy];
