import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.visitor import QUIET, Visitor, running_app


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes all of these, so that browsers do not starve each other."""
    for item in items:
        if item.path.parent.name == "browser":
            item.add_marker(pytest.mark.xdist_group("browser"))


@pytest.fixture(scope="package")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Browser tests need chromium on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def served_home(tmp_path_factory):
    return tmp_path_factory.mktemp("projects")


@pytest.fixture(scope="package")
def address(browser, served_home, tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("app"), served_home) as found:
        yield found


@pytest.fixture
def visit(browser, address, served_home):
    """Opens a page in a new browser context. No visitor may ask anything of another host."""
    shutil.rmtree(served_home / "projects", ignore_errors=True)  # each test starts with none
    visitors = []

    def visit(path, **options):
        visitors.append(Visitor(browser, options.pop("address", address), **options))
        return visitors[-1].open(path)

    yield visit
    for visitor in visitors:
        visitor.context.close()
        assert not [url for url in visitor.requests if visitor.address not in url and not url.startswith("data:")]
