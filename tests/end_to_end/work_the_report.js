// Appended to a report of two runs of the transposes. It logs what it sees, beside any error.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const one = (selector) => document.querySelector(selector);
  const enter = (control, property, value, event) => {
    control[property] = value;
    control.dispatchEvent(new Event(event));
  };

  console.log(`config differs in: ${all("#main td code").map((key) => key.textContent).join()}`);
  one("#show-overview").click();
  one("#kernels button:last-child").click();
  console.log(`kernels: ${all("#kernels button").length}, images: ${all("img").length}`);
  enter(one("#filter"), "value", "NAIVE", "input");
  console.log(`filtered: ${all("#kernels button").length}`);
  one("#kernels button").click();
  console.log(`finding: ${one(".finding b").textContent}`);
  const canvases = all("canvas");
  console.log(`charts are drawn: ${canvases.length > 0 && canvases.every((canvas) => Chart.getChart(canvas))}`);
  one(".finding .place").click();
  console.log(`source line is marked: ${one("#source .chosen").textContent.includes("uncoalesced stores")}`);
  console.log(`its PTX is marked: ${all("#ptx .chosen").some((row) => row.textContent.includes("st.global"))}`);
  enter(one("#run"), "selectedIndex", 1, "change");
  one("#show-overview").click();
  console.log(`other run: ${all(".tiles b")[3].textContent}`);
}
