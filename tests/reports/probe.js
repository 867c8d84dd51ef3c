// Added to a copy of a report: uses it as a reader would, and leaves what it saw as the page's only text.
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const seen = (selector) => all(selector).filter((element) => element.checkVisibility()).length;
  const filter = (words, status, device) => {
    for (const [id, value] of Object.entries({ words, status, device })) {
      const field = document.getElementById(id);
      field.value = value;
      field.dispatchEvent(new Event("input", { bubbles: true }));
    }
    return `${seen("details")} cases, ${seen(".card[data-status]")} cards, ${seen("path.line")} lines, ${seen(".verdict")} verdict`;
  };
  const lines = [
    `first: ${document.body.innerText.split("\n").filter(Boolean).find((line) => /^(PASS|FAIL)$/.test(line))}`,
    `planted: ${all("[onerror], [src='x'], blink").length + (window.planted ? 1 : 0)}`,
    `host: ${document.querySelector("h1").textContent.startsWith("=1+1 <\/script></title><img src=x")}`,
    `fetched: ${performance.getEntriesByType("resource").length}`,
    `picture: ${document.querySelector("img").naturalWidth}`,
    `words: ${filter("COPY link", "", "")}`,
    `shown: ${document.getElementById("shown").value}`,
    `status: ${filter("", "skip", "")}`,
    `trouble: ${filter("", "fail error", "")}`,
    `device: ${filter("", "", "1")}`,
    `nothing: ${filter("(.*", "", "")}`,
    `cleared: ${filter("", "", "")}`,
  ];
  document.documentElement.textContent = lines.join("\n");
});
