import { messageOf, UserError } from '../../errors.js';
import type { Entry } from '../reading/entry-reader.js';

/** Finds the sessions that an entry belongs to: each match, or its first group. */
export class SessionPattern {
  private readonly regex: RegExp;

  constructor(readonly source: string) {
    try {
      this.regex = new RegExp(source, 'g');
    } catch (error) {
      throw new UserError(`--session: ${messageOf(error)}`);
    }
  }

  /** The message comes back without the session's name, which is no part of its template. */
  split({ text, message }: Entry): { sessions: string[]; message: string } {
    const sessions: string[] = [];
    for (const match of text.matchAll(this.regex)) {
      const session = match[1] ?? match[0];
      if (session === '' || sessions.includes(session)) continue;
      // A copy, because a slice would keep its whole entry in memory.
      sessions.push(Buffer.from(session).toString());
      message = message.replaceAll(session, (name, at: number, whole: string) =>
        /\w/.test(whole.charAt(at - 1) + whole.charAt(at + name.length)) ? name : '',
      );
    }
    return { sessions, message };
  }

  missing(files: readonly string[]): UserError {
    return new UserError(`--session ${this.source} matches no entry of ${files.join(', ')}.`);
  }
}
