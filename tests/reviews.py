"""What the tests of `rcnnparse review` share."""

import threading
from contextlib import contextmanager
from functools import cache

import rcnnparse
from rcnnparse.parsing.pipeline import Pipeline
from rcnnparse.review.editing.corrector import Edit
from rcnnparse.review.fields import heads_of, with_cells
from rcnnparse.review.session import Session
from rcnnparse.review.web.server import Listener

TELESCOPE = """\
# sent_id = telescope
# text = She saw the man with a telescope.
1 She she PRON PRP _ 2 nsubj _ _
2 saw see VERB VBD Tense=Past 0 root _ _
3 the the DET DT _ 4 det _ _
4 man man NOUN NN _ 2 obj _ Gloss=guy
5 with with ADP IN _ 7 case _ _
6 a a DET DT _ 7 det _ _
7 telescope telescope NOUN NN _ 2 obl _ SpaceAfter=No
8 . . PUNCT . _ 2 punct _ _

"""
DOGS = """\
# newpar
# sent_id = dogs
# text = Dogs don't bark
1 Dogs dog NOUN NNS _ 4 nsubj _ TokenRange=0:4
2-3 don't _ _ _ _ _ _ _ TokenRange=5:10
2 do do AUX VBP _ 4 aux _ _
3 n't not PART RB _ 4 advmod _ _
4 bark bark VERB VB _ 0 root _ TokenRange=11:15

"""
STORY = (
    "The baker who opened the shop on the corner sells bread and small cakes to the school. "
    "Her brother wants to buy a van before the winter, but he has not found one yet. "
    "We walked along the river for two hours and then ate our lunch under an old tree. "
    "The letter that you sent in March never reached the office of the harbour master. "
    "Children from the village painted the fence and fed the goats on Saturday morning. "
    "Nobody knew why the clock in the tower had stopped during the night of the storm. "
    "A tall woman with a red umbrella asked the driver to wait at the next bridge. "
    "They don't repair bicycles, although their cousin keeps spare wheels in the barn. "
)


def conllu(*sentences):
    """With tabs for the spaces in rows."""
    lines = "".join(sentences).splitlines(keepends=True)
    return "".join(line if line[0] == "#" else line.replace(" ", "\t") for line in lines)


def unparsed(*texts):
    return "".join(
        f"# sent_id = u{number}\n# text = {text}\n"
        + "".join(f"{n}\t{form}" + "\t_" * 8 + "\n" for n, form in enumerate(text.split(), 1))
        + "\n"
        for number, text in enumerate(texts, 1)
    )


@cache
def pipeline():
    return Pipeline.load("en")


def session_of(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    return Session(path, pipeline())


def parsed(text=STORY, confidence=False):
    """Sentences as `parse` writes them."""
    trees = rcnnparse.Parser.load("en").parse_text(text)
    return [
        (
            tree.sentence.with_chances(tree.confidence, tree.label_confidence)
            if confidence
            else tree.sentence
        ).with_comment("sent_id", f"p{number}")
        for number, tree in enumerate(trees, 1)
    ]


@cache
def story():
    return parsed()


def with_stray_arc(sentence):
    """Its first word under the root, as the model would never have it."""
    return with_cells(sentence, 1, head=str(heads_of(sentence).index(0) + 1), label="dep")


def printed(sentences):
    return "".join(sentence.to_conllu() for sentence in sentences)


def assessment(session, place=1):
    return session.assessment(session.document.records[place - 1])


def shown(session, place=1):
    return assessment(session, place).sentence


def change(session, action, word=0, value="", place=1, **options):
    record = session.document.records[place - 1]
    return session.apply(record.key, Edit(action, word, str(value), **options))


def do(session, action, word=0, value="", place=1, **options):
    """Returns the sentence as it is afterwards."""
    change(session, action, word, value, place, **options)
    return shown(session, place)


def told(session, *edit, **options):
    return plain(" ".join(change(session, *edit, **options).notes))


def plain(message):
    return message.replace("\u2068", "").replace("\u2069", "")


def weigh(session):
    waiting = list(session.unweighed.values())
    session.weighed(waiting, session.assessed(waiting))


@contextmanager
def served(session):
    """The address of a server in this process."""
    listener = Listener(0)
    server = listener.server(session)
    thread = threading.Thread(target=server.run, args=[[listener.socket]], daemon=True)
    thread.start()
    try:
        yield listener.address
    finally:
        server.should_exit = True
        thread.join()
