import { jsonAnswer, type Answer } from '../answer.js';
import { refusals, type Refusal } from '../refusal.js';
import type { AschCall } from './asch-call.js';
import type { MainForgers } from './main-forgers.js';
import type { AschNetwork } from './network.js';
import { batchOfOne, bodyField } from './transaction-batch.js';

/** What a request's class depends on, beside the request itself. */
export interface Surroundings {
  readonly network: AschNetwork;
  readonly mainForgers: MainForgers;
}

const SUBMIT = 'POST /peer/transactions';
const SET_MAGIC = `Set "magic" in the balancer's pool to the one in the nodes' config.json`;
/** With these, 1.3 adds the caller to its peers, or bans the peer that the caller claims to be. */
const PEER_HEADERS = ['port', 'os'];
/** A larger body is not parsed here. A transaction is a few hundred bytes. */
const MAX_TRANSACTION_BYTES = 256 * 1024;

const needsMagic: Refusal = {
  code: 'needs-magic',
  status: 501,
  message: `A wrong magic makes Asch 1.4 ban its peers, and this network's is not known. ${SET_MAGIC}`,
};

/** Sees to it that no request to `/peer` can get a peer banned or added. */
export function guardPeerRoute(
  call: AschCall,
  { network, mainForgers }: Surroundings,
): AschCall | Refusal {
  const { members, configuredMagic } = network;
  const [member] = members;
  const magic = configuredMagic ?? member?.magic;
  // The same path reads blocks on 1.4, and submits one on 1.3.
  if (call.route === 'POST /peer/blocks' && (!member || members.some(({ isLegacy }) => isLegacy))) {
    return { ...call, kind: 'denied' };
  }
  if (magic === undefined) return refusals.noNode;
  const received = call.request.headers.magic;
  if (received !== magic) {
    return { ...call, answer: wrongNetwork(magic, received, configuredMagic === undefined) };
  }

  const { body } = call.request;
  call.withheldHeaders = PEER_HEADERS;
  call.isDryRun =
    call.route === SUBMIT &&
    members.every(({ version }) => !version?.startsWith('1.4.')) &&
    body?.includes('"verifyOnly"') === true &&
    body.length <= MAX_TRANSACTION_BYTES &&
    Boolean(bodyField(call.request, 'verifyOnly'));
  const mayBan = members.some(({ isLegacy, version }) => !isLegacy && !version?.startsWith('1.5.'));
  if (configuredMagic === undefined && mayBan) return withoutMagic(call, mainForgers);
  // 1.3 needs a version, and takes a caller for a peer only if it is not empty.
  call.headers = [...(call.headers ?? []), 'magic', magic, 'version', ''];
  return call;
}

/** The shipped magic is only a guess, so what clients need of `/peer` is done by other means. */
function withoutMagic(call: AschCall, mainForgers: MainForgers): AschCall | Refusal {
  if (call.route === 'POST /peer/getHeight') {
    const request = {
      ...call.request,
      method: 'GET',
      url: '/api/blocks/getHeight',
      body: undefined,
    };
    return { ...call, request };
  }
  // A batch is not broadcast, so it reaches a block only through a forger of this pool.
  const isTooLarge = (call.request.body?.length ?? 0) > MAX_TRANSACTION_BYTES;
  if (call.route !== SUBMIT || mainForgers.areOutside || isTooLarge) return needsMagic;
  const transaction = bodyField(call.request, 'transaction');
  if (typeof transaction !== 'object' || transaction === null) {
    const answer = jsonAnswer(200, { success: false, error: 'Invalid transaction body' });
    return { ...call, answer };
  }
  return {
    ...call,
    request: batchOfOne(call.request, transaction),
    sentAsBatch: true,
    needsForger: true,
  };
}

function wrongNetwork(expected: string, received: unknown, isGuess: boolean): Answer {
  const error = 'Request is made on the wrong network';
  const hint = isGuess ? `If this network has its own magic: ${SET_MAGIC}` : undefined;
  return jsonAnswer(500, { success: false, error, expected, received, hint });
}
