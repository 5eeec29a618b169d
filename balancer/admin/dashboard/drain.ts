import { messageOf } from '../../../src/errors.js';
import { ApiError, ask } from './api.js';
import { byId, setText } from './dom.js';

const TOAST_MS = 6000;
const dialog = byId('confirm', HTMLDialogElement);
const toast = byId('toast', HTMLElement);
let clearing: number | undefined;

/** Drains or undrains a node. The balancer decides when that needs force, and the operator if it is given. */
export async function setDrained(node: string, drained: boolean): Promise<void> {
  const send = async (action: string): Promise<void> => {
    const path = `nodes/${encodeURIComponent(node)}/${action}`;
    announce((await ask<{ message: string }>('POST', path)).message);
  };
  try {
    await send(drained ? 'drain' : 'undrain').catch(async (error: unknown) => {
      if (!(error instanceof ApiError) || error.status !== 409) throw error;
      if (await confirmForce(node, error.message)) await send('drain?force=true');
    });
  } catch (error) {
    announce(`${node} may be unchanged: ${messageOf(error)}`);
  }
}

function confirmForce(node: string, refusal: string): Promise<boolean> {
  // The refusal's second sentence is advice for the command line.
  const [loss = ''] = refusal.split('. ');
  setText(byId('confirm-title', HTMLElement), `Drain ${node}?`);
  setText(byId('confirm-reason', HTMLElement), `${loss}. Requests that need it will fail.`);
  dialog.returnValue = '';
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === 'force');
  });
}

function announce(message: string): void {
  toast.textContent = message;
  clearTimeout(clearing);
  clearing = window.setTimeout(() => (toast.textContent = ''), TOAST_MS);
}
