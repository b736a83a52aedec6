import html
import logging
import re

from streamlit.testing.v1 import AppTest

from psycore.core.locations import APP

# The harness reads session state outside a run, which Streamlit warns of each time.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True


class User:
    """Drives the app by the labels on its widgets. Any traceback fails the test."""

    def __init__(self, page):
        self.app = AppTest.from_file(str(APP / "app.py"), default_timeout=600).run()
        self.go(page)

    def run(self):
        self.app.run()
        assert not self.app.exception, self.app.exception[0].stack_trace
        return self

    def go(self, page):
        self.page = page
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    def upload(self, *files, place=0):
        self.app.file_uploader[place].set_value(
            [
                (name, content if isinstance(content, bytes) else content.to_csv(index=False).encode(), "text/csv")
                for name, content in files
            ]
        )
        return self.run()

    def widgets(self):
        kinds = (
            "selectbox",
            "multiselect",
            "toggle",
            "number_input",
            "text_input",
            "text_area",
            "button",
            "button_group",
            "select_slider",
        )
        return [widget for kind in kinds for widget in self.app.get(kind)]

    def __getitem__(self, label):
        return next(widget for widget in self.widgets() if plain(widget.label) == label)

    def set(self, label, value):
        self[label].set_value(value)
        return self.run()

    def choose(self, label, option):
        self[label].select_index(self[label].options.index(option))
        return self.run()

    def click(self, label):
        self[label].click()
        return self.run()

    def tab(self, name):
        self.app.session_state[f"{self.page}.tab"] = name
        return self.run()

    @property
    def text(self):
        written = [
            html.unescape(re.sub(r"<style.*</style>|<[^>]*>", " ", element.proto.body, flags=re.DOTALL))
            for element in self.app.get("html")
        ]
        kinds = ("markdown", "caption", "warning", "error", "info", "success")
        written += [plain(element.value) for kind in kinds for element in self.app.get(kind)]
        return re.sub(" +", " ", " ".join([*written, *(element.value for element in self.app.code)]))

    @property
    def errors(self):
        return [plain(error.value) for error in self.app.error]


def plain(markdown):
    return re.sub(r"\\(.)\u2060?", r"\1", markdown)
