from xml.etree import ElementTree

from rcnnparse.formats.svg import draw


def texts(svg):
    return {e.text: e.attrib for e in ElementTree.fromstring(svg.encode()).findall("{*}text")}


def test_users_text_stays_text():
    svg = draw(["<script>", "&amp;", "a\x0c\ud800"], ['"', "_", "<b>"], [0, 1, 1], ["]]>"] * 3)
    assert set(texts(svg)) == {"<script>", "&amp;", "a\ufffd\ufffd", '"', "<b>", "]]>"}


def test_nested_and_crossing_arcs_have_their_own_heights():
    labels = ["crossed", "crossing", "root", "inner", "outer"]
    found = texts(draw("abcde", "_____", [3, 4, 0, 3, 1], labels))
    heights = [int(found[name]["y"]) for name in ("root", "outer", "crossing", "crossed")]
    assert heights == sorted(set(heights))
    assert int(found["inner"]["y"]) > int(found["crossing"]["y"])


def test_wide_characters_and_long_labels_get_room():
    def gap(token, label):
        found = texts(draw([token, "b"], "__", [0, 1], ["_", label]))
        return int(found["b"]["x"]) - int(found[token]["x"])

    assert gap("漢字漢字漢字", "_") > gap("aaaaaa", "_")
    assert gap("a", "compound:prt:long") > 17 * 6


def test_marked_arcs_stand_out():
    found = texts(draw("abc", "___", [0, 1, 1], ["root", "right", "wrong"], marked={3}))
    assert found["root"]["fill"] == found["right"]["fill"] != found["wrong"]["fill"]
