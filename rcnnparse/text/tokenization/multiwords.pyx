r"""Expand multiword tokens, unseen ones too.

An analysis is a token's words in lower case, joined by tabs. The options for a token are itself,
the analyses listed for it, and whatever an edit of its front and one of its back make of it:
"-lo" to "\tlo", say. A classifier chooses among them, in context.
"""

from libc.stdint cimport uint32_t

from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, add1, add2, add3
from rcnnparse.text.tokenization.classifier cimport (
    RATES, Classifier, Evidence, Examples, Table, look_up
)
from rcnnparse.text.tokenization.tokens cimport (
    LINK, Token, Tokens, at, count, hash_of, hashed, length, mix
)

from functools import lru_cache

cdef enum:
    LONGEST_TOKEN = 60
    SHORTEST_STEM = 2

# What a key of the counts is about.
cdef enum:
    IS_EXPANDED = 1  # a token
    HAS_ANALYSIS
    IS_HOST  # the word that edits leave in the middle


cpdef str lowered(str form):
    """The form as analyses have it, at the same length."""
    cdef str lower = form.replace("İ", "i").lower().replace("’", "'")
    return lower if len(lower) == len(form) else form


def word_key(str word not None):
    """The key under which the counts hold a token."""
    return mix(IS_EXPANDED, hashed(word))


cpdef tuple restored(str form, str analysis):
    """The words of an analysis, written as the token is."""
    cdef str lower = lowered(form), word
    cdef Py_ssize_t done = 0, found
    cdef list words = []
    for word in analysis.split("\t"):
        found = lower.find(word, done)
        if found >= 0 and (found == 0 or words):
            done = found + len(word)
            word = form[found:done]
        elif len(form) > 1 and form.isupper():
            word = word.upper()
        elif not words and lower[0] != form[0]:
            word = word.capitalize()
        words.append(word)
    return tuple(words)


cdef dict checked(table):
    cdef dict result = {}
    for surface, outputs in dict(table).items():
        if not (isinstance(surface, str) and surface and isinstance(outputs, list)):
            raise TypeError("a tokenizer's multiword rules are damaged")
        for output in outputs:
            if not isinstance(output, str) or "\t\t" in output or "\n" in output or "\r" in output:
                raise TypeError("a tokenizer's multiword rules are damaged")
        result[surface] = [(output, mix(hashed(surface), hashed(output))) for output in outputs]
    return result


cdef class Expander:
    """`listed`, `fronts` and `backs` each map a piece of text to all that it may stand for."""

    cdef dict listed, fronts, backs
    cdef Py_ssize_t longest_front, longest_back
    cdef bint has_edits
    cdef object kept_options

    def __init__(self, rules):
        self.listed = checked(rules["listed"])
        self.fronts, self.backs = checked(rules["fronts"]), checked(rules["backs"])
        self.has_edits = bool(self.fronts or self.backs)
        self.longest_front = max(map(len, self.fronts), default=0)
        self.longest_back = max(map(len, self.backs), default=0)
        self.kept_options = lru_cache(1 << 14)(self._form_options)

    cdef list edited(self, str form):
        """The options that edits give. Each is an analysis, the keys of its front and back edit
        (or 0) and of its host, and the start and end of its stem in the token."""
        cdef Py_ssize_t size = len(form), start, end
        cdef list fronts = [("", 0, 0)], backs = [("", 0, size)], found = []
        cdef str front, back, stem, host
        for start in range(1, min(self.longest_front, size - SHORTEST_STEM) + 1):
            for front, front_key in self.fronts.get(form[:start], ()):
                fronts.append((front, front_key, start))
        for end in range(max(size - self.longest_back, <Py_ssize_t>SHORTEST_STEM), size):
            for back, back_key in self.backs.get(form[end:], ()):
                backs.append((back, back_key, end))
        for front, front_key, start in fronts:
            for back, back_key, end in backs:
                if end - start >= SHORTEST_STEM and ("\t" in front or "\t" in back):
                    stem = form[start:end]
                    host = front[front.rfind("\t") + 1:] + stem + back.partition("\t")[0]
                    found.append(
                        (front + stem + back, front_key, back_key, hashed(host), start, end)
                    )
        return found

    def derives(self, str form not None, str analysis not None):
        """Whether edits give this analysis, so that it need not be listed."""
        return any([option[0] == analysis for option in self.edited(form)])

    def _form_options(self, str written):
        cdef str form = lowered(written)
        if len(form.split()) > 1:  # UD allows no space in a multiword token
            return form, (), ()
        return form, tuple(self.edited(form)), self.listed.get(form, ())

    cdef list options(self, Tokens tokens, const Token* token, Table counts):
        """The token itself and then its other analyses, or None if it surely is one word."""
        cdef uint32_t seen = look_up(counts, mix(IS_EXPANDED, token.hash))
        if not (seen or self.has_edits):
            return None
        if token.kind == LINK or length(token) > LONGEST_TOKEN or (
            seen > 2 * RATES and seen % RATES == 1
        ):
            return None
        form, edited, listed = self.kept_options(tokens.text[token.start:token.end])
        if not (edited or listed):
            return None
        cdef list found = list(edited)
        for analysis, _ in listed:
            # In training, the counts hide the forms that only the text in hand has.
            if look_up(counts, mix(mix(HAS_ANALYSIS, token.hash), hashed(analysis))):
                found.append((analysis, 1, 1, 0, 0, len(form)))
        return [(form, 0, 0, token.hash, 0, len(form)), *found] if found else None

    def expand(self, Classifier classifier not None, Tokens tokens not None):
        """Fill in the words of the multiword tokens."""
        cdef uint32_t hashes[MAX_FEATURES]
        cdef Features features = Features(&hashes[0], 0)
        cdef Py_ssize_t i, k, best
        cdef int score, best_score = 0
        cdef Token* token
        for i in range(count(tokens)):
            token = at(tokens, i)
            options = self.options(tokens, token, classifier.counts)
            if options is None:
                continue
            best = 0
            for k in range(len(options)):
                describe(&features, tokens, i, options[k], classifier.counts)
                score = classifier.score(&features)
                if k == 0 or score > best_score:
                    best, best_score = k, score
            if best:
                words = restored(tokens.text[token.start:token.end], options[best][0])
                if all(words):
                    tokens.words[token.start] = words

    def observe(self, Tokens gold not None, Evidence evidence not None):
        """Note how often each token is expanded and how, and which words are hosts."""
        cdef Py_ssize_t i
        cdef Token* token
        for i in range(count(gold)):
            token = at(gold, i)
            is_expanded = token.start in gold.words
            evidence.add(mix(IS_EXPANDED, token.hash), is_expanded, is_expanded or self.has_edits)
            if length(token) > LONGEST_TOKEN:
                continue
            form, right = lowered(gold.text[token.start:token.end]), analysis_of(gold, token)
            analyses = {right} | {option[0] for option in self.listed.get(form, ())}
            for option in self.edited(form):
                analyses.add(option[0])
                evidence.add(mix(IS_HOST, option[3]), option[0] == right, option[0] == right)
            for analysis in sorted(analyses - {form}):
                evidence.add(mix(mix(HAS_ANALYSIS, token.hash), hashed(analysis)),
                             analysis == right, analysis == right)

    def add_examples(self, Tokens gold not None, Table counts not None,
                     Examples examples not None):
        cdef uint32_t hashes[MAX_FEATURES]
        cdef Features features = Features(&hashes[0], 0)
        cdef Py_ssize_t i
        for i in range(count(gold)):
            options = self.options(gold, at(gold, i), counts)
            if options is None:
                continue
            analyses, right = [option[0] for option in options], analysis_of(gold, at(gold, i))
            if right in analyses:
                for option in options:
                    describe(&features, gold, i, option, counts)
                    examples.add_option(&features)
                examples.end_choice(analyses.index(right))


