// First it is given sheets, and hands back their pictures. Then it is given the Word file that holds them.
export default function ({ data, setTriggerValue }) {
  if (window.psycoreWord === data.turn) return; // Streamlit may run this again with the same data
  window.psycoreWord = data.turn;
  if (data.file) return save(new Blob([Uint8Array.from(atob(data.file), (each) => each.charCodeAt(0))]), data.name);
  drawn(data.sheets).then((pictures) => setTriggerValue("pictures", pictures));
}

async function drawn(sheets) {
  const pictures = [];
  for (const sheet of sheets) pictures.push(await inBase64(await picture(await compose(sheet), sheet)));
  return pictures;
}

function inBase64(file) {
  const reader = new FileReader();
  reader.readAsDataURL(file);
  return new Promise((done) => (reader.onload = () => done(reader.result.split(",")[1])));
}
