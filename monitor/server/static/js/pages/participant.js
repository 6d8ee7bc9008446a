// Pseudonym, notice, consent, room and traits; submitting starts the participant's session.
import { attempt, confirmed } from "../dialogs.js";
import { $, h, hint, show } from "../dom.js";
import { clock, SCOPES, sentence } from "../words.js";

const TRAITS = ["openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism"];
const FITTING_S = 600;
const form = $("#enrol");
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));
/** @param {string} name */
const radios = (name) => /** @type {RadioNodeList} */ (form.elements.namedItem(name));
/** @param {string} name */
const number = (name) => (field(name).value === "" ? null : Number(field(name).value));
/** @type {Profile[]} */
let known = [];
let prefilled = false;
let unnamedS = 0;

// Nothing is ticked beforehand: consent is an answer, and so is a refusal.
show(
  $("#scopes"),
  Object.entries(SCOPES).map(([name, [title, meaning]]) =>
    h(
      "div",
      { class: "scope" },
      h("div", {}, h("b", {}, title), hint(meaning)),
      h(
        "div",
        { class: "segments", role: "radiogroup", "aria-label": title },
        ["yes", "no"].map((value) =>
          h(
            "label",
            {},
            h("input", { type: "radio", name, value, required: true }),
            sentence(value),
          ),
        ),
      ),
    ),
  ),
);

show(
  $("#traits"),
  TRAITS.map((name) =>
    h("label", {}, sentence(name), h("input", { name, type: "number", step: "any" })),
  ),
);

export async function enter() {
  $("#notice").textContent = (await attempt("GET", "notice")) ?? "";
  known = (await attempt("GET", "participants")) ?? [];
  show(
    $("#known"),
    known.map(({ id }) => h("option", { value: id })),
  );
}

export const leave = () => ($("#saved").hidden = true);

/** @param {Desk} desk */
export function update({ recording }) {
  const asked = recording?.unnamed;
  $("#lead-in").hidden = $("#lead-in").disabled = !asked;
  if (asked)
    show(
      $("#lead-in-text"),
      `An unnamed recording has run for ${clock(recording.seconds)}. Whose signals does it hold?`,
    );
  unnamedS = asked ? recording.seconds : 0;
}

/** Fitting sensors takes minutes. A longer recording may be a session that someone wants. */
async function mayDeleteLeadIn() {
  if (unnamedS < FITTING_S || radios("lead_in").value !== "theirs") return true;
  const text = `It is ${clock(unnamedS)} long. This cannot be undone.`;
  return confirmed("Delete the unnamed recording?", text, "Delete and start");
}

function recognise() {
  const profile = known.find(({ id }) => id.toLowerCase() === field("id").value.toLowerCase());
  $("#returning").hidden = !profile;
  if (profile)
    show(
      $("#returning"),
      `${profile.id} has been here before. Their calibration is kept; check that their answers still hold.`,
    );
  if (!profile && !prefilled) return;
  // One person's answers must not linger under another's name.
  prefilled = Boolean(profile?.consented_at);
  for (const scope of Object.keys(SCOPES)) {
    for (const radio of radios(scope))
      radio.checked = prefilled && (radio.value === "yes") === profile?.consent[scope];
  }
}

field("id").oninput = recognise;

form.onsubmit = async (event) => {
  event.preventDefault();
  if (!(await mayDeleteLeadIn())) return;
  const sums = TRAITS.map((name) => [name, number(name)]).filter(([, sum]) => sum !== null);
  const started = await attempt("POST", "session", {
    id: field("id").value,
    ...Object.fromEntries(
      Object.keys(SCOPES).map((scope) => [scope, radios(scope).value === "yes"]),
    ),
    room_lux: number("room_lux"),
    room_temp_c: number("room_temp_c"),
    bfi_answers: field("bfi_answers").value.trim() || null,
    traits: sums.length ? Object.fromEntries(sums) : null,
    lead_in: $("#lead-in").disabled ? null : radios("lead_in").value,
  });
  if (!started) return;
  form.reset();
  recognise();
  location.hash = "signals";
};
