// The preview shows the very SVG file that is saved.
export default function ({ data: sheet, parentElement: root }) {
  const image = root.querySelector("img");
  const [asSvg, asPng] = root.querySelectorAll("button");
  asSvg.disabled = asPng.disabled = true;
  image.wanted = sheet;
  compose(sheet).then(async (svg) => {
    if (image.wanted !== sheet) return; // a later change has overtaken this one
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(svg);
    await image.decode();
    asSvg.onclick = () => save(svg, `${sheet.name}.svg`);
    asPng.onclick = async () => save(await picture(svg, sheet), `${sheet.name}.png`);
    asSvg.disabled = asPng.disabled = image.wanted !== sheet;
  });
}
