import html
import logging
import os
import re
import tempfile

from streamlit.testing.v1 import AppTest

from psycore.core.locations import APP
from psycore.project.store import Store

# The harness reads session state outside a run, which Streamlit warns of each time.
logging.getLogger("streamlit.runtime.scriptrunner_utils.script_run_context").disabled = True
HOMES = tempfile.TemporaryDirectory()  # is removed at exit


class User:
    """Drives the app by the labels on its widgets. Any traceback fails the test."""

    def __init__(self, page, returning=False):
        """A new user has no projects. A returning one is the last one again, in a new tab."""
        if not returning:
            os.environ["PSYCORE_HOME"] = tempfile.mkdtemp(dir=HOMES.name)
        self.app = AppTest.from_file(str(APP / "app.py"), default_timeout=600).run()
        self.go(page)

    def run(self):
        self.app.run()
        assert not self.app.exception, (self.app.exception[0].message, self.app.exception[0].stack_trace)
        if self.page != "seminar" and (page := self.app.session_state["page"]) != self.page:
            self.page = page  # the harness does not follow a page that leads to another
            self.app.switch_page(f"pages/{page}.py")
        return self

    def go(self, page):
        self.page = page
        self.app.switch_page(f"pages/{page}.py")
        return self.run()

    def upload(self, *files, place=0, answer="Replace them"):
        self.app.file_uploader[place].set_value(
            [
                (name, content if isinstance(content, bytes) else content.to_csv(index=False).encode(), "text/csv")
                for name, content in files
            ]
        )
        self.run()
        return self.click(answer) if answer and self.offers(answer) else self

    def click_in(self, key, label):
        """The button of this label in the row whose key holds `key`."""
        next(each for each in self.app.button if plain(each.label) == label and key in each.key).click()
        return self.run()

    def offers(self, label):
        return any(plain(widget.label) == label for widget in self.widgets())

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
        inline = [re.sub("</?(i|sub|sup|data)>", "", element.proto.body) for element in self.app.get("html")]
        written = [html.unescape(re.sub(r"<style.*</style>|<[^>]*>", " ", each, flags=re.DOTALL)) for each in inline]
        kinds = ("markdown", "caption", "warning", "error", "info", "success")
        written += [plain(element.value) for kind in kinds for element in self.app.get(kind)]
        return re.sub(" +", " ", " ".join([*written, *(element.value for element in self.app.code)]))

    @property
    def project(self):
        """As it is on disk."""
        return Store.of_owner().journal(self.app.session_state["open"]).project()

    @property
    def answer(self):
        found = [each.proto.body for each in self.app.get("html") if 'class="answer"' in each.proto.body]
        return html.unescape(re.sub("<[^>]*>", "", found[0])) if found else None

    @property
    def errors(self):
        return [plain(error.value) for error in self.app.error]


def plain(markdown):
    return re.sub(r"\\(.)\u2060?", r"\1", markdown)
