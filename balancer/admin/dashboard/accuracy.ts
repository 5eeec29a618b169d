import type { ModelAccuracy } from '../../health/forecast-accuracy.js';
import type { HealthStatus } from '../../health/health-service.js';
import { bar, byId, el, setChildren } from './dom.js';
import { percent, whole } from './format.js';

const MODULE_TONES = { running: 'good', starting: 'idle', 'set-aside': 'bad' };

export function showAccuracy({ accuracy, modules }: HealthStatus): void {
  setChildren(byId('accuracy', HTMLElement), accuracy.map(modelItem));
  setChildren(
    byId('modules', HTMLElement),
    modules.map(({ name, state, reason = '' }) =>
      el(
        'li',
        { 'data-tone': MODULE_TONES[state] },
        el('span', { class: 'badge' }, state.replace('-', ' ')),
        ` ${name} `,
        el('small', {}, reason),
      ),
    ),
  );
}

function modelItem({ model, mae, lastValueMae, scored }: ModelAccuracy): HTMLElement {
  const scale = Math.max(mae, lastValueMae) || 1;
  const line = (name: string, error: number, kind: string): HTMLElement =>
    el(
      'div',
      { class: kind },
      el('span', {}, name),
      bar(error / scale),
      `${(100 * error).toFixed(1)} pts`,
    );
  return el(
    'li',
    {},
    el('p', {}, el('strong', {}, model), ` ${comparison(mae, lastValueMae)}`),
    line('This model', mae, 'forecast'),
    line('Last value', lastValueMae, 'baseline'),
    el('small', {}, `Mean error in percentage points, over ${whole(scored)} served values`),
  );
}

function comparison(mae: number, baseline: number): string {
  const change = (mae - baseline) / baseline;
  if (!(Math.abs(change) >= 0.005)) return 'errs as much as repeating the last value';
  const size = Number.isFinite(change) ? `${percent(Math.abs(change))} ` : '';
  return `errs ${size}${change < 0 ? 'less' : 'more'} than repeating the last value`;
}
