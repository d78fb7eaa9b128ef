// Appended to a sweep's page, for a test's own script to call. What is logged is compared, beside any error.
const cellsOf = (heading) => {
  const [head, ...rows] = document.getElementById("table").rows;
  const column = [...head.cells].findIndex((cell) => cell.textContent === heading);
  return rows.map((row) => row.cells[column].textContent);
};

function choose(choices) {
  for (const [id, choice] of Object.entries(choices)) {
    const control = document.getElementById(id);
    if (typeof choice === "boolean") control.checked = choice;
    else control.selectedIndex = [...control.options].findIndex((option) => option.text === choice);
    control.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

// These read the file that the page would save, as an XML document of its own.
const savedText = () => decodeURIComponent(document.getElementById("save").href.split(",")[1]);
const saved = (selector) => [...new DOMParser().parseFromString(savedText(), "image/svg+xml").querySelectorAll(selector)];
const savedTexts = (group) => saved(`.${group} text`).map((text) => text.textContent).join("|");
const heightsOfBars = () => saved(".values rect").map((bar) => Number(bar.getAttribute("height")));
const placesOfMarks = () => saved(".values [transform]").map((mark) => parseFloat(mark.getAttribute("transform").slice("translate(".length)));

function textsOutsideTheFigure() {
  const figure = document.querySelector("#plot svg").getBoundingClientRect();
  return [...document.querySelectorAll("#plot text")].filter((text) => {
    const box = text.getBoundingClientRect();
    return box.left < figure.left || box.right > figure.right || box.top < figure.top || box.bottom > figure.bottom;
  }).length;
}
