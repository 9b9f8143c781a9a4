"""Who does what to whom, from raw text, by the enhanced graph.

A verb keeps its negation and its modal. Whatever it depends on stands before it in brackets,
because "wants to buy" and "denied that it bought" report no purchase.
"""

from collections import defaultdict
from collections.abc import Iterator

from rcnnparse import Parser, Tree, Word

TEXT = """
Maria wrote a long letter and signed the contract. The fence was painted by our neighbours.
Acme wants to buy the firm. The shop did not refund my money.
We thanked the woman who found the keys.
"""
NEGATIONS = {"not", "never", "neither"}
TENSE_AUXILIARIES = {"be", "do", "get", "have"}


def dependents(word: Word, *labels: str) -> list[Word]:
    return [child for child in word.children if child.label in labels]


def predicate(verb: Word) -> list[str]:
    """Such as ["(not want)", "buy"]."""
    return [
        *qualifiers(verb),
        verb.lemma,
        *(word.lemma for word in dependents(verb, "compound:prt")),
    ]


def qualifiers(verb: Word) -> list[str]:
    found = [
        word.lemma
        for word in dependents(verb, "aux", "advmod", "cc:preconj")
        if word.lemma in NEGATIONS or (word.label == "aux" and word.lemma not in TENSE_AUXILIARIES)
    ]
    found += ["no longer" for word in verb.children if word.phrase.lower() == "no longer"]
    if any("?" in word.form for word in dependents(verb, "punct")):
        found.insert(0, "(?)")
    if any(word.lemma in ("if", "unless", "whether") for word in dependents(verb, "mark")):
        found.insert(0, "(if)")
    if verb.head and verb.label in ("xcomp", "ccomp"):
        return [f"({' '.join(predicate(verb.head))})", *found]
    if verb.head and verb.label == "conj":
        # In "did not pay or answer", the second verb is denied too; in "did not pay but left", not.
        joiners = {word.lemma for word in dependents(verb, "cc")}
        is_bare = not dependents(verb, "aux", "nsubj", "nsubj:pass")
        shares = is_bare and (verb.feats.get("VerbForm") != "Fin" or joiners & {"or", "nor"})
        first = [word for word in qualifiers(verb.head) if shares or word.startswith("(")]
        found = first + found
        if "nor" in joiners and not NEGATIONS.intersection(found):
            found.append("not")
    return found


def triples(tree: Tree) -> Iterator[tuple[str, str, str]]:
    """A passive comes out as its active, with "?" if nobody is named."""
    names = {phrase.head: phrase.text for phrase in tree.noun_phrases()}
    subjects, objects, agents = (defaultdict[int | str, list[str]](list) for _ in range(3))
    roles = {"nsubj": subjects, "obj": objects, "obl:agent": agents}
    for word, edges in zip(tree, tree.deps, strict=True):
        for head, label in edges:
            if (role := roles.get("nsubj" if label.startswith("nsubj") else label)) is not None:
                role[head].append(names.get(word, word.form))
    for verb in tree:
        if verb.upos != "VERB":
            continue
        doers, things = subjects[verb.id], objects[verb.id]
        if verb.feats.get("Voice") == "Pass" or dependents(verb, "aux:pass", "obl:agent"):
            if verb.head and verb.label == "acl":  # "the firm bought by Acme"
                doers = [names.get(verb.head, verb.head.form)]
            elif dependents(verb, "xcomp") and not agents[verb.id]:  # "is expected to grow"
                continue
            doers, things = agents[verb.id] or ["?"], things or doers
        for doer in doers:
            for thing in things:
                yield doer, " ".join(predicate(verb)), thing


def main() -> None:
    for tree in Parser.load().parse_text(TEXT):
        for triple in triples(tree):
            print(" | ".join(triple))


if __name__ == "__main__":
    main()
