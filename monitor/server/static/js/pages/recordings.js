// Recordings to review, and participants, who may withdraw.
import { attempt, confirmed, toast } from "../dialogs.js";
import { $, button, chip, h, show, table } from "../dom.js";
import { date, SCOPES } from "../words.js";

export async function enter() {
  const recordings = (await attempt("GET", "recordings")) ?? [];
  show(
    $("#recordings"),
    table(
      ["Participant", "Recording", "Last written", "Size", "", ""],
      recordings.map((recording) => [
        recording.participant ?? "Unnamed",
        recording.name,
        date(recording.modified),
        `${(recording.bytes / 1e6).toFixed(1)} MB`,
        recording.open
          ? chip("on-air", "Still recording")
          : !recording.participant && button("Delete…", recording.id, () => discard(recording)),
        h(
          "a",
          {
            class: "button",
            href: `#review/${recording.id}`,
            "aria-label": `Review ${recording.id}`,
          },
          "Review",
        ),
      ]),
      "Nothing has been recorded in this data folder yet.",
    ),
  );

  if (document.body.matches(".replaying")) return;
  const people = (await attempt("GET", "participants")) ?? [];
  show(
    $("#participants"),
    table(
      ["Pseudonym", "Consent", "Calibrated", "Traits", ""],
      people.map(({ id, consent, asked, problem, calibrated, traits }) => [
        id,
        problem
          ? chip("bad", "The profile is damaged", problem)
          : asked
            ? answers(consent)
            : chip("warn", "Never asked"),
        calibrated.join(", ") || "No",
        traits ? "Yes" : "No",
        button("Forget…", id, () => forget(id), { "aria-label": `Forget ${id}` }),
      ]),
      "Nobody has been added yet.",
    ),
  );
}

/** @param {Profile["consent"]} consent */
const answers = (consent) =>
  h(
    "span",
    { class: "chips" },
    Object.entries(SCOPES).map(([scope, [title]]) =>
      consent[scope] ? chip("good", title) : chip("absent", `No ${title.toLowerCase()}`),
    ),
  );

/** @param {string} id */
async function forget(id) {
  const text =
    "Their profile, recordings, video and exports in the data folder are deleted. This cannot be undone.";
  if (!(await confirmed(`Forget ${id}?`, text, "Delete everything"))) return;
  const report = await attempt("DELETE", `participants/${id}`);
  if (report) toast(report.join("\n"), 20);
  await enter();
}

/** @param {Recording} recording */
async function discard({ id, name }) {
  const text =
    "It names no participant, so forgetting one does not find it. This cannot be undone.";
  if (await confirmed(`Delete the recording ${name}?`, text, "Delete"))
    await attempt("DELETE", `recordings/${id}`);
  await enter();
}