cdef str analysis_of(Tokens gold, const Token* token):
    words = gold.words.get(token.start)
    return lowered("\t".join(words) if words else gold.text[token.start:token.end])


cdef int describe(Features* out, Tokens tokens, Py_ssize_t i, tuple option,
                  Table counts) except -1:
    cdef uint32_t analysis = hashed(option[0]), front = option[1], back = option[2]
    cdef uint32_t host = option[3]
    cdef Token* token = at(tokens, i)
    cdef Token* left = at(tokens, i - 1)
    cdef Token* right = at(tokens, i + 1)
    cdef Py_ssize_t start = token.start + option[4], end = token.start + option[5], size
    cdef uint32_t edits = mix(front, back), head, tail
    cdef uint32_t sides = (front != 0) + 2 * (back != 0)
    cdef uint32_t seen = look_up(counts, mix(IS_EXPANDED, token.hash))
    cdef uint32_t so = look_up(counts, mix(mix(HAS_ANALYSIS, token.hash), analysis))
    cdef uint32_t alone = look_up(counts, mix(IS_EXPANDED, host))
    cdef uint32_t hosts = look_up(counts, mix(IS_HOST, host))
    cdef uint32_t known = (seen > 0) + 2 * (alone > 0) + 4 * (hosts > 0)
    out.count = 0
    add2(out, sides > 0, seen)
    add2(out, sides > 0, so)
    add3(out, sides > 0, seen, so)
    add3(out, sides, seen > 0, alone)
    add3(out, sides, seen > 0, hosts)
    add3(out, sides, known, min(end - start, 8))
    add1(out, edits)
    add1(out, front)
    add1(out, back)
    add2(out, front, known)
    add2(out, back, known)
    add2(out, edits, min(end - start, 8))
    add3(out, edits, token.shape, left.kind)
    add2(out, sides, host)
    for size in range(1, 4):
        head = hash_of(tokens.text, start, min(start + size, end))
        tail = hash_of(tokens.text, max(end - size, start), end)
        add2(out, front, head)
        add2(out, back, tail)
        add2(out, front, tail)
        add2(out, back, head)
    add2(out, edits, left.hash)
    add2(out, edits, right.hash)
    add2(out, edits, left.suffix)
    add1(out, analysis)
    add2(out, analysis, left.hash)
    add2(out, analysis, left.suffix)
    add2(out, analysis, right.hash)
    add2(out, analysis, right.suffix)
    add3(out, analysis, right.last, right.shape)
    add3(out, analysis, token.shape, left.shape)
    add2(out, analysis, at(tokens, i + 2).hash)
    return 0
