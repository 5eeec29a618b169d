import { systemClock } from '../../clock.js';
import { suggest } from '../../config/suggest.js';
import { UserError } from '../../errors.js';
import type { CreateHealthModule } from '../../health/module.js';
import { FORECASTERS } from '../../health/registry.js';
import { readOptions } from '../options.js';
import { Contest, type Candidate } from './contest.js';
import { autoOptions } from './options.js';

const createAuto: CreateHealthModule = async (context) => {
  const { candidates: names, cpuBudget } = readOptions(autoOptions, context.options);
  const known = Object.keys(FORECASTERS);
  const candidates: Candidate[] = [];
  for (const name of names) {
    if (!known.includes(name)) {
      throw new UserError(`auto has no candidate "${name}". ${suggest(name, known)}`);
    }
    const { default: create } = await FORECASTERS[name]!();
    const module = await create({
      options: context.options,
      history: (node, limit) => context.history(node, limit),
      rollups: (node, limit) => context.rollups(node, limit),
      load: (key) => context.load(`${name}/${key}`),
      save: (key, state) => context.save(`${name}/${key}`, state),
    });
    candidates.push({ name, module });
  }
  return new Contest(candidates, cpuBudget, systemClock);
};

export default createAuto;
