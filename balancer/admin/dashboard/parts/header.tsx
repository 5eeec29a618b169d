import type { JSX } from 'preact';
import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { POOL_LABELS, type Tone } from '../../verdict/verdict.js';
import { timeOfDay } from '../format.js';
import type { Live } from '../hooks/use-live.js';
import { hrefOf, TABS, type Route } from '../hooks/use-route.js';

const THEME_KEY = 'chainvane-theme';

interface Headline {
  readonly tone: Tone;
  readonly label: string;
  readonly text: string;
}

/** The worst thing that is known. Old figures must never pass for live ones, so an outage comes first. */
function headlineOf({ status, outage, access }: Live): Headline {
  if (outage !== undefined) {
    const age = status ? ` What you see is from ${timeOfDay(status.at)}.` : '';
    return { tone: 'bad', label: 'Offline', text: `${outage}.${age}` };
  }
  if (!status)
    return { tone: 'idle', label: access === 'open' ? 'Connecting' : 'Signed out', text: '' };
  const { pools, warnings, at } = status;
  const ofPools = (tone: Tone): Headline[] =>
    pools
      .filter(({ verdict }) => verdict.tone === tone)
      .map(({ name, verdict }) => ({
        tone,
        label: POOL_LABELS[verdict.state],
        text: `Pool ${name} · ${verdict.reason}`,
      }));
  const own = warnings.map((text): Headline => ({ tone: 'warn', label: 'Balancer', text }));
  const [worst] = [...ofPools('bad'), ...own, ...ofPools('warn'), ...ofPools('idle')];
  const subject = pools.length === 1 ? 'The pool is' : `All ${pools.length} pools are`;
  return worst ?? { tone: 'good', label: 'Live', text: `${subject} healthy at ${timeOfDay(at)}` };
}

/** It stays on screen, and its height never changes, so news moves nothing under it. */
export function Header({ live, route }: { live: Live; route: Route }): JSX.Element {
  const { tone, label, text } = headlineOf(live);
  useEffect(() => {
    document.title = tone === 'good' ? 'Chainvane' : `${label} · Chainvane`;
  }, [tone, label]);
  const current = route.page === 'node' ? 'overview' : route.page;
  return (
    <header class="top">
      <div class="top-bar">
        <h1>
          <img src="assets/icon.svg" alt="" width="26" height="26" />
          Chainvane
        </h1>
        <nav aria-label="Pages">
          {live.status &&
            TABS.map((page) => (
              <a
                href={hrefOf({ page, pool: route.pool })}
                aria-current={page === current ? 'page' : undefined}
              >
                {page}
              </a>
            ))}
        </nav>
        <ThemeChoice />
        {live.access === 'signed-in' && <button onClick={live.signOut}>Sign out</button>}
      </div>
      <div class="headline" data-tone={tone}>
        <p title={text}>
          <b role="status">{label}</b> {text}
        </p>
      </div>
    </header>
  );
}

function ThemeChoice(): JSX.Element {
  const [theme, setTheme] = useState(() => localStorage.getItem(THEME_KEY) ?? 'light dark');
  useLayoutEffect(() => {
    localStorage.setItem(THEME_KEY, theme);
    document.documentElement.style.colorScheme = theme;
  }, [theme]);
  return (
    <select
      aria-label="Theme"
      value={theme}
      onChange={(event) => setTheme(event.currentTarget.value)}
    >
      <option value="light dark">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
