"""Models that are set aside, to be compared with the one on the page."""

from functools import partial

import streamlit as st

from pages.widgets import display
from pages.widgets.page import F, Page, Result
from pages.widgets.pickers import Field
from psycore.core.choices import Json, plain, validated
from psycore.core.errors import InputError
from psycore.models.registry import MODELS
from psycore.project.value import NamedAnalysis, Pin, key_of, unused


def pinned(page: Page, result: Result[F]) -> dict[str, F]:
    """Draws the list. Gives, by name, the pinned fits other than the current one, on the current data."""
    pins, current = page.analysis.pins, plain(result.fit.spec)
    with st.container(horizontal=True, vertical_alignment="center"):
        pin = partial(page.change, "Pin a model", partial(_with_pin, spec=current))
        held = any(each.spec == current for each in pins)
        st.button("Pin this model", on_click=pin, disabled=held, icon=":material/push_pin:")
        display.note("Pin a model, then change it, to compare the two.")
    fits: dict[str, F] = {}
    for each in pins:
        key = key_of(each.spec)[:12]
        with st.container(key=f"row.pin.{key}", horizontal=True, vertical_alignment="center", border=True):
            name = Field(page.key(f"pin.{key}"), each.name, partial(_rename, page, each))
            name.text("Name of the pinned model", "", label_visibility="collapsed", width=180)
            try:
                fit = page.fit(validated(each.spec, MODELS[page.analysis.model].spec, "the pinned choices")).fit
                display.sentence(_differences(each.spec, current) or "The model on this page.")
                if each.spec != current:
                    fits[each.name] = fit
            except InputError as error:
                display.sentence(f"It cannot be fitted to these data. {error}")
            remove = partial(page.change, f"Unpin “{each.name}”", partial(_without_pin, pin=each))
            display.icon_button("Unpin", "close", key, remove)
    return fits


def _with_pin(analysis: NamedAnalysis, spec: Json) -> NamedAnalysis:
    if any(pin.spec == spec for pin in analysis.pins):
        return analysis
    name = unused("Pinned", (pin.name for pin in analysis.pins))
    return analysis.but(pins=(*analysis.pins, Pin(name=name, spec=spec)))


def _without_pin(analysis: NamedAnalysis, pin: Pin) -> NamedAnalysis:
    return analysis.but(pins=tuple(each for each in analysis.pins if each.spec != pin.spec))


def _rename(page: Page, pin: Pin, name: str) -> None:
    def edit(now: NamedAnalysis) -> NamedAnalysis:
        free = unused(name.strip() or pin.name, (each.name for each in _without_pin(now, pin).pins))
        return now.but(pins=tuple(each.but(name=free) if each.spec == pin.spec else each for each in now.pins))

    page.change(f"Rename “{pin.name}”", edit)


def _differences(spec: Json, current: Json) -> str:
    return display.choices({key: value for key, value in spec.items() if current.get(key) != value})
