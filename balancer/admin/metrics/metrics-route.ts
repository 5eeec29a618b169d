import { setImmediate } from 'node:timers/promises';
import { AggregatorRegistry, prometheusContentType } from 'prom-client';
import type { Balancer } from '../../balancer.js';
import type { AdminRoute } from '../admin-route.js';
import { statusOf, type Status } from '../status.js';
import { counter, gauge, type Family, type Row } from './family.js';
import { ledgerFamilies, nodeFamilies } from './fleet-families.js';
import { trafficFamilies } from './traffic-families.js';
import type { Traffic } from './traffic.js';

/** Each scrape is built afresh, so a node that has left takes its series with it. */
export function metricsRoute(balancer: Balancer, traffic: Traffic): AdminRoute {
  return {
    method: 'GET',
    path: '/metrics',
    async answer() {
      const status = statusOf(balancer);
      const families = [
        ...trafficFamilies(balancer.fleets, traffic),
        ...ledgerFamilies(balancer.fleets),
        ...nodeFamilies(status.pools),
        ...ownFamilies(balancer, status),
      ];
      const parts = [];
      for (const family of families) {
        // Requests are served in between, since a large fleet's text is slow to write.
        await setImmediate();
        parts.push(Buffer.from(await AggregatorRegistry.aggregate([[family]]).metrics()));
      }
      const headers = ['content-type', prometheusContentType];
      return { status: 200, headers, body: Buffer.concat(parts) };
    },
  };
}

const single = (value: Row[1]): Row[] => [[{}, value]];

/** prom-client's default metrics are left out, as they sample the event loop 100 times a second. */
function ownFamilies({ problems, gateway }: Balancer, { ready, health }: Status): Family[] {
  const { user, system } = process.cpuUsage();
  const { accuracy, modules } = health;
  return [
    gauge('ready', 'Whether /readyz answers 200.', single(ready)),
    gauge(
      'problems',
      'Faults of the balancer itself, such as a failed reload or a full disk.',
      single(problems.length),
    ),
    gauge('requests_in_flight', 'HTTP requests under way.', single(gateway.visits)),
    gauge(
      'module_up',
      'Whether the health module is running.',
      modules.map(({ name, state }) => [{ module: name }, state === 'running']),
    ),
    gauge(
      'forecast_error_ratio',
      'Mean absolute error of the forecasts that routing used lately.',
      accuracy.map(({ model, mae }) => [{ model }, mae]),
    ),
    gauge(
      'forecast_baseline_error_ratio',
      'Mean absolute error of repeating the last value, at the same moments.',
      accuracy.map(({ model, lastValueMae }) => [{ model }, lastValueMae]),
    ),
    counter('process_cpu_seconds_total', 'CPU time of all threads.', single((user + system) / 1e6)),
    counter(
      'event_loop_busy_seconds_total',
      'Time that the thread which serves requests was busy.',
      single(performance.eventLoopUtilization().active / 1000),
    ),
    gauge('process_resident_memory_bytes', 'Resident memory.', single(process.memoryUsage.rss())),
  ];
}
