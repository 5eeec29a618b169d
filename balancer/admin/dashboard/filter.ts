import type { NodeStatus } from '../status.js';
import { isTrouble, nodeCondition } from './condition.js';
import { byId } from './dom.js';

const search = byId('search', HTMLInputElement);
const troubled = byId('troubled', HTMLInputElement);

export function passesFilter(node: NodeStatus): boolean {
  const { tone, label } = nodeCondition(node);
  const text = `${node.name} ${label} ${node.url}`.toLowerCase();
  return text.includes(search.value.trim().toLowerCase()) && (!troubled.checked || isTrouble(tone));
}

export function watchFilter(onChange: () => void): void {
  search.oninput = troubled.onchange = onChange;
  document.addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    search.focus();
  });
}
