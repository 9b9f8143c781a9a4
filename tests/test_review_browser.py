"""The page in headless Chromium. Without one these skip, unless REQUIRE_BROWSER is set."""

import os
import shutil
from contextlib import ExitStack

import pytest
from reviews import DOGS, TELESCOPE, annotation, conllu, served, session_of, unparsed

from rcnnparse.review import document

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
# Where the words are, and whether any two labels or words overlap.
LAYOUT = """() => {
  const boxes = (what) => [...document.querySelectorAll(`#drawing ${what}`)]
    .map((element) => element.getBoundingClientRect());
  const meet = (a, b) =>
    a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const texts = boxes(":is(.label, .form)");
  return {
    words: boxes(".form").map((box) => [box.left, box.top]),
    overlaps: texts.some((a, index) => texts.slice(0, index).some((b) => meet(a, b))),
    fits: boxes("svg")[0].width <= document.getElementById("canvas").clientWidth,
  };
}"""


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not os.environ.get("REQUIRE_BROWSER"):
        pytest.importorskip("playwright")
        if path is None:
            pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    assert path, "REQUIRE_BROWSER is set, but there is no chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


class Tab:
    def __init__(self, page, session):
        self.page, self.session = page, session

    def wait(self):
        self.page.wait_for_selector('body[aria-busy="false"]')

    def type(self, keys):
        """As fast as keys can come, so most arrive while the page is busy."""
        self.page.keyboard.type(keys)
        self.wait()

    def text(self, selector):
        self.wait()
        return self.page.inner_text(selector).replace("\u2068", "").replace("\u2069", "")

    def word(self, number, place=1):
        self.wait()
        return annotation(self.session, place).words[number - 1]

    def drawn(self, number, part=".form"):
        return self.page.locator(f'#drawing [data-word="{number}"] {part}')


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a tab. Any script error, or request to another address, fails the test."""
    faults = []
    with ExitStack() as stack:

        def open_tab(text):
            session = session_of(tmp_path / "trees.conllu", text)
            address = stack.enter_context(served(session))
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            stack.callback(page.close)
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent))
            page.goto(address)
            (tab := Tab(page, session)).wait()
            return tab

        yield open_tab
    assert not faults


def test_everything_can_be_done_by_keyboard(opened):
    tab = opened(conllu(TELESCOPE, DOGS))
    tab.type("/telescope\n4\nlnmod\ntpropn\nxNNP\nmspyglass\nf|Case=Nom\n")
    word = tab.word(7)
    assert (word.head, word.label, word.upos, word.xpos) == (4, "nmod", "PROPN", "NNP")
    assert word.lemma == "spyglass" and "Case=Nom" in word.feats and len(word.pins) == 6
    tab.type("g4\nhtel\n")
    assert "would make a cycle" in tab.text("#message")
    tab.type("!")
    assert tab.word(4).head == 7 and "Also changed: " in tab.text("#message")
    assert tab.page.locator("#words tr:nth-child(7) .moved").count()
    tab.type("zzy")
    assert tab.word(7) == word
    tab.type("ua")
    assert not tab.word(7).pins and tab.page.is_visible("#preview svg")
    tab.type("\ng7\nstele scope\n")
    assert tab.word(8).form == "scope"
    tab.type("jS")
    assert tab.text("#text") == "She saw the man with a" and tab.word(1, 2).form == "telescope"
    tab.type("J \n")
    assert tab.text("#counts") == "1 of 2 accepted" and tab.text("#saved") == "Saved"
    assert "# review = accepted" in tab.session.document.path.read_text()


def test_the_mouse_and_saves_that_fail(opened, monkeypatch):
    tab = opened(conllu(TELESCOPE))
    page, path = tab.page, tab.session.document.path
    tab.drawn(7).drag_to(tab.drawn(4))
    assert tab.word(7).head == 4
    tab.drawn(7, ".label").click()
    page.locator("#picker .choice", has_text="appos").click()
    assert tab.word(7).label == "appos"
    page.locator('#words [data-field="label"] .pin').click()
    assert tab.word(7).pins == {"head"}
    other = page.locator("#heads:not([inert]) .choice", has_not_text="now").first
    head = int(other.inner_text().split()[0])
    other.click()
    assert tab.word(7).head == head

    with monkeypatch.context() as patch:
        patch.setattr(document.os, "fsync", lambda _: os.close(-1))
        drawn = tab.text("#drawing")
        tab.drawn(7).drag_to(tab.drawn(1))
        assert "Not saved: " in tab.text("#alarm") and tab.word(7).head == head
        assert tab.text("#drawing") == drawn  # though the new tree was drawn before the save
        page.click("#accept")
        assert "Not saved: " in tab.text("#alarm") and tab.text("#counts") == "0 of 1 accepted"
    page.click("#alarm button")
    assert tab.text("#counts") == "1 of 1 accepted" and page.is_hidden("#alarm")

    path.write_text(conllu(DOGS))
    page.click("#reopen")
    assert "changed by another program" in tab.text("#alarm") and path.read_text() == conllu(DOGS)
    page.click("#alarm button")
    assert tab.text("#text") == "Dogs don't bark"


def test_any_text_is_readable_and_stays_text(opened):
    attack = "<script>alert(1)</script> <img/src=x/onerror=alert(1)> &amp;"
    long = "the old dog , which nobody had fed , barked at a tall man and " * 4
    tab = opened(unparsed(attack, long, "הכלב הזקן נבח בלילה", "개가 밤새도록 크게 짖었다 ."))
    tab.type("/u1\n")
    assert tab.text("#text") == attack and not tab.page.locator("body :is(script, img)").count()
    layouts = {}
    for name in ("u2", "u3", "u4"):
        tab.type(f"/{name}\n")
        layouts[name] = tab.page.evaluate(LAYOUT)
        assert layouts[name]["fits"] and not layouts[name]["overlaps"]
    assert len(layouts["u2"]["words"]) == 60
    assert layouts["u3"]["words"] == sorted(layouts["u3"]["words"], reverse=True)
    tab.page.fill("#search", "")
    tab.type("\n\n\n\n")  # ends the search, and accepts three in a row
    assert tab.text("#counts") == "3 of 4 accepted"
