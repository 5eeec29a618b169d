import { messageOf, UserError } from '../../../errors.js';
import {
  FORECAST_STEPS,
  type Assessment,
  type HealthModule,
  type ModuleContext,
  type Observation,
} from '../../../health/module.js';
import { DEFAULT_FORECASTER, type ModelOptions } from '../../model.js';
import { seriesOfSamples } from '../../series.js';
import { NetworkForecaster, parseTrainedNetwork } from '../network-forecaster.js';
import type { TrainableNetwork } from '../trainer.js';
import { LiveNode } from './live-node.js';
import type { LiveOptions } from '../options.js';
import type { Reason } from './retrainer.js';
import type { ModelVersion, SavedVersions } from './saved-versions.js';

export interface LiveParts {
  readonly model: TrainableNetwork;
  readonly context: ModuleContext;
  readonly options: LiveOptions;
  readonly trainingOptions: ModelOptions;
  readonly versions: SavedVersions;
  /** Serves each node that has no model yet. */
  readonly standIn: HealthModule;
  /** A model from `chainvane train`, which serves each node until it drifts there. */
  readonly supplied?: Uint8Array;
}

/** Serves a network for each node, and trains them one at a time in the background. */
export class LiveForecaster implements HealthModule {
  private readonly nodes = new Map<string, LiveNode>();
  private readonly closing = new AbortController();
  private queue = Promise.resolve();

  constructor(private readonly parts: LiveParts) {}

  observe(name: string, observation: Observation): void {
    if (observation.type !== 'sample') return;
    this.nodeOf(name).observe(observation);
    this.parts.standIn.observe(name, observation);
  }

  assess(name: string): Assessment | undefined {
    const { model, options, standIn } = this.parts;
    const node = this.nodeOf(name);
    const reason = node.training === undefined ? node.retrainer.due : undefined;
    if (reason) {
      node.training = 'waiting its turn to train';
      this.queue = this.queue.then(() => this.train(name, node, reason));
    }
    const activity = node.training ?? node.failure;
    const forecast = node.forecast();
    if (forecast) {
      const source = node.version === 0 ? 'from the model file' : `version ${node.version}`;
      return { forecast, note: `${model.name} ${source}${activity ? `; ${activity}` : ''}` };
    }
    const { forecast: interim, stalls } = standIn.assess(name) ?? {};
    if (!interim) return undefined;
    const progress = activity ?? `${node.retrainer.samples} of ${options.minSamples} samples`;
    const note = `${DEFAULT_FORECASTER} serves until ${model.name} is trained: ${progress}`;
    return { forecast: interim, stalls, model: DEFAULT_FORECASTER, note };
  }

  forget(name: string): void {
    this.nodes.get(name)?.dispose();
    this.nodes.delete(name);
    this.parts.standIn.forget?.(name);
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const name of this.nodes.keys()) this.forget(name);
    await this.queue;
  }

  private nodeOf(name: string): LiveNode {
    const known = this.nodes.get(name);
    if (known) return known;
    const { model, context, options, versions, supplied } = this.parts;
    const node = new LiveNode(options, context.history(name, options.maxSamples));
    this.nodes.set(name, node);
    const candidates: ModelVersion[] = versions.load(name);
    if (supplied) candidates.push({ version: 0, learnt: options.maxSamples, state: supplied });
    for (const { version, learnt, state } of candidates) {
      try {
        node.serve(
          new NetworkForecaster(model.network, parseTrainedNetwork(state)),
          version,
          learnt,
        );
        break;
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        node.failure = `version ${version} could not be read`;
      }
    }
    return node;
  }

  private async train(name: string, node: LiveNode, reason: Reason): Promise<void> {
    const { model, context, options, trainingOptions, versions } = this.parts;
    const left = (): boolean => this.nodes.get(name) !== node;
    if (left()) return;
    const verb = reason === 'first' ? 'training' : `retraining (${reason})`;
    const onProgress = (done: number): void => {
      node.training = `${verb}, ${Math.floor(100 * done)}%`;
    };
    try {
      onProgress(0);
      const learnt = node.retrainer.samples;
      const fitted = await model.fit(seriesOfSamples(context.history(name, options.maxSamples)), {
        horizon: FORECAST_STEPS,
        seed: 1,
        budgetMs: options.budget,
        options: trainingOptions,
        signal: this.closing.signal,
        onProgress,
      });
      if (left()) {
        fitted.dispose();
        return;
      }
      node.failure = undefined;
      node.serve(fitted, node.version + 1, learnt);
      versions.save(name, { version: node.version, learnt, state: fitted.save() });
    } catch (error) {
      node.failure = `${verb} failed, and will be tried again: ${messageOf(error)}`;
      node.retrainer.failed();
    } finally {
      node.training = undefined;
    }
  }
}
