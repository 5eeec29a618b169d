import type { JSX } from 'preact';
import type { Explanation, RequestSummary } from '../../explain.js';
import { describePassedOver, type PassedOver } from '../../passed-over.js';
import type { Tone } from '../../verdict/verdict.js';
import { latency, whole } from '../format.js';
import { Badge, NodeLink } from './basics.js';

export function ResultBadge({ request }: { request: RequestSummary }): JSX.Element {
  const { failed, outcome, status } = request;
  const tone: Tone = failed ? 'bad' : outcome === 'good' ? 'good' : 'idle';
  return <Badge tone={tone}>{status || '–'}</Badge>;
}

/** What `chainvane explain` says. */
export function Explained({ request }: { request: Explanation }): JSX.Element {
  const { route, kind, ledger, client, ms, summary, attempts, parts } = request;
  const facts = [kind, ledger && `ledger ${ledger}`, client && `client ${client}`, latency(ms)];
  return (
    <div class="explained">
      <p>
        <ResultBadge request={request} /> <code>{route}</code>
      </p>
      <small>{facts.filter(Boolean).join(' · ')}</small>
      <p class="summary">{summary}</p>
      <Others passedOver={request.passedOver} />
      <ol class="attempts">
        {attempts.map(({ node, neededHeight, hedge, result, ms, passedOver }, index) => (
          <li>
            <small>
              Attempt {index + 1}
              {hedge && ', a hedge'}
              {neededHeight !== null && `, needing height ${whole(neededHeight)}`} · {latency(ms)}
            </small>
            <p>
              <NodeLink name={node} /> {result}
            </p>
            <Others passedOver={passedOver} />
          </li>
        ))}
        {parts.map((part, index) => (
          <li>
            <small>Call {index + 1}</small>
            <Explained request={part} />
          </li>
        ))}
      </ol>
    </div>
  );
}

function Others({ passedOver }: { passedOver: readonly PassedOver[] }): JSX.Element {
  return (
    <ul class="others">
      {describePassedOver(passedOver).map((line) => (
        <li>{line}</li>
      ))}
    </ul>
  );
}
