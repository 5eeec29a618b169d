/** Strings become text nodes, so nothing that a node or agent says can become markup. */
export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export function byId<Type extends HTMLElement>(id: string, type: new () => Type): Type {
  const element = document.getElementById(id);
  if (element instanceof type) return element;
  throw new Error(`The page has no #${id}`);
}

/** Leaves equal text alone, so that selections last and screen readers stay quiet. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** Leaves equal content alone, for the same reasons. */
export function setChildren(parent: Element, children: readonly Element[]): void {
  const old = [...parent.children];
  if (
    old.length === children.length &&
    old.every((child, at) => child.isEqualNode(children[at] ?? null))
  ) {
    return;
  }
  parent.replaceChildren(...children);
}

export interface View {
  readonly element: HTMLElement;
  dispose(): void;
}

/** One lasting view for each name, so that focus and charts survive updates. */
export class NamedViews<Type extends View> {
  private views = new Map<string, Type>();

  constructor(
    private readonly parent: Element,
    private readonly create: (name: string) => Type,
  ) {}

  /** Pairs each item with its view, in the items' order. */
  sync<Item extends { name: string }>(items: readonly Item[]): [Type, Item][] {
    const { parent, views } = this;
    const pairs = items.map((item): [Type, Item] => [
      views.get(item.name) ?? this.create(item.name),
      item,
    ]);
    this.views = new Map(pairs.map(([view, { name }]) => [name, view]));
    for (const [name, view] of views) {
      if (this.views.has(name)) continue;
      view.dispose();
      view.element.remove();
    }
    pairs.forEach(([{ element }], index) => {
      const present = parent.children[index] ?? null;
      if (present !== element) parent.insertBefore(element, present);
    });
    return pairs;
  }
}

/** A bar that is filled to `fraction`. The content policy allows no style attributes. */
export function bar(fraction: number): HTMLElement {
  const element = el('span', { class: 'bar', 'aria-hidden': 'true' });
  element.style.setProperty('--fill', fraction.toFixed(2));
  return element;
}
