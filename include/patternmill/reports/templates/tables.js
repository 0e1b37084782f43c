const alphabet = new Intl.Collator(undefined, { numeric: true });

function compare(one, other) {
  if ("value" in one.dataset && "value" in other.dataset) return one.dataset.value - other.dataset.value;
  return alphabet.compare(one.textContent, other.textContent);
}

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const headers = box.querySelectorAll("th");
  headers.forEach((header, column) => header.addEventListener("click", () => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const rows = [...body.rows].sort((one, other) => sign * compare(one.cells[column], other.cells[column]));
    body.replaceChildren();
    for (const row of rows) body.append(row);
  }));
  box.querySelector("input")?.addEventListener("input", (event) => {
    const words = event.target.value.toLowerCase().split(/\s+/);
    for (const row of body.rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}
