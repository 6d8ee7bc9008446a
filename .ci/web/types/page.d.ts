// What the scripts share among themselves, and what index.html gives them.

/** What `$` finds, where that is more than a plain element, or may be nothing. */
interface Selected {
  "#blind": HTMLInputElement;
  "#confirm": HTMLDialogElement;
  "#enrol": HTMLFormElement;
  "#lead-in": HTMLFieldSetElement;
  "#mark": HTMLFormElement;
  "#note input": HTMLInputElement;
  "#seek": HTMLInputElement;
  "#speed": HTMLSelectElement;
  "dialog[open]": HTMLDialogElement | null;
  "input, button": HTMLElement | null;
  "nav [aria-current]": HTMLElement | null;
}

type Found<Selector> = Selector extends keyof Selected ? Selected[Selector] : HTMLElement;

/** An element's content. Lists are flattened, and false, null and undefined are left out. */
type Child = Node | string | number | false | null | undefined | Child[];

type Attributes = Record<
  string,
  | string
  | number
  | boolean
  | null
  | undefined
  | ((event: never) => unknown)
  | Record<string, string>
>;

type Tone =
  "good" | "warn" | "bad" | "plain" | "absent" | "on-air" | "stale" | "weak" | "uncalibrated";

interface Page {
  enter?(argument: string, desk: Desk): unknown;
  /** Asked on entering, after any change and every few seconds. A failure is main.js's to show. */
  load?(): unknown;
  update?(desk: Desk): unknown;
  leave?(): unknown;
}

/** How browsers say, each in its own way, that they decode a video's sound. */
interface AudioEvidence {
  mozHasAudio?: boolean;
  webkitAudioDecodedByteCount?: number;
  audioTracks?: { length: number };
}

/** What a screen draws on, and how it reports back. */
interface ScreenHost {
  main: HTMLElement;
  signal: AbortSignal;
  shown(report?: ScreenReport): void;
  done(report?: ScreenReport): unknown;
}
