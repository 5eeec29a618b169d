import writeFileAtomic from 'write-file-atomic';

/** Replaces a JSON file in one step. Only its owner may read it: templates hold words from logs. */
export async function writePrivate(path: string, value: unknown): Promise<void> {
  await writeFileAtomic(path, JSON.stringify(value), { mode: 0o600 });
}
