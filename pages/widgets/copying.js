// The Copy buttons of copying.py. Word reads only inline styles, and the page's own colours and fonts stay behind.
window.psycoreCopying ??= (() => {
  const RULE = "0.75pt solid black";
  const CHARSET = '\x3Cmeta charset="utf-8">'; // Streamlit drops a script that holds a tag
  const SAID_FOR = 2000; // ms
  // A spreadsheet would run such a cell, if it were pasted there.
  const isFormula = (text) => /^\s*[=+\-@]/.test(text) && !/^[-+]\d+\.?\d*$/.test(text);

  // APA's three horizontal rules.
  function ruled(table) {
    const copy = table.cloneNode(true);
    copy.removeAttribute("class");
    copy.setAttribute("style", "border-collapse:collapse;font-size:10pt");
    for (const row of copy.rows) {
      const [first, last] = [row.rowIndex === 0, row.rowIndex === copy.rows.length - 1];
      for (const cell of row.cells) {
        const left = cell.cellIndex === 0 || cell.classList.contains("words");
        const styles = ["padding:2pt 4pt", "font-weight:normal", `text-align:${left ? "left" : "center"}`];
        if (first) styles.push(`border-top:${RULE}`);
        if (first || last) styles.push(`border-bottom:${RULE}`);
        if (isFormula(cell.textContent)) styles.push("mso-number-format:'\\@'");
        cell.removeAttribute("class");
        cell.setAttribute("style", styles.join(";"));
      }
    }
    return copy.outerHTML;
  }

  function tabbed(table) {
    const inert = (text) => (isFormula(text) ? `'${text}` : text).replace(/\s/g, " ");
    return [...table.rows].map((row) => [...row.cells].map((cell) => inert(cell.textContent)).join("\t")).join("\n");
  }

  // Unlike navigator.clipboard, this works on a lecturer's shared address too, which is not https.
  function put(html, text) {
    const fill = (event) => {
      event.clipboardData.setData("text/html", CHARSET + html);
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", fill);
    const done = document.execCommand("copy");
    document.removeEventListener("copy", fill);
    return done;
  }

  document.addEventListener("click", ({ target }) => {
    if (!target.matches?.(".copyable > button")) return;
    const source = target.parentElement.querySelector("table, p");
    const done = source.matches("table") ? put(ruled(source), tabbed(source)) : put(source.outerHTML, source.textContent);
    target.dataset.said = done ? "Copied" : "Select it and copy";
    setTimeout(() => delete target.dataset.said, SAID_FOR);
  });
  return true;
})();
