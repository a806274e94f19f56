// Measures a page as it is drawn. Each of these runs inside the browser, so it stands alone.

/** The texts that have less than WCAG's contrast of 4.5 with what is behind them. */
export function faintTexts(): string[] {
  const luminance = (colour: string): number => {
    const [r = 0, g = 0, b = 0] = (colour.match(/[\d.]+/g) ?? []).map((text) => {
      const part = Number(text) / 255;
      return part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4;
    });
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = (element: Element): string => {
    const colour = getComputedStyle(element).backgroundColor;
    const parent = element.parentElement;
    return colour === "rgba(0, 0, 0, 0)" && parent ? behind(parent) : colour;
  };
  const hasText = (element: Element): boolean =>
    [...element.childNodes].some((node) => node instanceof Text && node.data.trim() !== "");
  const isFaint = (element: Element): boolean => {
    const style = getComputedStyle(element);
    const ink = luminance(element instanceof SVGElement ? style.fill : style.color) + 0.05;
    const ground = luminance(behind(element)) + 0.05;
    return Math.max(ink / ground, ground / ink) < 4.5;
  };
  const texts = [...document.querySelectorAll("body :not(title)")].filter(hasText);
  return texts.filter(isFaint).map((element) => element.outerHTML.slice(0, 100));
}

/** What sticks out at the side of the page, and plots that have no area. */
export function clipped(): string[] {
  const width = document.documentElement.clientWidth;
  const isWrong = (element: Element): boolean => {
    const box = element.getBoundingClientRect();
    const frame = element.closest(".scrolls");
    const scrolls = frame && frame !== element && getComputedStyle(frame).overflowX === "auto";
    if (element.matches("svg[role=img]") && (box.width < 20 || box.height < 10)) return true;
    return !scrolls && box.width > 0 && (box.left < -0.5 || box.right > width + 0.5);
  };
  const wrong = [...document.querySelectorAll("body *")].filter(isWrong);
  const wider = document.documentElement.scrollWidth > width ? ["the page scrolls sideways"] : [];
  return [...wider, ...wrong.map((element) => element.outerHTML.slice(0, 100))];
}

/** The labels of one plot that cover each other. */
export function collidingLabels(): string[] {
  const meet = (a: DOMRect, b: DOMRect): boolean =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3;
  return [...document.querySelectorAll(".plot")].flatMap((plot) => {
    const labels = [...plot.querySelectorAll("text")];
    const boxes = labels.map((label) => label.getBoundingClientRect());
    const covered = boxes.map((box, at) => boxes.slice(at + 1).some((other) => meet(box, other)));
    return labels.filter((_, at) => covered[at]).map((label) => label.outerHTML);
  });
}

/** The plots that a page break could cut: those not within a block that stays whole and fits. */
export function breakable(pageHeight: number): string[] {
  const staysWhole = (element: Element | null): boolean =>
    element !== null &&
    ((getComputedStyle(element).breakInside === "avoid" && element.getBoundingClientRect().height <= pageHeight) ||
      staysWhole(element.parentElement));
  const plots = [...document.querySelectorAll("svg[role=img]")];
  return plots.filter((plot) => !staysWhole(plot)).map((plot) => plot.ariaLabel ?? "");
}

/** For each legend's ramp, how far the lightness of each level is from the page's. */
export function rampDistances(): number[][] {
  const lightness = (colour: string): number => {
    const [r = 0, g = 0, b = 0] = (colour.match(/\d+/g) ?? []).map(Number);
    return 0.299 * r + 0.587 * g + 0.114 * b;
  };
  const ground = lightness(getComputedStyle(document.body).backgroundColor);
  return [...document.querySelectorAll(".ramp")].map((ramp) =>
    [...ramp.querySelectorAll("path")].map((level) => Math.abs(lightness(getComputedStyle(level).fill) - ground)),
  );
}
