// The feed's messages, as far as the pages read them. docs/contract/ has their schemas.

type Source = "live" | "simulated" | "replay";
type Signal = "eda" | "pulse" | "temperature" | "motion" | "gaze" | "pupil" | "face";
type SensorState = "good" | "poor" | "silent" | "absent";
type RecorderState = "on" | "off" | "failed";
type Evidence = "good" | "weak";
type Level = "low" | "medium" | "high" | "unknown";

interface Message {
  t: number;
  valid_for_s: number;
  state: "ok" | "unknown";
  reason?: string;
  inputs?: Signal[];
  calibrated: boolean;
  evidence?: Evidence;
  valence_evidence?: Evidence | "none";
  arousal_evidence?: Evidence | "none";
}

/** A message that is sure to have `Numbers` only while its state is "ok". */
type Estimate<Labels, Numbers> = Message &
  Labels &
  (({ state: "ok" } & Numbers) | ({ state: "unknown" } & Partial<Numbers>));
type Known<M extends Message> = M & { state: "ok" };

type Stress = Estimate<{ level: Level }, { p_stress: number }>;

type AffectKind = "felt" | "perceived";
type Affect = Estimate<
  {
    trial?: string;
    valence_label: "negative" | "neutral" | "positive" | "unknown";
    arousal_label: Level;
  },
  Record<"valence" | "arousal" | "p_negative" | "p_positive" | "p_low" | "p_high", number>
>;

type ExpressionName = "neutral" | "happy" | "surprise" | "sad" | "angry" | "fear" | "disgust";
type Expression = Estimate<
  { label: ExpressionName | "unknown"; speaking?: boolean },
  Record<`p_${ExpressionName}`, number>
>;

interface Signals extends Message {
  hr_bpm?: number;
  hr_source?: string;
  eda_us?: number;
  scr_per_min?: number;
  skin_temp_c?: number;
  pupil_change?: number;
  light_corrected?: boolean;
  blinks_per_min?: number;
  gaze_region?: string;
  gaze_x_deg?: number;
  gaze_y_deg?: number;
}

interface Status extends Partial<Record<Signal, SensorState>> {
  source?: Source;
  online?: boolean;
  recording?: RecorderState;
}

/** The newest message of each kind. */
interface Latest {
  status?: Status;
  signals?: Signals;
  stress?: Stress;
  felt?: Affect;
  perceived?: Affect;
  expression?: Expression;
}
