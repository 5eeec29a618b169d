import { z } from 'zod';
import { routePatternSchema } from '../../config/route-rules.js';

const path = z
  .string()
  .regex(/^\/[!-~]*$/, 'write a path such as /api/node/info')
  .describe('What to GET.');

/** The keys that lead to a value in a JSON answer. */
const place = z
  .string()
  .regex(/^[^.\s]+(\.[^.\s]+)*$/, 'write the keys that lead to the value, such as data.0.height')
  .transform((text) => text.split('.'));

const headerName = z
  .string()
  .toLowerCase()
  .regex(/^[\w-]+$/, 'write the name of a header');

const lookUp = z.strictObject({
  path,
  field: place.describe('The keys that lead to the value, such as `data.0.id`.'),
});

const answerPattern = z
  .strictObject({
    status: z
      .int()
      .min(200)
      .max(599)
      .optional()
      .describe('The HTTP status. By default, any error.'),
    contains: z.string().min(1).optional().describe('Text in the body.'),
  })
  .refine(
    ({ status, contains }) => status !== undefined || contains !== undefined,
    'give a status, some text that the body contains, or both',
  );

const heightRoute = z
  .strictObject({
    match: routePatternSchema.describe('The route, with `:height` where the path holds it.'),
    query: z.string().optional().describe('The query parameter that holds the height.'),
    fixed: z.boolean().default(false).describe('Later blocks do not change the answer.'),
  })
  .transform((route, context) => {
    const segments = route.match.text.slice(route.match.text.indexOf('/')).split('/');
    const segment = segments.indexOf(':height');
    const isFindable = segment >= 0 && !segments.slice(0, segment).join().includes('*');
    if (isFindable === (route.query !== undefined)) {
      context.addIssue('name the height once: as :height before any * in the path, or with query');
    }
    return { ...route, segment };
  });

export const options = {
  probes: z
    .strictObject(
      {
        head: z
          .strictObject({
            path,
            height: place.describe("Where the newest block's height is."),
            id: place.describe('Where its id is.'),
            parentId: place.optional().describe('Saves a look-up for each block.'),
            time: place.optional().describe('An ISO 8601 date, or Unix seconds or milliseconds.'),
            finalHeight: place.optional().describe('The highest final block.'),
          })
          .describe('The newest block.'),
        blockId: lookUp
          .extend({
            path: path.includes('{height}', { error: 'put {height} where the height goes' }),
          })
          .describe(
            'The id of the block at `{height}`, which its `path` holds. It is how forks are found.',
          ),
        network: lookUp.optional().describe('Nodes on another network never serve.'),
        version: lookUp.optional().describe('Shown in status.'),
        syncing: lookUp.optional().describe('True while the node is catching up.'),
        transaction: z
          .strictObject({
            sent: place.describe("Where a write's answer gives the transaction's id."),
            error: place
              .optional()
              .describe('Where it gives anything but 0 if it was turned down.'),
            path: path.includes('{id}', { error: 'put {id} where the id goes' }),
            height: place
              .optional()
              .describe("Where its block's height is. By default, the node's height is taken."),
          })
          .optional()
          .describe('Finds the transaction `{id}` once it is in a block, so writes are followed.'),
        state: z
          .strictObject({ path })
          .optional()
          .describe(
            'A cheap read that obeys `heightHeaders.request`. It shows how old a state a node has.',
          ),
      },
      {
        error: (issue) =>
          issue.input === undefined ? 'describe how to read a head and a block id' : undefined,
      },
    )
    .describe('What the balancer asks each node.'),
  heights: z.array(heightRoute).default([]).describe('The routes that name a block.'),
  heightHeaders: z
    .strictObject({
      request: headerName.optional().describe('Asks for the state at a height.'),
      response: headerName.optional().describe('Gives the height of the state that was read.'),
      except: z.array(routePatternSchema).default([]).describe('Routes that ignore both.'),
    })
    .prefault({})
    .describe('The headers that carry a height.'),
  pending: z.array(routePatternSchema).default([]).describe('Reads of pending transactions.'),
  notFound: z
    .array(answerPattern)
    .default([{ status: 404 }])
    .describe('Answers that a node with more blocks might not give.'),
  pruned: z
    .array(answerPattern)
    .default([])
    .describe('Answers that mean that a node no longer keeps the height.'),
  errorBody: z
    .json()
    .default({ error: '{message}' })
    .describe("The balancer's own errors, with `{message}` where the reason goes."),
  finalityDepth: z
    .int()
    .nonnegative()
    .default(100)
    .describe('The deepest reorg expected, unless the head has a `finalHeight`.'),
};

export type RestOptions = z.output<z.ZodObject<typeof options>>;
export type AnswerPattern = z.output<typeof answerPattern>;
