import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { closest } from 'fastest-levenshtein';
import { WebSocketServer } from 'ws';
import type { Clock } from '../../src/clock.js';
import {
  AGENT_PATH,
  type AgentFrame,
  type HelloFrame,
  MAX_FRAME_BYTES,
  NODE_HEADER,
} from '../../src/protocol/frames.js';
import { refuseUpgrade } from '../server/reply-writer.js';
import { AgentLink } from './agent-link.js';
import { AgentTokens, digestOf } from './agent-tokens.js';
import type { AgentWarnings } from './agent-warnings.js';

/** A link that sends no hello or sample for this long is closed. */
const IDLE_MS = 30_000;
/** A link this quiet may be half-open, and gives way to a new one for the same node. */
const REPLACE_AFTER_MS = 3000;
const SPARE_LINKS = 64;

export interface IntakeOptions {
  readonly clock: Clock;
  readonly warnings: AgentWarnings;
  readonly onFrame: (node: string, frame: AgentFrame) => void;
}

/** Admits agents, and lets one speak for each node. */
export class AgentIntake {
  private readonly server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_FRAME_BYTES,
  });
  private readonly links = new Set<AgentLink>();
  private readonly speakers = new Map<string, AgentLink>();
  private tokens = new AgentTokens([], { perNode: new Map() });

  constructor(private readonly options: IntakeOptions) {}

  configure(tokens: AgentTokens): void {
    this.tokens = tokens;
    for (const [node, link] of this.speakers) {
      if (tokens.allows(link.options.digest, node)) continue;
      link.refuse(tokens.hasNode(node) ? 'its token was revoked' : 'its node was removed');
    }
  }

  handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    if (request.url?.split('?')[0] !== AGENT_PATH) {
      refuseUpgrade(socket, 404);
      return;
    }
    const address = request.socket.remoteAddress ?? 'an unknown address';
    const token = /^Bearer +(.+)$/i.exec(request.headers.authorization ?? '')?.[1];
    const digest = digestOf(token ?? '');
    if (!this.tokens.knows(digest)) {
      const fault = token === undefined ? 'it sent no token' : 'its token is wrong';
      const problem = `was refused: ${fault}. Set CHAINVANE_AGENT_TOKEN on that host to the token in the balancer's config`;
      this.options.warnings.add(address, this.claimedNode(request), problem);
      refuseUpgrade(socket, 401, ['www-authenticate', 'Bearer']);
      return;
    }
    if (this.links.size >= 2 * this.tokens.nodes.length + SPARE_LINKS) {
      refuseUpgrade(socket, 503);
      return;
    }
    this.server.handleUpgrade(request, socket, head, (webSocket) => {
      const link = new AgentLink(webSocket, {
        clock: this.options.clock,
        address,
        digest,
        onFrame: (from, frame) => this.receive(from, frame),
        onProblem: ({ claim }, problem) => this.options.warnings.add(address, claim, problem),
      });
      this.links.add(link);
      webSocket.on('close', () => {
        this.links.delete(link);
        if (link.node && this.speakers.get(link.node) === link) this.speakers.delete(link.node);
      });
    });
  }

  dropIdle(): void {
    const now = this.options.clock.now();
    for (const link of this.links) if (now - link.heardAt > IDLE_MS) link.drop();
  }

  close(): void {
    this.server.close();
    for (const link of this.links) link.drop();
  }

  /** The caller is not authenticated, so its header is quoted only if it names a configured node. */
  private claimedNode({ headers }: IncomingMessage): string | undefined {
    return this.tokens.nodes.find((node) => encodeURIComponent(node) === headers[NODE_HEADER]);
  }

  private receive(link: AgentLink, frame: AgentFrame): void {
    if (frame.type === 'hello') this.greet(link, frame);
    else if (link.node === undefined) link.refuse('its first frame must be a hello');
    if (link.node === undefined || !link.open) return;
    if (frame.type !== 'log') link.heardAt = this.options.clock.now();
    this.options.onFrame(link.node, frame);
  }

  private greet(link: AgentLink, { node }: HelloFrame): void {
    if (this.tokens.hasNode(node)) link.claim ??= node;
    const objection = this.objection(link, node);
    if (objection) {
      link.refuse(objection);
      return;
    }
    if (link.node === node) return;
    this.speakers.get(node)?.drop();
    this.speakers.set(node, link);
    link.node = node;
    this.options.warnings.settle(link.options.address, node);
  }

  private objection(link: AgentLink, node: string): string | undefined {
    const { tokens } = this;
    if (link.node !== undefined) {
      return link.node === node ? undefined : 'each node needs a connection of its own';
    }
    if (tokens.knows(digestOf(node))) return 'it gave a token as its node name';
    if (!tokens.hasNode(node)) {
      const hint =
        tokens.nodes.length > 0 ? `. Did you mean "${closest(node, tokens.nodes)}"?` : '';
      return `no node is named "${node}"${hint}`;
    }
    if (!tokens.allows(link.options.digest, node)) return `its token is not the one for "${node}"`;
    const rival = this.speakers.get(node);
    if (rival?.open && this.options.clock.now() - rival.heardAt < REPLACE_AFTER_MS) {
      return `the agent at ${rival.options.address} already reports for "${node}"`;
    }
    return undefined;
  }
}
