// Rating scales. Arrow keys and Tab work; on a nine-point scale a digit answers and moves on.
import { h } from "../dom.js";

/** @param {Question} question */
function scale({ name, text, ends, lowest, highest }) {
  const values = Array.from({ length: highest - lowest + 1 }, (_, index) => lowest + index);
  const radios = values.map((value) => h("input", { type: "radio", name, value, required: true }));
  /** @param {KeyboardEvent & { currentTarget: { nextElementSibling: HTMLElement } }} event */
  const onkeydown = ({ key, currentTarget: { nextElementSibling: next } }) => {
    const radio = highest < 10 && radios.find(({ value }) => value === key);
    if (!radio) return;
    radio.checked = true;
    (next.querySelector("input") ?? next).focus();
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

/**
 * @param {StageScreen<"questions">} screen
 * @param {ScreenHost["done"]} done
 */
export function questions(screen, done) {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const answers = [...new FormData(event.target)].map(([name, value]) => [name, Number(value)]);
    done({ answers: Object.fromEntries(answers) });
  };
  return h("form", { onsubmit }, screen.questions.map(scale), h("button", {}, "Continue"));
}
