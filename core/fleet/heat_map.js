// Paints, orders and filters the tiles. heat_map.cpp says what their data-cells hold.
"use strict";
const [map, view, order, filter, legend] = ["map", "view", "order", "filter", "legend"].map((id) =>
  document.getElementById(id));
const tiles = [...map.children];
const rows = [...document.querySelectorAll("#ranking tbody tr")];

// From this percentage behind. Each is darker than the last, so that the order survives in grey.
const shades = [[0, "#cfe8d5"], [2, "#e3e3a4"], [5, "#f3cf63"], [10, "#ee9f3a"], [20, "#c9661c"]];
const failed = "#a3121f";
const unknown = "#c5cad1";

const behind = (cell) => cell.charCodeAt(0) - 65;
const colour = (cell) =>
  cell === "!" ? failed : cell === "." ? unknown : shades.findLast(([least]) => behind(cell) >= least)[1];
const meaning = (cell) =>
  cell === "!" ? "failed" : cell === "." ? "no figure" : `${behind(cell)}%${behind(cell) === 60 ? " or more" : ""} behind`;

function cellsOf(tile) {
  const width = tile.dataset.cells.length / view.length;
  return [...tile.dataset.cells.substr(view.selectedIndex * width, width)];
}

// Tiles that look alike share a rule, which keeps ten thousand of them quick.
const sheet = document.head.appendChild(document.createElement("style")).sheet;
const looks = new Map();
function lookOf(colours) {
  const key = colours.join();
  if (!looks.has(key)) {
    const edge = (index) => `${(100 * index) / colours.length}%`;
    const stops = colours.map((shade, index) => `${shade} 0 calc(${edge(index + 1)} - 1px), transparent 0 ${edge(index + 1)}`);
    sheet.insertRule(`#map .look${looks.size} { background-image: linear-gradient(90deg, ${stops}); }`, looks.size);
    looks.set(key, `look${looks.size}`);
  }
  return looks.get(key);
}

function paint() {
  for (const tile of tiles) {
    const cells = cellsOf(tile);
    if (cells.length) tile.className = `${tile.classList[0]} ${lookOf(cells.map(colour))}`;
  }
}

for (const [text, shade] of [...shades.map(([least, shade]) => [least ? `${least}%` : "under 2%", shade]), ["failed", failed], ["no figure", unknown]]) {
  const entry = legend.appendChild(document.createElement("span"));
  entry.appendChild(document.createElement("i")).style.background = shade;
  entry.append(text);
}
const longest = tiles.reduce((most, tile) => Math.max(most, tile.textContent.length), 0);
map.style.setProperty("--tile", `${Math.min(Math.max(longest * 6.2 + 6, tiles.length > 100 ? 48 : 120), 160)}px`);
paint();

view.onchange = paint;
order.onchange = () => {
  const sorted = order.selectedIndex ? [...tiles].sort((a, b) => a.dataset.rank - b.dataset.rank) : tiles;
  map.replaceChildren();
  for (const tile of sorted) map.append(tile);
};
filter.oninput = () => {
  const wanted = filter.value.trim().toLowerCase();
  const row = (tile) => rows[tile.dataset.rank - 1];
  for (const tile of tiles) {
    tile.hidden = !`${tile.textContent} ${tile.classList[0]} ${row(tile)?.lastChild.textContent ?? ""}`.toLowerCase().includes(wanted);
    if (row(tile)) row(tile).hidden = tile.hidden;
  }
};
map.onmouseover = ({ target: tile }) => {
  if (tile === map) return;
  const { rank, score, gpus } = tile.dataset;
  const labels = gpus.split("\t");
  tile.title = [
    `${tile.textContent}: ${tile.classList[0]}, rank ${rank}${score && `, score ${score}`}`,
    ...cellsOf(tile).map((cell, index) => `${labels[index]}: ${meaning(cell)}`),
  ].join("\n");
};
