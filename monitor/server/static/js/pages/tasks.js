// The protocols that collect trials and ratings.
import { get } from "../api.js";
import { $, h, hint, show } from "../dom.js";
import { showStage, startButton } from "./stage.js";

/** @type {Protocol[]} */
let protocols = [];

export async function load() {
  protocols = await get("protocols");
}

/** @param {Desk} desk */
export function update(desk) {
  const { stage, participant, recording } = desk;
  if (!stage) return;
  showStage($("#page-tasks .stage"), stage);
  show(
    $("#protocols"),
    protocols
      .filter(({ name }) => name !== "rest" && name !== "light")
      .map(({ name, title, summary, problem }) =>
        h(
          "div",
          { class: "card stack" },
          h("h2", {}, title),
          hint(summary),
          problem
            ? h("p", { class: "callout warn" }, problem)
            : startButton(`Start ${title.toLowerCase()}`, name, desk),
          participant &&
            recording?.state === "off" &&
            hint("This participant is not recorded, so no trial or rating will be stored."),
        ),
      ),
  );
}
