// Rating scales, answered with the mouse, the arrow keys or digits.
import { h } from "../dom.js";

/** The answers so far to the latest form, which outlast a pause or a lost connection. */
let draft = { key: "", answers: /** @type {Record<string, number>} */ ({}) };

/** @param {Question} question */
function scale({ name, text, ends, lowest, highest }) {
  const values = Array.from({ length: highest - lowest + 1 }, (_, index) => lowest + index);
  const radios = values.map((value) =>
    h("input", {
      type: "radio",
      name,
      value,
      required: true,
      checked: draft.answers[name] === value,
      onchange: () => (draft.answers[name] = value),
    }),
  );
  let typed = "";
  /** @param {KeyboardEvent & { currentTarget: { nextElementSibling: HTMLElement } }} event */
  const onkeydown = (event) => {
    const next = event.currentTarget.nextElementSibling;
    const nextScale = next.querySelector("input:checked") ?? next.querySelector("input");
    const moveOn = () => /** @type {HTMLElement} */ (nextScale ?? next).focus();
    if (event.key === "Enter" && nextScale && !isComplete(radios[0].form)) {
      event.preventDefault();
      if (name in draft.answers) moveOn();
    }
    // A digit goes on from the one before it, if together they are a point of the scale.
    const radio = [typed + event.key, event.key]
      .map((number) => radios.find(({ value }) => value === number))
      .find(Boolean);
    if (event.key !== "Shift") typed = radio?.value ?? "";
    if (!radio) return;
    radio.click();
    if (highest < 10) moveOn();
    else radio.focus();
  };
  return h(
    "fieldset",
    { onkeydown },
    h("legend", {}, text),
    h(
      "div",
      { class: "scale" },
      h("span", {}, ends[0]),
      h(
        "span",
        { class: "points" },
        radios.map((radio) => h("label", {}, radio, radio.value)),
      ),
      h("span", {}, ends[1]),
    ),
  );
}

/** @param {HTMLFormElement | null} form */
const isComplete = (form) => form?.matches(":valid");

/**
 * @param {StageScreen<"questions">} screen
 * @param {ScreenHost["done"]} done
 */
export function questions({ key, questions: asked }, done) {
  if (draft.key !== key) draft = { key, answers: {} };
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    done({ answers: { ...draft.answers } });
  };
  const { lowest, highest } = asked[0];
  const keys =
    highest < 10
      ? `Click, or press a key from ${lowest} to ${highest} for each question. Then press Enter.`
      : `Click, or type a number from ${lowest} to ${highest} and press Enter.`;
  return h(
    "form",
    { onsubmit },
    asked.map(scale),
    h("button", {}, "Continue"),
    h("p", { class: "keys" }, keys),
  );
}
