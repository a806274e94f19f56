// Measures and shortens labels from a table of letter widths, as `measureText` is too slow for each frame.

/** Controls, and the marks that would turn the text around them backwards. */
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069\ufffe\uffff]/gu;

export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "\ufffd");
}

export class Font {
  private readonly context = document.createElement("canvas").getContext("2d");
  private readonly widths = new Map<number, number>();

  constructor(
    readonly size: number,
    family: string,
    readonly isBold = false,
  ) {
    if (this.context) this.context.font = `${isBold ? "bold " : ""}${size}px ${family}`;
  }

  /** The baseline that centres a line of text in a box. */
  baseline(top: number, height: number): number {
    return Math.round(top + height / 2 + this.size * 0.34);
  }

  width(text: string): number {
    let sum = 0;
    for (const letter of text) sum += this.letter(letter.codePointAt(0) ?? 0);
    return sum;
  }

  /** As much of the start as fits, or nothing if that would be too little to read. */
  fit(text: string, room: number): string {
    const cutRoom = room - this.letter(0x2026);
    let [sum, kept] = [0, 0];
    for (let at = 0; at < text.length;) {
      const code = text.codePointAt(at) ?? 0;
      sum += this.letter(code);
      at += code > 0xffff ? 2 : 1;
      if (sum > room) return kept < 4 ? "" : `${printable(text.slice(0, kept))}…`;
      if (sum <= cutRoom) kept = at;
    }
    return printable(text);
  }

  private letter(code: number): number {
    let width = this.widths.get(code);
    if (width === undefined) {
      width = this.context?.measureText(printable(String.fromCodePoint(code))).width ?? this.size;
      this.widths.set(code, width);
    }
    return width;
  }
}

export interface Fonts {
  small: Font;
  plain: Font;
  bold: Font;
}

export function makeFonts(family: string): Fonts {
  return { small: new Font(11, family), plain: new Font(12, family), bold: new Font(12, family, true) };
}
