import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Live } from '../hooks/use-live.js';

export function SignIn({ live }: { live: Live }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    live.signIn(input.current?.value.trim() ?? '');
    input.current?.form?.reset();
  };
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h2>Sign in</h2>
      <label for="token">Admin token</label>
      <input
        ref={input}
        id="token"
        type="password"
        autocomplete="current-password"
        pattern="[ -~]+"
        required
      />
      <p class="alarm" role="alert">
        {live.access === 'refused' && 'That token was refused.'}
      </p>
      <button class="primary">Sign in</button>
      <small>
        It is <code>admin.token</code> in the config, and is kept for this tab only.
      </small>
    </form>
  );
}
