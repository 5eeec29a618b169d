import { hash } from 'node:crypto';
import type { ChainAdapter } from '../../../src/chains/adapter.js';
import { refusals } from '../../../src/chains/refusal.js';
import type { Clock } from '../../../src/clock.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Replica } from '../../consensus/replica.js';
import type { View } from '../../consensus/view.js';
import { Quarantine } from './quarantine.js';
import { SharedBlock, type Request, type Restriction } from '../request.js';
import {
  isRefusal,
  isResponse,
  Task,
  type Response,
  type Result,
  type Service,
} from '../service.js';
import { waitForView } from '../view-wait.js';

export interface Verifier {
  readonly adapter: ChainAdapter;
  readonly config: PoolConfig;
  readonly clock: Clock;
  readonly onStop: Set<() => void>;
}

/** One node's answer, as far as honest nodes' answers are the same. */
interface Vote {
  readonly response: Response;
  readonly replica: Replica;
  readonly digest: string;
}

/** A block may land between two answers, which then prove nothing and are asked for again. */
const MAX_ROUNDS = 8;
const MOST_RETRIALS = 8;
const RETRIAL_ROUNDS = 3;
const RETRIAL_BLOCKS = 5;
const LONGEST_RETRIAL_WAIT_MS = 60_000;

/** Compares nodes' answers to one read, and has those that a majority contradicts set aside. */
export class Jury {
  private readonly quarantine: Quarantine;
  private readonly background = new Task();
  private retrials = 0;

  constructor(
    private readonly fleet: Verifier,
    private readonly next: Service,
  ) {
    this.quarantine = new Quarantine(fleet, (request, replica) => this.agrees(request, replica));
    fleet.onStop.add(() => this.background.abort(refusals.cancelled));
  }

