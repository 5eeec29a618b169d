import { z } from 'zod';

export const planSchema = z
  .strictObject({
    maxCpu: z
      .number()
      .min(0.1, 'write a fraction from 0.1 to 1, such as 0.8')
      .max(1, 'write a fraction from 0.1 to 1, such as 0.8')
      .default(0.8)
      .describe("The fraction of its CPU that a node may use in an hour's busiest five minutes."),
    nodeCapacity: z
      .number()
      .positive()
      .optional()
      .describe("Requests a second that one node carries. Learnt from agents' reports if unset."),
    networks: z
      .boolean()
      .default(true)
      .describe('Whether BiLSTM and BC-LSTM are trained each week to compete for the forecast.'),
  })
  .prefault({})
  .describe('How `chainvane plan` sizes the pool.');
