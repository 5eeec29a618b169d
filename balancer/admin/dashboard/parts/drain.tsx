import { createContext, type ComponentChildren, type JSX } from 'preact';
import { useContext, useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { NodeStatus } from '../../status.js';
import { ApiError, ask, describeError } from '../api.js';

const TOAST_MS = 6000;

type Action = 'undrain' | 'drain?strict=true' | 'drain?force=true';

const Operate = createContext<(node: string, action: Action) => Promise<void>>(() =>
  Promise.resolve(),
);

interface Props {
  readonly refresh: () => void;
  readonly children: ComponentChildren;
}

/** Sends drains. The balancer decides when one needs force, and the operator whether it gets it. */
export function DrainProvider({ refresh, children }: Props): JSX.Element {
  const [question, setQuestion] = useState({ node: '', risk: '' });
  const [toast, setToast] = useState('');
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    if (question.node !== '') dialog.current?.showModal();
  }, [question]);
  useEffect(() => {
    const timer = setTimeout(() => setToast(''), TOAST_MS);
    return () => clearTimeout(timer);
  }, [toast]);

  const operate = async (node: string, action: Action): Promise<void> => {
    try {
      const path = `nodes/${encodeURIComponent(node)}/${action}`;
      setToast((await ask<{ message: string }>('POST', path)).message);
      refresh();
    } catch (error) {
      // The refusal's second sentence is advice for the command line.
      const [risk = ''] = describeError(error).split('. ');
      if (error instanceof ApiError && error.status === 409) setQuestion({ node, risk });
      else setToast(`${node} may be unchanged: ${describeError(error)}`);
    }
  };
  const force = ({ detail }: MouseEvent): void => {
    if (isRepeat(detail)) return;
    dialog.current?.close();
    void operate(question.node, 'drain?force=true');
  };
  return (
    <Operate.Provider value={operate}>
      {children}
      <dialog ref={dialog} class="card" aria-labelledby="question" aria-describedby="risk">
        <h2 id="question">Drain {question.node}?</h2>
        <p id="risk">{question.risk}.</p>
        <div class="controls">
          <button onClick={() => dialog.current?.close()}>Cancel</button>
          <button class="danger" onClick={force}>
            Drain anyway
          </button>
        </div>
      </dialog>
      <p class="toast" role="status">
        {toast}
      </p>
    </Operate.Provider>
  );
}

/** The second click of a double click would undo the first, or answer a question that it raised. */
const isRepeat = (clicks: number): boolean => clicks > 1;

export function DrainButton({ node: { name, drained } }: { node: NodeStatus }): JSX.Element {
  const operate = useContext(Operate);
  const isSending = useRef(false);
  const click = ({ detail }: MouseEvent): void => {
    if (isRepeat(detail) || isSending.current) return;
    isSending.current = true;
    void operate(name, drained ? 'undrain' : 'drain?strict=true').then(
      () => (isSending.current = false),
    );
  };
  const verb = drained ? 'Undrain' : 'Drain';
  return (
    <button class="drain" aria-label={`${verb} ${name}`} onClick={click}>
      {verb}
    </button>
  );
}
