import { token } from './api.js';
import { byId, setText } from './dom.js';

const form = byId('sign-in', HTMLFormElement);
const input = byId('token', HTMLInputElement);

/** Resolves once the operator has given a token to try. */
export function signIn(): Promise<void> {
  const wasRefused = token.get() !== null;
  token.forget();
  setText(byId('sign-in-problem', HTMLElement), wasRefused ? 'That token was refused.' : '');
  form.hidden = false;
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      token.set(input.value.trim());
      form.reset();
      form.hidden = true;
      resolve();
    };
  });
}
