import { execPath } from 'node:process';
import { builtFile } from '../../src/built-file.js';
import { freePort } from '../../src/free-port.js';
import { MeasuredProcess } from '../harness/measured-process.js';
import type { Contender } from './contender.js';

const script = (name: string, file: string): Contender => ({
  name,
  async start(scope, { upstreams, healthPath }) {
    const port = await freePort();
    const process = new MeasuredProcess(scope, execPath, [
      builtFile(`bench/contenders/${file}`),
      String(port),
      JSON.stringify(upstreams.map(({ url, cores }) => ({ url, cores }))),
    ]);
    const url = `http://127.0.0.1:${port}`;
    await process.untilAnswering(url + healthPath);
    return { url, process };
  },
});

export const httpProxy = script('http-proxy', 'http-proxy-main.js');
export const passThrough = script('Bare pass-through', 'pass-through-main.js');