  async agree(request: Request, task: Task): Promise<Result> {
    const wanted = request.options.agree ?? 2;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const ask = this.asker(request, request.block ?? new SharedBlock(), task, new Map(), false);
      const results = await Promise.all(Array.from({ length: wanted }, () => ask()));
      const votes = results.filter(isResponse).flatMap((response) => this.vote(request, response));
      if (task.reason) return task.reason;
      if (votes.length === 0) return results[0] ?? refusals.noAgreement;
      if (votes.length < wanted) {
        // One of the reads may have moved to the other's node, after a miss on its own.
        const areEnough = request.ledger.view.usable.length >= wanted;
        if (areEnough && round < MAX_ROUNDS / 2) continue;
        return refusals.tooFewToAgree;
      }
      const [first] = votes;
      if (first && majorityOf(votes).length === wanted) return first.response;

      const settled = await this.settle(request, votes, wanted, ask);
      const voters = votes.map(({ replica }) => replica);
      if (!settled) this.quarantine.unsettled(request, voters);
      if (settled !== 'moved') return settled ?? refusals.noAgreement;
      // A third node at another block convicts nobody, but its equal answer still makes a majority.
      const majority = majorityOf(votes);
      if (majority[0] && majority.length >= wanted && 2 * majority.length > votes.length) {
        return majority[0].response;
      }
    }
    return refusals.noAgreement;
  }

  /** Repeats a read on another of the pool's own nodes. The client has had its answer. */
  async spotCheck(answered: Request, response: Response): Promise<void> {
    const request = answered.detach();
    const [first] = this.vote(request, response);
    if (!first || !isComparable(first) || response.basis === 'at-least') return;
    const block = answered.block ?? new SharedBlock();
    const ask = this.asker(request, block, new Task(), new Map([[first.replica, answered]]), true);
    const votes = [first, ...this.vote(request, await ask())];
    const isDisputed = majorityOf(votes).length < votes.length;
    if (!isDisputed || !votes.every(isComparable)) return;
    const isProven = isAtOneBlock(votes);
    if (isProven && typeof (await this.settle(request, votes, 2, ask)) === 'object') return;
    const disputants = votes.slice(0, 2).map(({ replica }) => replica);
    // A dispute at one block is worth more than one that a new block may explain.
    if (this.retrials >= (isProven ? 2 : 1) * MOST_RETRIALS) return;
    this.retrials++;
    const isOpen = await this.retry(request, disputants, isProven).finally(() => this.retrials--);
    if (isOpen) this.quarantine.unsettled(request, disputants);
  }

  /**
   * Followers that poll may be level with their forger for only a moment of each block, so a
   * dispute is heard again at such a moment. Gives whether it is proven and still unsettled.
   */
  private async retry(request: Request, disputants: Replica[], proven: boolean): Promise<boolean> {
    const { ledger } = request;
    const { background } = this;
    let isProven = proven;
    const isMet = ({ holders, usable, height }: View): boolean => {
      const level = holders.filter(({ snapshot }) => snapshot.height === height);
      const own = usable.filter(({ node }) => !node.isThirdParty);
      return (
        level.length >= Math.min(3, own.length) && disputants.every((it) => level.includes(it))
      );
    };
    for (let round = 0; round < RETRIAL_ROUNDS; round++) {
      const ms = Math.min(RETRIAL_BLOCKS * ledger.time.blockTime, LONGEST_RETRIAL_WAIT_MS);
      if (isRefusal(await background.ask(waitForView, { ledger, ms, isMet }))) break;
      const ask = this.asker(request, new SharedBlock(), background, new Map(), true);
      const results = await Promise.all(disputants.map((replica) => ask(replica)));
      const votes = results.flatMap((result) => this.vote(request, result)).filter(isComparable);
      if (majorityOf(votes).length === 2) return false;
      if (votes.length < 2 || !isAtOneBlock(votes)) continue;
      isProven = true;
      if (typeof (await this.settle(request, votes, 2, ask)) === 'object') return false;
    }
    const isSetAside = disputants.some(({ quarantine }) => quarantine !== undefined);
    return isProven && !isSetAside && !background.reason;
  }

  /** Asks further nodes until enough agree, and sets aside those that they contradict. */
  private async settle(
    request: Request,
    votes: Vote[],
    wanted: number,
    ask: () => Promise<Result>,
  ): Promise<Response | 'moved' | undefined> {
    const isSettled = (): boolean =>
      majorityOf(votes).length >= Math.max(wanted, (votes.length >> 1) + 1);
    while (!isSettled() && votes.length <= 2 * wanted) {
      const [vote] = this.vote(request, await ask());
      if (!vote) break;
      votes.push(vote);
      if (!isAtOneBlock(votes)) break;
    }
    if (!isAtOneBlock(votes)) return 'moved';
    if (!isSettled()) return undefined;
    const majority = majorityOf(votes);
    for (const vote of votes) {
      if (majority.includes(vote) || !isComparable(vote)) continue;
      this.quarantine.impose(request, vote.replica, majority.length);
    }
    return majority[0]?.response;
  }

  /** Whether a node that was set aside now answers as another does. Undefined if that is unclear. */
  private async agrees(request: Request, replica: Replica): Promise<boolean | undefined> {
    const ask = this.asker(request, new SharedBlock(), new Task(), new Map(), true);
    const results = await Promise.all([ask(replica), ask()]);
    const votes = results.flatMap((result) => this.vote(request, result));
    if (votes.length < 2) return undefined;
    return majorityOf(votes).length === 2 || (isAtOneBlock(votes) ? false : undefined);
  }

  /** Gives a way to ask one more node, and never the same one twice. */
  private asker(
    request: Request,
    block: SharedBlock,
    task: Task,
    taken: Restriction['taken'],
    isBackground: boolean,
  ): (only?: Replica) => Promise<Result> {
    return async (only) => {
      const copy = request.derive();
      copy.block = block;
      copy.restriction = { taken, isBackground, only };
      const result = await task.ask(this.next, copy);
      if (!isBackground) request.trace.attempts.push(...copy.trace.attempts);
      return result;
    };
  }

  private vote({ call }: Request, result: Result): Vote[] {
    if (isRefusal(result) || !result.replica) return [];
    const { answer, verdict, replica } = result;
    const content = verdict.error ?? this.fleet.adapter.comparable?.(call, answer) ?? answer.body;
    return [{ response: result, replica, digest: verdict.outcome + hash('sha256', content) }];
  }
}

/** An error, or an answer that may be empty for being pruned, says nothing against a node. */
function isComparable({ response: { verdict } }: Vote): boolean {
  const isAboutState = verdict.outcome === 'good' || verdict.outcome === 'not-found';
  return isAboutState && verdict.mayBePruned === undefined;
}

function isAtOneBlock(votes: readonly Vote[]): boolean {
  const responses = votes.map(({ response }) => response);
  const height = responses[0]?.height;
  return (
    responses.every(({ basis }) => basis === 'final') ||
    responses.every((it) => it.basis !== 'at-least' && it.height === height)
  );
}

function majorityOf(votes: readonly Vote[]): Vote[] {
  return votes
    .map(({ digest }) => votes.filter((vote) => vote.digest === digest))
    .reduce((largest, group) => (group.length > largest.length ? group : largest), []);
}
