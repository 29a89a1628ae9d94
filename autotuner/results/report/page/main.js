// Draws each section, and shows the details of whatever the pointer is on.

/** Beyond this many, a section is drawn as it comes into view, or when the page is printed. */
const DRAWN_AT_ONCE = 16;

function draw(place) {
  if (place.classList.contains("drawn")) return;
  place.classList.add("drawn");
  const data = JSON.parse(place.firstChild.textContent);
  if (place.dataset.draw === "scaling") {
    place.append(html("div", {class: "figures"}, ...scalingCharts(data)));
    return;
  }
  const sweep = readSweep(data);
  const ranked = [frontierChart, ladderChart, heatMap, resourceChart, achievedChart];
  if (sweep.timelines.length > 0) ranked.splice(2, 0, timelineChart);
  // A bench has a time but no ranking, and nothing to chart.
  const charts = sweep.best !== null ? ranked : sweep.timed.length ? [] : [heatMap, resourceChart];
  place.append(
    html("div", {class: "figures"}, ...charts.map((chart) => chart(sweep))),
    new RowTable(sweep).node,
  );
}

function followPointer() {
  const tip = document.body.appendChild(html("div", {id: "tip", role: "tooltip", hidden: ""}));
  const follow = ({target, clientX, clientY}) => {
    tip.hidden = !target.tip;
    if (tip.hidden) return;
    tip.textContent = typeof target.tip === "function" ? target.tip() : target.tip;
    const beside = (at, size, room) =>
      `${Math.max(at + 14 + size < room ? at + 14 : at - 14 - size, 0)}px`;
    tip.style.left = "0"; // at the edge it would be measured squeezed
    tip.style.left = beside(clientX, tip.offsetWidth, document.documentElement.clientWidth);
    tip.style.top = beside(clientY, tip.offsetHeight, innerHeight);
  };
  for (const event of ["pointermove", "pointerdown"]) addEventListener(event, follow);
  addEventListener("scroll", () => {
    tip.hidden = true;
  });
}

const places = [...document.querySelectorAll("[data-draw]")];
places.slice(0, DRAWN_AT_ONCE).forEach(draw);
const watcher = new IntersectionObserver(
  (seen) => seen.forEach((each) => each.isIntersecting && draw(each.target)),
  {rootMargin: "600px"},
);
places.slice(DRAWN_AT_ONCE).forEach((place) => watcher.observe(place));
addEventListener("beforeprint", () => {
  places.forEach(draw);
  for (const details of document.querySelectorAll("details")) details.open = true;
});
followPointer();
