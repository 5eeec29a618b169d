import type { Live, RecentLoad } from '../dashboard-routes.js';
import { showAccuracy } from './accuracy.js';
import { ApiError, ask } from './api.js';
import type { Tone } from './condition.js';
import { byId, el, NamedViews, setChildren, setText } from './dom.js';
import { watchFilter } from './filter.js';
import { timeOfDay } from './format.js';
import { PoolView } from './pool-view.js';
import { Recent } from './recent.js';
import { signIn } from './sign-in.js';
import { watchTheme } from './theme.js';
import { showTimeline, watchTimeline } from './timeline.js';

const POLL_MS = 1000;

const part = (id: string): HTMLElement => byId(id, HTMLElement);
const pools = new NamedViews(part('pools'), (name) => new PoolView(name));
let recent: Recent | undefined;

function render(): void {
  part('fleet').hidden = part('filters').hidden = !recent;
  if (!recent) return;
  const { latest } = recent;
  const tones = [];
  for (const [view, pool] of pools.sync(latest.pools)) tones.push(view.update(pool, recent));
  setChildren(
    part('warnings'),
    latest.warnings.map((warning) => el('li', {}, warning)),
  );
  showTimeline(latest.events, latest.at);
  showAccuracy(latest.health);
  const alarm = tones.includes('bad') ? 'Down · ' : tones.includes('warn') ? 'Attention · ' : '';
  document.title = `${alarm}Chainvane`;
}

/** Old figures must never pass for live ones, so an outage greys them and says how old they are. */
function showConnection(tone: Tone, label: string, outage = ''): void {
  part('connection').dataset.tone = tone;
  setText(part('connection'), label);
  setText(part('outage'), outage);
  part('outage').hidden = outage === '';
  part('fleet').classList.toggle('stale', outage !== '');
  if (tone !== 'good') document.title = `${label} · Chainvane`;
}

async function refresh(): Promise<void> {
  const live = await ask<Live>('GET', 'live');
  if (recent?.leadsTo(live)) recent.add(live);
  else recent = new Recent(live, await ask<RecentLoad>('GET', 'recent-load'));
  render();
  showConnection('good', 'Live');
}

watchTheme(render);
watchFilter(render);
watchTimeline(render);

for (;;) {
  try {
    await refresh();
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) {
      recent = undefined;
      render();
      showConnection('idle', 'Signed out');
      await signIn();
      continue;
    }
    const cause = error instanceof ApiError ? error.message : 'The balancer does not answer';
    const age = recent ? ` What you see is from ${timeOfDay(recent.latest.at)}.` : '';
    showConnection('bad', 'Offline', `${cause}.${age}`);
  }
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
