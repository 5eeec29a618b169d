/** Fewer entries than this say little about the log's format. */
const MIN_ENTRIES = 20;
const FEW_TEMPLATES = 2;

/** Notices a log that was probably not understood. */
export class ReadingCheck {
  private entries = 0;
  private timed = 0;
  private readonly templates = new Set<number>();

  add(template: number, time: number | undefined): void {
    this.entries++;
    if (time !== undefined) this.timed++;
    if (this.templates.size <= FEW_TEMPLATES) this.templates.add(template);
  }

  get warnings(): string[] {
    const { entries, timed, templates } = this;
    if (entries < MIN_ENTRIES) return [];
    const warnings: string[] = [];
    if (timed < entries / 2) warnings.push('no times were read, so delays are not checked');
    if (templates.size <= FEW_TEMPLATES) {
      const kinds = templates.size === 1 ? 'one template' : `${templates.size} templates`;
      warnings.push(`every entry falls under ${kinds}, so the format may not be understood`);
    }
    return warnings;
  }
}
