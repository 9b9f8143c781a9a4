"""The page in headless Chromium. Without one these skip, unless REQUIRE_BROWSER is set."""

import os
import shutil
import threading
from contextlib import ExitStack
from importlib.resources import files
from types import SimpleNamespace

import pytest
from commands import PATIENCE
from reviews import (
    DOGS,
    TELESCOPE,
    conllu,
    parsed,
    plain,
    printed,
    served,
    session_of,
    shown,
    unparsed,
)

from rcnnparse.drawing.svg import draw
from rcnnparse.review import document
from rcnnparse.review.fields import column, with_cells
from rcnnparse.review.session import Session
from rcnnparse.review.web import server
from rcnnparse.sentence import PINS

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
# Whether all of an element lies within the window and within each box that scrolls it.
IN_VIEW = """(element) => {
  const own = element.getBoundingClientRect();
  const box = element.closest("#canvas, #table, body").getBoundingClientRect();
  return own.top >= box.top && own.bottom <= box.bottom && own.right <= box.right + 1;
}"""
# In the page itself, since a route that is added to an open page can miss the next request.
LOSE_NEXT_EDITS_REPLY = """() => {
  const realFetch = fetch;
  window.fetch = async (address, options) => {
    const reply = await realFetch(address, options);
    if (address !== "api/edit") return reply;
    window.fetch = realFetch;
    throw new TypeError("Failed to fetch");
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
    def __init__(self, page, session, stop):
        self.page, self.session, self.stop_server = page, session, stop
        self.path = session.document.path

    def wait(self):
        self.page.wait_for_selector('body[aria-busy="false"]')

    def type(self, keys):
        """As fast as keys can come, so most arrive while the page is busy."""
        self.page.keyboard.type(keys)
        self.wait()

    def press(self, *keys):
        """Each when the page has answered the last."""
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def text(self, selector):
        self.wait()
        return plain(self.page.inner_text(selector))

    def word(self, number, place=1):
        self.wait()
        sentence = shown(self.session, place)
        cells = {field: column(sentence, field)[number - 1] for field in PINS}
        return SimpleNamespace(
            **cells, form=sentence.tokens[number - 1], pins=sentence.pins()[number - 1]
        )

    def drawn(self, number, part=".form"):
        return self.page.locator(f'#drawing [data-word="{number}"] {part}')

    @property
    def place(self):
        return int(self.text("#name").split()[1])

    @property
    def accepted(self):
        self.wait()
        return self.path.read_text().count("# review = accepted")


@pytest.fixture
def opened(browser, tmp_path):
    """A tab on a text, or beside another. A script error or a stray request fails the test."""
    faults = []
    with ExitStack() as stack:

        def open_tab(text=None, beside=None):
            running = stack.enter_context(ExitStack())
            session = beside.session if beside else session_of(tmp_path / "trees.conllu", text)
            address = beside.page.url if beside else running.enter_context(served(session))
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            stack.callback(page.close)
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent))
            page.goto(address)
            (tab := Tab(page, session, running.close)).wait()
            return tab

        yield open_tab
    assert not faults


def many(count):
    """Sentences whose order of doubt is the reverse of the file's."""
    return conllu(
        *(
            f"# sent_id = n{n}\n1 Hi _ INTJ _ _ 0 root _ HeadConfidence={1 - n / 100:.3f}\n\n"
            for n in range(1, count + 1)
        )
    )


def test_everything_can_be_done_by_keyboard(opened):
    tab = opened(conllu(TELESCOPE, DOGS))
    tab.type("/telescope\n4\nlnmod\ntpropn\nxNNP\nmspyglass\nfnumber=p\n")
    word = tab.word(7)
    assert (word.head, word.label, word.upos, word.xpos) == ("4", "nmod", "PROPN", "NNP")
    assert (word.lemma, word.feats, len(word.pins)) == ("spyglass", "Number=Plur", 6)
    tab.type("fAbbr=Yes\n")
    assert tab.word(7).feats == "Abbr=Yes|Number=Plur"
    tab.type("zg4\nhtel\n")
    assert "would make a cycle" in tab.text("#message")
    tab.type("!")
    assert tab.word(4).head == "7" and "Also changed: " in tab.text("#message")
    assert tab.page.locator("#words tr:nth-child(7) .moved").count()
    tab.type("zzy")
    assert tab.word(7) == word
    tab.type("ua")
    assert not tab.word(7).pins and tab.page.is_visible("#preview svg")
    tab.type("\ng7\nstele scope\n")
    assert tab.word(8).form == "scope"
    tab.type("jS")
    assert tab.text("#text") == "She saw the man with a" and tab.word(1, 2).form == "telescope"
    tab.type("Jg3\nlaux\n")
    assert "should be 'AUX' but it is 'DET'" in tab.text("#faults")
    tab.type(" \n")
    assert tab.text("#counts") == "1 of 2 accepted" and tab.text("#saved") == "Saved"
    assert tab.accepted == 1


