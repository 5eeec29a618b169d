// The benchmark's nodes, in a process of their own. It tells its parent where they are.
import { WorkNode } from './work-node.js';

const nodes = await Promise.all(['a', 'b', 'c'].map((name) => new WorkNode(name).start()));
process
  .on('disconnect', () => process.exit())
  .send?.(nodes.map(({ name, url }) => ({ name, url })));
