import type { Clock } from '../../../clock.js';
import type { ChainFeed } from '../../adapter.js';
import { codes, RpcError } from '../../jsonrpc/envelope.js';
import { membersOf, objectText, stringOf, valueOf, withMember } from '../../jsonrpc/json-text.js';
import { BlockFollower, type BlockReader } from './block-follower.js';
import { readLogs, type BlockLogs } from './block-logs.js';
import {
  filterText,
  LOG_FILTER_ADVICE,
  logFilterSchema,
  matches,
  type Log,
  type LogFilter,
} from './log-filter.js';
import { PendingPoller } from './pending-poller.js';
import { Topic, type Source } from './topic.js';

export interface Subscriber {
  /** Takes the JSON text of one notification's result. */
  readonly notify: (text: string) => void;
  /** Must end the subscription, which would otherwise have a gap that the client cannot see. */
  readonly fail: (reason: string) => void;
}

interface LogSubscriber extends Subscriber {
  readonly filter: LogFilter;
  readonly filterText: string;
  /** How many blocks had been read before it came. It hears nothing of those. */
  readonly since: number;
}

interface NumberedLogs extends BlockLogs {
  readonly height: number;
  readonly serial: number;
}

const BODY_KEYS = new Set(['transactions', 'uncles', 'withdrawals', 'size', 'totalDifficulty']);

/** All that the clients of one pool can subscribe to. */
export class Topics {
  private readonly heads: Topic<Subscriber> = new Topic(() =>
    this.follow(this.heads, {
      read: (_, block) => headerOf(block),
      added: (header) => tell(this.heads, header),
    }),
  );
  private readonly logs: Topic<LogSubscriber> = new Topic(() =>
    this.follow<NumberedLogs>(this.logs, {
      read: async (head, block) => {
        const serial = ++this.blocksRead;
        const filters = (): string[] => [...this.logs.subscribers].map((one) => one.filterText);
        const logs = await readLogs(this.feed, head, block, filters);
        return logs && { ...logs, height: head.height, serial };
      },
      added: (block) => this.announceLogs(block),
      removed: (block) => this.announceLogs({ ...block, logs: block.logs.map(asRemoved) }),
    }),
  );
  private readonly pendingHashes = this.pendingTopic(false);
  private readonly pendingTransactions = this.pendingTopic(true);
  private blocksRead = 0;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
    private readonly depth: number,
  ) {}

  subscribe([name, option = 'null']: readonly string[], subscriber: Subscriber): Source | RpcError {
    switch (stringOf(name)) {
      case 'newHeads':
        return this.heads.join(subscriber);
      case 'newPendingTransactions':
        return (option === 'true' ? this.pendingTransactions : this.pendingHashes).join(subscriber);
      case 'logs': {
        const { success, data: filter } = logFilterSchema.safeParse(valueOf(option));
        if (!success) return new RpcError(codes.invalidParams, LOG_FILTER_ADVICE);
        const since = this.blocksRead;
        return this.logs.join({ ...subscriber, filter, filterText: filterText(filter), since });
      }
      default:
        return new RpcError(
          codes.invalidParams,
          'Subscribe to newHeads, logs or newPendingTransactions',
        );
    }
  }

  private follow<Content>(
    { subscribers }: { readonly subscribers: ReadonlySet<Subscriber> },
    reader: Omit<BlockReader<Content>, 'failed'>,
  ): Source {
    const failed = (reason: string): void => {
      for (const { fail } of subscribers) fail(reason);
    };
    return new BlockFollower(this.feed, this.clock, this.depth, { ...reader, failed });
  }

  private pendingTopic(isFull: boolean): Topic<Subscriber> {
    const topic: Topic<Subscriber> = new Topic(
      () => new PendingPoller(this.feed, this.clock, isFull, (text) => tell(topic, text)),
    );
    return topic;
  }

  private announceLogs({ logs, unread, height, serial }: NumberedLogs): void {
    for (const { notify, fail, filter, filterText, since } of this.logs.subscribers) {
      if (serial <= since) continue;
      if (unread?.has(filterText)) fail(`No node would give this filter's logs of block ${height}`);
      else for (const log of logs) if (matches(filter, log)) notify(log.text);
    }
  }
}

function tell(topic: Topic<Subscriber>, text: string): void {
  for (const { notify } of topic.subscribers) notify(text);
}

function headerOf(block: string): string {
  return objectText(membersOf(block)?.filter(({ key }) => !BODY_KEYS.has(key)) ?? []);
}

function asRemoved(log: Log): Log {
  return { ...log, text: withMember(log.text, 'removed', 'true') };
}