def test_the_mouse_and_saves_that_fail(opened, monkeypatch):
    tab = opened(conllu(TELESCOPE))
    page, path = tab.page, tab.path
    tab.drawn(4).drag_to(tab.drawn(3))
    assert "cycle" in tab.text("#message") and path.read_text() == conllu(TELESCOPE)
    tab.drawn(7).drag_to(tab.drawn(4))
    assert tab.word(7).head == "4" and "label obl → nmod" in tab.text("#message")
    tab.drawn(7, ".label").click()
    page.locator("#picker .choice", has_text="appos").click()
    assert tab.word(7).label == "appos"
    page.locator('#words [data-field="label"] .pin').click()
    assert tab.word(7).pins == {"head"}
    page.locator("#heads:not([inert]) .choice", has_text="saw").click()
    assert tab.word(7).head == "2"

    tab.drawn(7).hover()
    page.mouse.down()
    tab.drawn(4).hover()
    tab.press("Escape")
    page.mouse.up()
    assert tab.word(7).head == "2"

    with monkeypatch.context() as patch:
        patch.setattr(document.os, "fsync", lambda _: os.close(-1))
        page.click("#accept")
        assert "cannot write" in tab.text("#message") and tab.text("#saved") == "Not saved"
    page.click("#message button")
    assert tab.text("#counts") == "1 of 1 accepted" and tab.text("#saved") == "Saved"


def test_the_alarm_lasts_while_the_file_is_anothers_and_both_versions_survive(opened):
    tab = opened(conllu(TELESCOPE))
    page, path = tab.page, tab.path
    tab.press("Enter")
    ours = path.read_text()
    path.write_text(conllu(DOGS), "utf-16")
    page.reload()
    page.click("#alarm:has-text('changed by another program') button")
    assert "not plain UTF-8" in tab.text("#message") and path.read_text("utf-16") == conllu(DOGS)
    path.write_text(conllu(DOGS))
    page.click("#alarm button")
    assert tab.text("#text") == "Dogs don't bark" and "1 (telescope)" in tab.text("#message")
    assert path.with_name("trees.copy-1.conllu").read_text() == ours

    path.unlink()
    page.click("#accept")
    assert "renamed or removed" in tab.text("#alarm") and not path.exists()
    page.click("#alarm button")
    page.wait_for_selector("#alarm", state="hidden")
    page.click("#message button")
    assert tab.accepted == 1

    path.write_text(conllu(TELESCOPE))
    page.wait_for_selector("#alarm:has-text('trees.copy-2.conllu')")
    tab.stop_server()
    page.click("#reopen")
    assert "does not answer" in tab.text("#message") and "copy-2" in tab.text("#alarm")


def test_reparsing_is_on_for_a_parsers_trees_alone_and_is_remembered(opened):
    tab = opened(conllu(TELESCOPE) + unparsed("Birds sing"))

    def switches():
        tab.page.reload()
        return [tab.type(f"n{n}\n") or tab.page.is_checked("#reparse") for n in (1, 2)]

    assert switches() == [False, True]
    tab.type("p")
    assert switches() == [False, False]
    tab.type("n1\np")
    assert switches() == [True, True]


def test_a_new_tab_takes_over_and_the_old_one_says_so(opened):
    first = opened(conllu(TELESCOPE, DOGS))
    first.type("on1\nmone\n")
    second = opened(beside=first)
    first.page.wait_for_selector("#alarm:has-text('Another tab')")
    second.type("n1\ng5\nS")
    first.press("Enter")
    assert first.text("#saved") == "Not saved" and not first.accepted
    first.type("!")
    second.page.wait_for_selector("#alarm:has-text('Another tab')")
    first.press("ArrowDown")
    assert first.text("#text") == "with a telescope." and first.page.is_hidden("#alarm")
    first.type("zz")
    assert first.path.read_text() == conllu(TELESCOPE, DOGS)


