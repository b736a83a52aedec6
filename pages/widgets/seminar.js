// Plotly's slider moves without Streamlit knowing. Each move is typed into an unseen field, which is bound to the address.
window.psycoreSlider ??= document.addEventListener("pointerdown", ({ target }) => {
  const chart = target.closest(".st-key-lesson-chart .js-plotly-plot");
  if (!chart) return;
  chart.removeAllListeners("plotly_sliderchange");
  chart.on("plotly_sliderchange", ({ step }) => {
    const field = document.querySelector(".st-key-at input");
    // React ignores a value that is simply assigned.
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(field, step.label);
    field.dispatchEvent(new Event("input", { bubbles: true }));
  });
}, true) ?? true;
