/** Nodes as given on the command line: each a URL, or NAME=URL. */
export function parseNodes(texts: readonly string[]): { name: string; url: string }[] {
  return texts.map((text, index) => {
    const [, name = `node${index + 1}`, url = ''] = /^(?:([\w.-]+)=)?(.*)$/s.exec(text) ?? [];
    return { name, url };
  });
}
