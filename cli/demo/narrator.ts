import { RECORDS, type Count } from './clinic.js';
import { NODE_NAMES, type Addresses } from './demo-fleet.js';
import type { Scene } from './scenes.js';

export interface Narrator {
  started(addresses: Addresses, configFile: string): void;
  scene(scene: Scene): void;
  count(scene: Scene, count: Count): void;
  ended(): void;
}

const BAR_WIDTH = 12;

export const inJson: Narrator = {
  started: (addresses) => console.log(JSON.stringify(addresses)),
  scene: () => undefined,
  count: ({ name }, count) => console.log(JSON.stringify({ scene: name, ...count })),
  ended: () => undefined,
};

export const inWords: Narrator = {
  started({ listen, admin }, configFile) {
    const record = `${RECORDS}/records/patient-1`;
    // In a checkout, `chainvane` is not on the PATH until it is linked.
    const command = process.env.npm_lifecycle_event === 'start' ? 'npx chainvane' : 'chainvane';
    console.log(`Three simulated Asch nodes hold a chain of medical records. Ctrl-C stops them.

  Dashboard  ${admin}
  Try        curl -i ${new URL(record, listen).href}
             ${command} status -c ${configFile}
             ${command} audit ${record} -c ${configFile}

Each line shows which nodes answered the latest reads.`);
  },
  scene: ({ caption }) => console.log(`\n${caption}`),
  count({ job }, { answered, failed, stale, beforeJob }) {
    const total = Object.values(answered).reduce((sum, reads) => sum + reads, 0);
    const bars = NODE_NAMES.map((name) => {
      const share = (answered[name] ?? 0) / Math.max(1, total);
      const bar = '█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '·');
      return `${name} ${bar} ${(share * 100).toFixed(0).padStart(3)}%`;
    });
    console.log(`  ${bars.join('  ')}  ${stale} stale, ${failed} failed`);
    if (!beforeJob) return;
    const reads = beforeJob.filter((node) => node === job).length;
    console.log(`    Just before its job, ${job} had ${reads} of ${beforeJob.length} reads.`);
  },
  ended: () =>
    console.log(
      '\nThe demo is over, and its dashboard with it. For your own nodes, see "chainvane init".',
    ),
};
