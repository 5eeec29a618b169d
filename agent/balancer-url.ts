import { UserError } from '../src/errors.js';
import { AGENT_PATH } from '../src/protocol/frames.js';

/** The agent endpoint for an address as people write it: `ws://host:8082`, `https://…` or `host:8082`. */
export function balancerUrl(address: string): URL {
  const text = address.includes('://') ? address.replace(/^http/i, 'ws') : `ws://${address}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'ws:' && url?.protocol !== 'wss:') {
    throw new UserError(
      '--balancer takes an address such as ws://127.0.0.1:8082, or wss:// for TLS.',
    );
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError(
      '--balancer takes a plain address. The token goes in CHAINVANE_AGENT_TOKEN.',
    );
  }
  const path = url.pathname.replace(/\/+$/, '');
  url.pathname = path.endsWith(AGENT_PATH) ? path : path + AGENT_PATH;
  return url;
}
