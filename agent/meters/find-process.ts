import { UserError } from '../../src/errors.js';
import { readKernelFile } from './kernel-file.js';
import { listProcesses, statOf } from './process-table.js';

/** The id of the node's process at this moment. Throws while it is not running. */
export type FindProcess = () => number;

function isRunning(pid: number): boolean {
  return statOf(pid)?.zombie === false;
}

export function byPidFile(file: string): FindProcess {
  return () => {
    const text = readKernelFile(file);
    if (text === undefined) throw new UserError(`The pid file ${file} does not exist.`);
    const pid = Number(/^\s*(\d+)\s*$/m.exec(text)?.[1]);
    if (!pid) throw new UserError(`${file} does not hold a process id.`);
    if (!isRunning(pid)) throw new UserError(`Process ${pid}, named in ${file}, is not running.`);
    return pid;
  };
}

/** Follows `pid`, and once it ends, the first process since then with the same command line. */
export function byPid(pid: number): FindProcess {
  const commandOf = (id: number): string | undefined => readKernelFile(`/proc/${id}/cmdline`);
  if (!isRunning(pid)) {
    throw new UserError(
      `There is no process ${pid} in /proc. --pid needs Linux and a running node.`,
    );
  }
  let startedAt = statOf(pid)?.startedAt;
  let command: string | undefined;
  /** Those that ran beside the node, among which may be a twin with the same command line. */
  let bystanders = new Set<number>();

  return () => {
    if (!isRunning(pid) || statOf(pid)?.startedAt !== startedAt) {
      const heir = listProcesses().find((id) => !bystanders.has(id) && commandOf(id) === command);
      if (!heir) throw new UserError(`Process ${pid} has ended. Waiting for it to start again.`);
      pid = heir;
      startedAt = statOf(pid)?.startedAt;
    }
    // A process that is just ending has an empty command line.
    const current = commandOf(pid);
    if (current) command = current;
    bystanders = new Set(listProcesses());
    return pid;
  };
}
