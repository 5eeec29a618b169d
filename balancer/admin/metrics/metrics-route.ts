import { setImmediate } from 'node:timers/promises';
import { Registry, type Metric } from 'prom-client';
import type { AdminRoute } from '../admin-route.js';
import type { AdminHost } from '../host.js';
import { statusOf, type Status } from '../status.js';
import { counter, gauge, type Row } from './collectors.js';
import { nodeMetrics, poolMetrics } from './fleet-metrics.js';
import { planMetrics } from './plan-metrics.js';
import { trafficMetrics } from './traffic-metrics.js';

/** Each scrape is built afresh, so a node that has left takes its series with it. */
export function metricsRoute(host: AdminHost): AdminRoute {
  return {
    method: 'GET',
    path: '/metrics',
    async answer() {
      const status = statusOf(host);
      const registry = new Registry();
      const metrics = [
        ...trafficMetrics(status.pools, host.monitor.traffic),
        ...poolMetrics(status.pools),
        ...nodeMetrics(status.pools),
        ...planMetrics(host.pools.map(({ name }) => host.planner.plan(name))),
        ...ownMetrics(host, status),
      ];
      for (const metric of metrics) registry.registerMetric(metric);
      let text = '';
      for (const { name } of registry.getMetricsAsArray()) {
        // Requests are served in between, since a large fleet's text is slow to write.
        await setImmediate();
        text += `${await registry.getSingleMetricAsString(name)}\n`;
      }
      return {
        status: 200,
        headers: ['content-type', registry.contentType],
        body: Buffer.from(text),
      };
    },
  };
}

const single = (value: Row[1]): Row[] => [[{}, value]];

/** prom-client's default metrics are left out, as they sample the event loop 100 times a second. */
function ownMetrics(
  { problems, gateway, monitor }: AdminHost,
  { ready, health }: Status,
): Metric[] {
  const { user, system } = process.cpuUsage();
  const { accuracy, modules } = health;
  return [
    gauge('ready', 'Whether /readyz answers 200.', single(ready)),
    gauge(
      'problems',
      'Faults of the balancer itself, such as a failed reload or a full disk.',
      single(problems.length),
    ),
    counter(
      'paused_seconds_total',
      'Time for which the balancer itself did not run.',
      single(monitor.pausedMs / 1000),
    ),
    gauge('requests_in_flight', 'HTTP requests under way.', single(gateway.inFlight)),
    gauge(
      'client_memory_bytes',
      'What clients make the balancer hold.',
      single(gateway.memory.used),
    ),
    gauge('client_memory_limit_bytes', 'The most that they may.', single(gateway.memory.limit)),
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
