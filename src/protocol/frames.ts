import type { Contention, LogBatch } from '../health/module.js';

export const AGENT_PATH = '/v1/agent';
/** An optional request header that lets the balancer say whose token was wrong. */
export const NODE_HEADER = 'x-chainvane-node';
export const MAX_FRAME_BYTES = 256 * 1024;
export const MAX_LOG_EVENTS = 2000;
/** The close code for an agent that is turned away. The close reason says why. */
export const REFUSED = 1008;

export interface HelloFrame {
  readonly type: 'hello';
  readonly node: string;
  readonly cores: number;
}

export interface SampleFrame extends Contention {
  readonly type: 'sample';
  /** Unix milliseconds on the agent's clock, which is used only to warn that it is wrong. */
  readonly at: number;
  readonly cpu: number;
  readonly memory: number;
  readonly residual: number;
}

export type LogFrame = Omit<LogBatch, 'at'>;

export type AgentFrame = HelloFrame | SampleFrame | LogFrame;
