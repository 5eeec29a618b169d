import { magicOf, SIDE_CHAIN_ID, SIDE_CHAIN_NAME } from './network.js';
import {
  failure,
  fieldsOf,
  requiredText,
  type Answer,
  type Call,
  type AschRequest,
} from './route.js';
import { answerSideChain } from './side-chain.js';
import { readSigned } from './signing.js';
import { submit } from './transactions.js';

const HEIGHT_ROUTE = { '1.3': 'get /peer/height', '1.4': 'post /peer/getheight', '1.5': '' };

function tunnel({ node, body }: Omit<Call, 'parameter'>): Answer {
  const chain = body.chain ?? body.dappid;
  const inner = fieldsOf(body.body);
  const fields = fieldsOf(inner.query);
  const query = new URLSearchParams(fields as Record<string, string>);
  const method = requiredText(inner.method, 'method');
  const answer =
    chain === SIDE_CHAIN_NAME || chain === SIDE_CHAIN_ID
      ? answerSideChain(method, requiredText(inner.path, 'path'), { node, query, body: fields })
      : undefined;
  return answer ?? failure(200, 'Chain not found');
}

/** The `/peer` routes that clients use: submitting, the height, and the tunnel to a side chain. */
export function answerPeer(
  { method, path, headers }: AschRequest,
  call: Omit<Call, 'parameter'>,
): Answer {
  const { node, body } = call;
  const old = node.version === '1.3';
  if (old && headers.version === undefined) {
    return failure(500, 'Missing required property: version: #/');
  }
  if (headers.magic !== magicOf(node)) {
    if (node.version === '1.4') node.bans.push(`${method} ${path}`);
    const magics = { expected: magicOf(node), received: headers.magic };
    return failure(500, 'Request is made on the wrong network', magics);
  }
  if (old && headers.version && Number(headers.port) > 0)
    node.addedPeers.push(String(headers.port));
  switch (`${method} ${path}`.toLowerCase().replace(/\/$/, '')) {
    case HEIGHT_ROUTE[node.version]:
      return { status: 200, body: { height: node.main.height } };
    case 'post /peer/transactions':
      return {
        status: 200,
        body: { success: true, ...submit(node, readSigned(body.transaction)) },
      };
    case old ? 'post /peer/dapp/request' : 'post /peer/chainrequest':
      return tunnel(call);
    default:
      return failure(500, 'API endpoint not found');
  }
}
