// Plotly's slider moves without Streamlit knowing, so its position is written to the address here.
if (!window.psycoreSlider) {
  window.psycoreSlider = setInterval(() => {
    const chart = document.querySelector(".st-key-lesson-chart .js-plotly-plot");
    if (!chart || !chart.on || chart.psycoreWatched) return;
    chart.psycoreWatched = true;
    chart.on("plotly_sliderchange", (event) => {
      const address = new URL(window.location);
      address.searchParams.set("at", event.step.label);
      window.history.replaceState(window.history.state, "", address);
    });
  }, 200);
}
