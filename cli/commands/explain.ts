import type { Command } from 'commander';
import type { AttemptExplanation, Explanation } from '../../balancer/admin/explain.js';
import { describePassedOver } from '../../balancer/admin/passed-over.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';

export function register(program: Command): void {
  adminCommand(program, 'explain <request-id>')
    .description('show how a recent request was routed, by its x-request-id header')
    .action(async (id: string, options: AdminOptions) => {
      // An id that was cut from response headers often ends in a carriage return.
      const path = `/api/requests/${encodeURIComponent(id.trim())}`;
      const request = (await new AdminClient(options).ask('GET', path)) as Explanation;
      const title = `Request ${request.id}, ${new Date(request.at).toISOString()}`;
      console.log(
        options.json ? JSON.stringify(request) : [title, ...describe(request)].join('\n'),
      );
    });
}

function describe(request: Explanation): string[] {
  const { route, kind, pool, ledger, client, status, ms, summary, attempts, parts } = request;
  const facts = [
    kind,
    pool && `pool ${pool}`,
    ledger && `ledger ${ledger}`,
    client && `client ${client}`,
  ];
  return [
    `${route} (${facts.filter(Boolean).join(', ') || 'no pool'})`,
    status > 0 ? `HTTP ${status} in ${ms.toFixed(1)} ms. ${summary}` : summary,
    ...describeOthers(request.passedOver),
    ...attempts.flatMap(describeAttempt),
    ...parts.flatMap((part, index) => [
      '',
      `Call ${index + 1}`,
      ...describe(part).map((line) => line && `  ${line}`),
    ]),
  ];
}

function describeAttempt(attempt: AttemptExplanation, index: number): string[] {
  const { node, neededHeight, hedge, result, ms, passedOver } = attempt;
  const need = neededHeight === null ? '' : `, needing height ${neededHeight}`;
  return [
    '',
    `Attempt ${index + 1}${hedge ? ', a hedge' : ''}${need}: ${node} ${result} (${ms.toFixed(1)} ms)`,
    ...describeOthers(passedOver),
  ];
}

function describeOthers(passedOver: Explanation['passedOver']): string[] {
  return describePassedOver(passedOver).map((line) => `  ${line}`);
}
