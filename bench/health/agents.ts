// Many agents in one process, so that their cost is not counted as the balancer's.
import { WebSocket } from 'ws';
import { AGENT_PATH } from '../../src/protocol/frames.js';
import { seededRandom } from '../../src/random.js';
import { nodeNames, sampleAt, TOKEN } from './load.js';

const [port = '', count] = process.argv.slice(2);
const random = seededRandom(1);

for (const node of nodeNames(Number(count))) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${AGENT_PATH}`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  const sendSample = (): void => socket.send(JSON.stringify(sampleAt(Date.now(), random)));
  socket.on('open', () => {
    socket.send(JSON.stringify({ type: 'hello', node, cores: 4 }));
    setTimeout(() => setInterval(sendSample, 1000), random() * 1000);
  });
  socket.on('close', () => process.exit());
}
