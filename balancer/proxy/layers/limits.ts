import { runTask, type Layer } from '../service.js';

/** Counts each call against its client's rate limit. */
export const limits: Layer = (next) => (request, respond) => {
  const token = request.client.takeToken?.();
  if (!token) return next(request, respond);
  return runTask(respond, async (task) => (await task.wait(token)) ?? task.ask(next, request));
};
