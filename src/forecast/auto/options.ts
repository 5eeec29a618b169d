import { z } from 'zod';

const names = z.array(
  z.string().refine((name) => name !== 'auto', 'auto cannot be its own candidate'),
);

export const autoOptions = z.object({
  candidates: z
    .preprocess((value) => (typeof value === 'string' ? value.split(',') : value), names.min(1))
    .default(['last-value', 'arima', 'lof-arima-bp', 'ridge', 'analogue']),
  /** The share of one core that all nodes together may use. */
  cpuBudget: z.number().positive().max(1).default(0.3),
});
