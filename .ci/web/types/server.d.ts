// What the routes in monitor/server/ answer. A change to a route's answer changes its type here.

interface Answers {
  "GET desk": Desk;
  "GET notice": string;
  "GET participants": Profile[];
  "GET protocols": Protocol[];
  "GET recordings": Recording[];
  "GET stations": Record<string, Latest>;
  [route: `DELETE session?${string}`]: { id?: string; path?: string; waiting?: boolean };
  [route: `GET frame?${string}`]: Frame;
  [route: `GET notes/${string}`]: {
    notes: { t: number; text: string }[];
    more: number;
    marks: Mark[];
  };
  [route: `GET stage?${string}`]: Stage;
  [route: `POST stage/${string}/done`]: Stage;
  [route: `DELETE participants/${string}`]: string[];
}

type Method = "GET" | "POST" | "DELETE";
type Answer<Route> = Route extends keyof Answers ? Answers[Route] : unknown;

type Point = [x: number, y: number];
type Rect = [left: number, top: number, width: number, height: number];

/** From overview.py. In `replay --serve`, playback.py sends none of a session's fields. */
interface Desk {
  station: string;
  source: Source;
  feed: boolean;
  problems: string[];
  playback?: Playback;
  session?: string;
  participant?: { id: string } | null;
  recording?: { state: RecorderState; seconds: number; unnamed: boolean };
  sensors?: { name: Signal; device: string; state: SensorState; quality: number; advice: string }[];
  signals?: Signals | null;
  streams?: Stream[];
  other_streams?: OtherStream[];
  calibration?: { rest: string[]; light: LightFit | null; kept: boolean };
  stage?: Stage;
}

interface Playback {
  name: string;
  playing: boolean;
  speed: number;
}

interface Stream {
  name: string;
  type: string;
  host: string;
  rate_hz: number;
  roles: string[];
  silent_s: number | null;
  advice: string;
}

/** A stream that fills no role, and whether it is recorded when the face is refused. */
interface OtherStream {
  name: string;
  without_face: boolean;
}

interface LightFit {
  steps: Point[];
  curve: Point[];
  unit: string;
  explained: number;
  error: number;
}

/** From frames.py; viewer.py adds the optional fields. */
interface Frame {
  t: number;
  end_s: number;
  from_s: number;
  to_s: number;
  latest: Latest;
  trails: Record<AffectKind, Point[]>;
  drivers: Partial<Record<Signal, number>>;
  stress_course: Trace;
  traces: Record<"stress" | "heart_rate" | "eda" | "pupil" | "motion", Trace> & { pulse?: Trace };
  responses: number[];
  events: { kind: string; label: string; t: number; until_s: number | null; completed?: boolean }[];
  movement_g: number | null;
  gaze: {
    path: Point[];
    regions: Record<string, Point[]>;
    rect: Rect | null;
    aspect: number;
    emotion: string | null;
  };
  face: Point[];
  playback?: Playback;
  loading?: boolean;
  problem?: string | null;
  simulated?: boolean;
  silent?: Signal[];
  /** Set by the page, on a frame that it keeps while the monitor does not answer. */
  lost?: boolean;
}

/** From monitor/store/marks.py. */
interface Mark {
  kind: "artefact" | "phase";
  start_s: number;
  end_s: number;
  name: string;
}

/** A null is a gap in the line. */
type Trace = [times: number[], ...lines: (number | null)[][]];

/** From `Presenter.view` in monitor/live/protocols/stage.py. */
interface Stage {
  title: string;
  screen: StageScreen | null;
  paused: boolean;
  screen_open: boolean;
  elsewhere: boolean;
  done: number;
  total: number;
  clean: Partial<Record<Signal, number>>;
  outcome: string;
  alerts: string[];
  /** When each calibration was taken, such as `wrist rest`, if that is known. */
  taken: Record<string, { unix: number | null; seconds: number } | undefined>;
}

/** The fields that each kind of screen adds. */
interface ScreenFields {
  instruction: { title?: string; text: string };
  cross: unknown;
  rest: { clean_s: number; text: string };
  grey: { brightness: number };
  task: { text: string; activity?: string | null };
  questions: { questions: Question[] };
  clip: { unit: string; rect?: Rect | null };
  check: { clips: { name: string; unit: string; sound: boolean }[] };
}

type ScreenKind = keyof ScreenFields;
type StageScreen<Kinds extends ScreenKind = ScreenKind> = {
  [Kind in Kinds]: {
    kind: Kind;
    key: string;
    label: string;
    duration_s?: number | null;
  } & ScreenFields[Kind];
}[Kinds];

interface Question {
  name: string;
  text: string;
  ends: [string, string];
  lowest: number;
  highest: number;
}

interface ScreenReport {
  rect?: Rect;
  answers?: Record<string, number>;
  failed?: string;
  faults?: Record<string, string>;
}

interface Protocol {
  name: string;
  title: string;
  summary?: string;
  problem?: string;
}

interface Profile {
  id: string;
  consent: Record<string, boolean>;
  consented_at: string | null;
  asked: boolean;
  problem?: string;
  calibrated: string[];
  traits: Record<string, number> | null;
  room_lux: number | null;
  room_temp_c: number | null;
}

interface Recording {
  id: string;
  name: string;
  participant: string | null;
  modified: number;
  bytes: number;
  open: boolean;
  source: Source | null;
  results: { state: "none" | "working" | "ready" | "failed"; problem?: string };
}