def test_an_edit_is_made_once_though_its_reply_is_lost_or_its_click_is_double(opened):
    tab = opened(conllu(TELESCOPE) * 4)
    tab.type("n1\n")
    tab.page.evaluate(LOSE_NEXT_EDITS_REPLY)
    tab.type("J")
    assert tab.text("#saved") == "Perhaps not saved"
    tab.type("!")
    assert "had been saved" in tab.text("#message") and tab.text("#text").count("She") == 2
    assert tab.text("#counts") == "0 of 3 accepted"
    tab.page.dblclick("[data-command=joinSentence]", delay=100)
    assert tab.text("#counts") == "0 of 2 accepted"


def test_only_what_is_in_view_is_accepted(opened):
    tab = opened(many(40) + conllu(TELESCOPE))
    page = tab.page
    tab.type("n30\n")
    page.dblclick("#accept", delay=120)
    assert tab.accepted == 1
    tab.press("ArrowDown")
    # The second of two taps, 400 ms after the first, however slow the machine is.
    page.evaluate("""() => {
      const tap = () => new KeyboardEvent("keydown", { key: "Enter", bubbles: true });
      document.body.dispatchEvent(tap());
      window.late = Object.defineProperty(tap(), "timeStamp", { value: performance.now() + 400 });
    }""")
    assert tab.accepted == 2
    page.evaluate("() => document.body.dispatchEvent(late)")
    assert tab.accepted == 2 and "Look at it first" in tab.text("#message")

    tab.press("ArrowDown")
    tab.type("/nowhere\n")
    tab.press("Enter", "Enter")
    assert "not in the list" in tab.text("#message")
    tab.type("/hi\n")
    tab.press("Enter")
    assert "next hit" in tab.text("#message")
    page.locator("#list").evaluate("(list) => list.scrollBy(0, 900)")
    tab.press("Enter")
    assert "had left this sentence" in tab.text("#message") and tab.accepted == 2
    tab.press("Enter")
    assert tab.accepted == 3

    tab.type("n41\n")
    other = page.locator("#trees:not([inert]) .choice").first
    other.hover()
    assert page.is_visible("#previewing")
    tab.press("Enter")
    assert "preview" in tab.text("#message") and tab.accepted == 3
    other.click()
    for _ in range(2):
        tab.wait()
        page.wait_for_selector("#trees:not([inert])", state="attached")
        page.evaluate("() => new Promise((done) => setTimeout(done, 150))")
        assert page.is_hidden("#preview")
        tab.press("ArrowUp")


def test_the_place_and_the_order_last(opened):
    tab = opened(many(40))
    page = tab.page
    assert [tab.press(key) or tab.place for key in ("End", "Home", "ArrowDown")] == [1, 40, 39]
    tab.press("PageDown", "PageDown", "PageUp")
    assert 20 < (place := tab.place) < 35
    tab.type("o")
    page.reload()
    assert tab.place == place and page.input_value("#order") == "file"
    tab.type("/n7\n")
    assert tab.place == 7
    tab.press("/", "Backspace", "Escape")
    assert tab.place == place
    tab.type("!")
    assert tab.place == 7
    tab.press("Enter")
    page.select_option("#show", "accepted")
    assert tab.place == 7
    tab.type("e")
    assert tab.place == 8
    page.select_option("#show", "accepted")
    tab.type("n12\n")
    assert tab.place == 12 and not page.input_value("#show")
    tab.type("/pos=x\n")
    assert "does not know pos=" in tab.text("#message")


@pytest.fixture
def gate(monkeypatch):
    """No sentence is weighed in the background until it is set."""
    gate, assessed = threading.Event(), Session.assessed

    def slow(session, records):
        assert len(records) == 1 or gate.wait(PATIENCE)
        return assessed(session, records)

    monkeypatch.setattr(Session, "assessed", slow)
    monkeypatch.setattr(server, "_HEAD_START", 0)
    return gate


