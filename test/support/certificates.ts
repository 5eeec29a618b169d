import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDir } from './cli.js';

/** A throwaway authority, which signs certificates for loopback. */
export function certificateAuthority() {
  const dir = scratchDir();
  const make = (name: string, ...options: string[]) => {
    const [cert, key] = [join(dir, `${name}.pem`), join(dir, `${name}.key`)];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1';
    const files = ['-subj', `/CN=${name}`, '-keyout', key, '-out', cert];
    execFileSync('openssl', [...request.split(' '), ...files, ...options], { stdio: 'ignore' });
    return { files: { cert, key }, pem: { cert: readFileSync(cert), key: readFileSync(key) } };
  };
  const { files, pem } = make('authority');
  return {
    file: files.cert,
    pem: pem.cert,
    issue: (name: string) =>
      make(name, '-CA', files.cert, '-CAkey', files.key, '-addext', 'subjectAltName=IP:127.0.0.1'),
  };
}
