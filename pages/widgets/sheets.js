// Draws a sheet's panels into one SVG, and takes a picture of that. sheets.py puts this before the scripts that use it.
const SVG = "http://www.w3.org/2000/svg";
const PX_PER_MM = 96 / 25.4;
const DPI = 600;

function element(tag, attributes) {
  const made = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

async function compose(sheet) {
  // Streamlit loads Plotly with a page's first chart.
  while (!window.Plotly) await new Promise((resume) => setTimeout(resume, 100));
  const [width, height] = [sheet.width * PX_PER_MM, sheet.height * PX_PER_MM];
  const whole = element("svg", { width: `${sheet.width}mm`, height: `${sheet.height}mm`, viewBox: `0 0 ${width} ${height}` });
  whole.append(element("rect", { width, height, fill: "white" }));
  for (const panel of sheet.panels) {
    const figure = JSON.parse(panel.figure);
    const size = { width: figure.layout.width, height: figure.layout.height };
    const text = await window.Plotly.toImage(figure, { format: "svg", imageDataOnly: true, ...size });
    const group = element("g", { transform: `translate(${panel.left * PX_PER_MM} ${panel.top * PX_PER_MM})` });
    group.append(...new DOMParser().parseFromString(text, "image/svg+xml").documentElement.childNodes);
    const letter = element("text", {
      x: 2, y: sheet.letter_size, "font-size": sheet.letter_size, "font-weight": "bold", "font-family": figure.layout.font.family,
    });
    letter.textContent = panel.letter;
    group.append(letter);
    whole.append(group);
  }
  return new Blob([new XMLSerializer().serializeToString(whole)], { type: "image/svg+xml" });
}

function checksum(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

// A canvas saves no resolution, and a journal's checks would take the file for 72 dpi. PNG keeps it in a pHYs chunk.
function withResolution(png) {
  const AFTER_HEADER = 33;
  const chunk = new Uint8Array(21);
  const fields = new DataView(chunk.buffer);
  fields.setUint32(0, 9);
  chunk.set(new TextEncoder().encode("pHYs"), 4);
  for (const place of [8, 12]) fields.setUint32(place, Math.round(DPI / 0.0254));
  chunk[16] = 1; // pixels per metre
  fields.setUint32(17, checksum(chunk.subarray(4, 17)));
  return new Blob([png.slice(0, AFTER_HEADER), chunk, png.slice(AFTER_HEADER)], { type: "image/png" });
}

async function picture(svg, sheet) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode();
  const canvas = new OffscreenCanvas(...[sheet.width, sheet.height].map((mm) => Math.round((mm / 25.4) * DPI)));
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return withResolution(await canvas.convertToBlob());
}

function save(file, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
