"""The spaCy component, `nlp.add_pipe("rcnnparse")`. spaCy imports it by an entry point."""

from rcnnparse.spacy_component.chunks import with_ud_chunks
from rcnnparse.spacy_component.component import make_component

__all__ = ["make_component", "with_ud_chunks"]