def test_weighing_swaps_no_sentence_and_leaves_the_doubtful_ones_next(opened, gate):
    sentences = parsed()
    sentences[5] = with_cells(sentences[5], 2, upos="ADP")
    tab = opened(printed(sentences))
    tab.press("Enter")
    assert tab.place == 2
    gate.set()
    tab.page.wait_for_selector('.row:nth-child(3):has-text("Nobody knew")')
    assert tab.place == 2
    tab.press("ArrowDown")
    assert tab.place == 6 and "or VERB?" in tab.text("#words tr.selected")
    assert "not permitted with UPOS ADP" in tab.text("#faults")


def test_each_hit_of_a_search_comes_once_though_the_order_settles_midway(opened, gate):
    tab = opened(printed(parsed()))
    tab.type("/the\n")
    seen = [tab.place] + [tab.press("ArrowDown") or tab.place for _ in range(3)]
    gate.set()
    tab.page.wait_for_selector("#weighing:empty", state="attached")
    seen += [tab.press("ArrowDown") or tab.place for _ in range(4)]
    assert sorted(seen) == list(range(1, 9))


def test_a_new_models_trees_are_named_and_taken(opened):
    older = [with_cells(s, 1, label="dep").with_chances([0.9] * len(s), None) for s in parsed()]
    tab = opened(printed(older))
    tab.page.locator("#offer", has_text="8 sentences").locator("#renew").click()
    assert "sentences 1 (p1), 2 (p2)" in tab.text("#message")
    tab.type("!")
    assert (
        "Took this model's trees" in tab.text("#message") and "\tdep\t" not in tab.path.read_text()
    )
    tab.type("z")
    assert tab.path.read_text() == printed(older) and tab.page.is_visible("#offer")


def test_any_text_is_readable_and_stays_text(opened):
    attack = "<script>alert(1)</script> <img/src=x/onerror=alert(1)> &amp;"
    long = "the old dog , which nobody had fed , barked at a tall man and " * 4
    hebrew, tamil = "Microsoft קנתה את זה", "அவள் இணைய ஆண்டு சென்னையில் கொண்டு"
    tab = opened(unparsed(attack, long, hebrew, "개가 밤새도록 크게 짖었다 .", tamil))
    tab.type("/script\n")
    assert tab.text("#text") == attack and not tab.page.locator("body :is(script, img)").count()
    assert tab.text("#text mark") == tab.text(".row mark") == attack.split()[0]
    layouts = {}
    for name in ("u2", "u4", "u5", "u3"):
        tab.type(f"/{name}\n")
        layouts[name] = tab.page.evaluate(LAYOUT)
        assert layouts[name]["fits"] and not layouts[name]["overlaps"]
    assert len(layouts["u2"]["words"]) == 60
    assert layouts["u3"]["words"] == sorted(layouts["u3"]["words"], reverse=True)
    tab.page.wait_for_selector('.row p[dir="rtl"]')


def test_what_must_be_seen_is_in_view(opened):
    feats = "Case=Nom|Gender=Fem|Mood=Ind|Number=Sing|Person=3|PronType=Prs|Tense=Past|VerbForm=Fin"
    rows = (f"{n} a a NOUN NN {feats} {'1 dep' if n > 1 else '0 root'} _ _\n" for n in range(1, 61))
    tab = opened(conllu("# tall\n", *rows))
    for word in (19, 60, 12):
        tab.type(f"g{word}\n")
        assert tab.drawn(word, ".label").evaluate(IN_VIEW) and tab.drawn(word).evaluate(IN_VIEW)
    assert tab.page.locator('.selected [data-field="feats"]').evaluate(IN_VIEW)
    tab.type("g60\n")
    tab.drawn(60).hover()
    tab.page.mouse.down()
    tab.page.mouse.move(600, 200)
    tab.page.hover("#root-target")
    assert tab.drawn(60).evaluate(IN_VIEW)
    tab.page.mouse.up()
    assert "second root" in tab.text("#message")


def test_a_printed_report_keeps_its_drawings_whole(browser):
    style = (files("rcnnparse.comparison") / "templates" / "report.css").read_text()
    drawing = draw(["word"] * 15, ["NOUN"] * 15, range(15), ["dep"] * 15, width=1020)
    with browser.new_page(viewport={"width": 700, "height": 900}) as page:
        page.set_content(f'<style>{style}</style><article><div class="scroll">{drawing}</div>')
        page.emulate_media(media="print")
        assert page.locator(".form").last.evaluate("(e) => e.getBoundingClientRect().right") < 700
