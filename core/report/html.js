// The filter. It only marks elements, and html.css hides them on the screen: paper always gets everything.
(() => {
  const form = document.getElementById("filter");
  if (!form) return;
  const [words, status, device, shown] = ["words", "status", "device", "shown"].map((id) => document.getElementById(id));

  // Without the last words of one cell running into the first of the next.
  const textOf = (element) =>
    ([...element.querySelectorAll("td")].map((cell) => cell.textContent).join(" ") || element.textContent).toLowerCase();

  let items;
  function apply() {
    items ??= [...document.querySelectorAll("[data-devices]")].map((element) => ({
      element,
      devices: element.dataset.devices.split(" "),
      status: element.dataset.status, // the lines of charts have none, and follow the device alone
      text: textOf(element),
    }));
    const wanted = words.value.toLowerCase().split(/\s+/).filter(Boolean);
    const statuses = status.value.split(" ");
    let cases = 0;
    let matching = 0;
    for (const item of items) {
      const matches =
        (!device.value || item.devices.includes(device.value)) &&
        (!item.status ||
          ((!status.value || statuses.includes(item.status)) && wanted.every((word) => item.text.includes(word))));
      item.element.classList.toggle("filtered", !matches);
      if (item.element.localName === "details") {
        cases += 1;
        matching += matches;
      }
    }
    for (const group of document.querySelectorAll(".batch, section")) {
      const empty = group.querySelector("[data-status]") && !group.querySelector("[data-status]:not(.filtered), .card:not([data-status])");
      group.classList.toggle("filtered", Boolean(empty));
    }
    shown.value = wanted.length || status.value || device.value ? `${matching} of ${cases} cases` : "";
  }

  form.addEventListener("input", apply);
  form.addEventListener("submit", (event) => event.preventDefault());
  // A browser refills the form when one comes back to the page.
  addEventListener("pageshow", () => (words.value || status.value || device.value) && apply());
  form.hidden = false;
})();
