"""Decide where sentences end, with a classifier that also sees what simple rules would say."""

from libc.stdint cimport uint32_t

from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, add1, add2, add3, add4
from rcnnparse.text.tokenization.classifier cimport Classifier, Evidence, Examples, Table, look_up
from rcnnparse.text.tokenization.tokens cimport (
    ABBREVIATION, ALWAYS, CAPITAL, CASELESS, CLOSING, DASH, DIGIT, EDGE, ELLIPSIS, LOWER, NEVER,
    NO_CASE, OPENING, QUOTE, STOP, SYMBOL, TITLE, Token, Tokens, at, character, count, hash_of,
    hashed, is_closer, is_just, length, mix,
)

cdef enum:
    REACH = 40  # tokens that are searched for the nearest end by the rules

# What a key of the counts says about a word.
cdef enum:
    HAS_CAPITAL = 1  # inside a sentence
    STARTS  # a sentence, as it is written here
    ENDS
    LETTER_ENDS  # its last letter does
    SUFFIX_ENDS

# The rules for any language.
cdef enum:
    NO_MARK = 1
    AFTER_STOP
    AFTER_CLOSED_STOP
    AFTER_DOTS


cdef Py_ssize_t final_mark(Tokens tokens, Py_ssize_t i) noexcept:
    """The last token up to `i` that is no closing quote or bracket."""
    cdef Py_ssize_t mark = i
    while mark > 0 and mark > i - 4 and is_closer(at(tokens, mark)):
        mark -= 1
    # In "?...", the question mark is what counts.
    return mark - (at(tokens, mark).kind == ELLIPSIS and at(tokens, mark - 1).kind == STOP)


cdef bint ends_chunk(Tokens tokens, Py_ssize_t i) noexcept:
    cdef Token* following = at(tokens, i + 1)
    return at(tokens, i).spaced or following.kind in (STOP, EDGE) or is_just(following, ",")


cdef bint is_letter(const Token* token) noexcept:
    return length(token) == 1 and token.casing != NO_CASE


cdef bint clings(const Token* token) noexcept:
    """Whether it is a mark that belongs with any token that it touches on its left."""
    return token.kind in (STOP, ELLIPSIS) or (length(token) == 1 and <Py_UCS4>token.last in ";:%")


cdef void orient_quotes(Tokens tokens) noexcept:
    """One language's opening quote is another's closing one, so the spacing decides."""
    cdef Py_ssize_t i
    cdef Token* token
    cdef bint starts_chunk
    for i in range(count(tokens)):
        token, starts_chunk = at(tokens, i), i == 0 or at(tokens, i - 1).spaced
        if token.category == OPENING and not starts_chunk and ends_chunk(tokens, i):
            token.category = CLOSING
        elif token.category == CLOSING and starts_chunk and at(tokens, i + 1).casing != NO_CASE:
            token.category = CLOSING if token.spaced else OPENING


def suggest(Tokens tokens not None):
    """Give each token the verdict of rules that hold for most languages."""
    cdef Py_ssize_t i
    cdef Token* token
    cdef Token* mark
    cdef Token* following
    cdef bint goes_on, is_quoted, is_pause
    orient_quotes(tokens)
    cdef bint is_dialogue = at(tokens, 0).category in (DASH, OPENING, QUOTE)
    for i in range(count(tokens) - 1):
        token, following = at(tokens, i), at(tokens, i + 1)
        mark = at(tokens, final_mark(tokens, i))
        goes_on = following.casing == LOWER or following.category == CLOSING
        is_quoted = mark != token and mark.kind == STOP and token.spaced and token.last != c")"
        is_pause = mark.kind == ELLIPSIS or (mark.kind == STOP and mark.last != c".")
        if is_just(following, ",") or (not token.spaced and clings(following)):
            token.verdict = NEVER
        elif mark.kind == STOP and following.category == CLOSING and not token.spaced:
            token.verdict = NEVER
        elif is_closer(following) and ends_chunk(tokens, i + 1) and (
            not token.spaced or following.category == CLOSING  # French sets it apart
        ):
            token.verdict = NEVER
        elif is_just(token, ",") and token.spaced:
            token.verdict = NEVER
        elif is_just(token, ".") and not token.spaced and (
            following.casing == LOWER or following.category == DIGIT or is_letter(at(tokens, i - 1))
        ):  # inside "dott.ssa", "24.12" or "z.B"
            token.verdict = NEVER
        elif is_pause and following.category == DASH and at(tokens, i + 2).casing == LOWER:
            token.verdict = NEVER  # before the speaker of a line of dialogue
        elif is_pause and following.casing == LOWER and (is_quoted or is_dialogue):
            token.verdict = NEVER
        elif is_quoted and following.casing == TITLE and mark.last == c"." and (
            not mark.spaced or token.category == CLOSING  # else the quote may open the next
        ):
            token.verdict = ALWAYS
        elif is_quoted and following.casing == TITLE and token.kind == ELLIPSIS:
            token.verdict = ALWAYS
        elif mark.kind == STOP:
            token.verdict = 2 * (AFTER_STOP if mark == token else AFTER_CLOSED_STOP) + (not goes_on)
        elif mark.kind == ELLIPSIS or mark.kind == ABBREVIATION:
            token.verdict = 2 * AFTER_DOTS + (mark.kind == ELLIPSIS and not goes_on)
        else:
            token.verdict = 2 * NO_MARK


cdef inline uint32_t scale(Py_ssize_t distance) noexcept:
    return distance if distance < 5 else 5 + (distance >= 7) + (distance >= 11) + (distance >= 20)


cdef inline uint32_t cased(const Token* token) noexcept:
    return token.hash + token.casing


cdef inline uint32_t look(const Token* token) noexcept:
    return token.shape + 2 * token.kind + token.spaced


cdef inline uint32_t sort(const Token* token) noexcept:
    return token.kind << 10 | token.category << 3 | token.casing << 1 | token.spaced


cdef void describe(Features* out, Tokens tokens, Py_ssize_t i, Table counts) noexcept:
    """The place after token `i`."""
    cdef Token* a = at(tokens, i - 2)
    cdef Token* b = at(tokens, i - 1)
    cdef Token* left = at(tokens, i)
    cdef Token* right = at(tokens, i + 1)
    cdef Token* y = at(tokens, i + 2)
    cdef Token* z = at(tokens, i + 3)
    cdef Token* token
    cdef uint32_t rule = 2 * left.verdict + left.spaced
    cdef uint32_t place = mix(rule, right.casing)
    cdef Py_ssize_t back = 0, ahead = 1
    cdef int brackets = 0, quotes = 0
    cdef bint has_small = False, small_ahead = False
    while back < REACH and back <= i and (back == 0 or not at(tokens, i - back).verdict & 1):
        token = at(tokens, i - back)
        brackets += (token.category == OPENING) - (token.category == CLOSING)
        quotes += token.category == QUOTE
        has_small |= token.casing == LOWER
        back += 1
    while ahead < REACH and i + ahead < count(tokens) - 1 and not at(tokens, i + ahead).verdict & 1:
        small_ahead |= at(tokens, i + ahead).casing == LOWER
        ahead += 1
    cdef Token* first = at(tokens, i - back + 1)
    cdef Token* last = at(tokens, final_mark(tokens, i + ahead))
    cdef Token* mark = at(tokens, final_mark(tokens, i))
    # The words on both sides, past any punctuation.
    cdef Token* closing = left if left.category <= DIGIT else b if b.category <= DIGIT else a
    cdef Token* opening = y if right.kind == SYMBOL else right
    cdef uint32_t capital = look_up(counts, mix(HAS_CAPITAL, opening.hash))
    cdef uint32_t starts = look_up(counts, mix(STARTS, cased(opening)))
    cdef uint32_t ends = look_up(counts, mix(ENDS, closing.hash))
    cdef uint32_t letter_ends = look_up(counts, mix(LETTER_ENDS, closing.last))
    cdef uint32_t suffix_ends = look_up(counts, mix(SUFFIX_ENDS, closing.suffix))
    cdef uint32_t before = scale(back), after = scale(ahead)

    out.count = 0
    add1(out, rule)
    add1(out, place)
    add2(out, rule, cased(b))
    add2(out, rule, cased(left))
    add2(out, rule, cased(right))
    add2(out, place, cased(y))
    add2(out, place, left.hash)
    add3(out, place, b.hash, left.hash)
    add3(out, rule, left.hash, cased(right))
    add3(out, rule, cased(right), y.hash)
    add4(out, place, a.hash, b.hash, left.hash)
    add4(out, rule, b.hash, left.hash, cased(right))
    add3(out, place, closing.suffix, left.category)
    add3(out, place, closing.last, left.category)
    add2(out, place, right.suffix)
    add2(out, place, y.suffix)

    add2(out, sort(left), sort(right))
    add3(out, sort(b), sort(left), sort(right))
    add3(out, sort(left), sort(right), sort(y))
    add4(out, sort(b), sort(left), sort(right), sort(y))
    add2(out, look(left), look(right))
    add3(out, look(b), look(left), look(right))
    add3(out, look(left), look(right), look(y))
    add4(out, look(a), look(b), look(left), look(right))
    add4(out, look(left), look(right), look(y), look(z))
    add3(out, rule, left.hash, look(right))
    add3(out, look(left), cased(right), look(y))
    add3(out, look(b), left.hash, look(right))
    add4(out, place, left.hash, look(b), min(length(b), 5))
    add4(out, place, mark.hash, left.hash, sort(right))

    add3(out, place, opening.casing, capital)
    add3(out, place, opening == right, starts)
    add3(out, place, closing == left, ends)
    add4(out, place, sort(left), starts, sort(y))
    add4(out, place, sort(left), ends, starts)
    add3(out, place, closing == left, letter_ends)
    add3(out, place, closing == left, suffix_ends)
    add4(out, place, sort(right), letter_ends, suffix_ends)
    add4(out, place, closing == left, letter_ends, starts)
    add3(out, place, left.flags, right.flags)

    add3(out, place, before, has_small)
    add4(out, place, after, small_ahead, last.kind)
    add4(out, place, before, after, last.kind == STOP)
    add4(out, place, sort(left), before, has_small)
    add4(out, place, cased(first), before, left.category)
    add4(out, place, first.casing, at(tokens, i - back).kind == EDGE, left.hash)
    add4(out, place, brackets > 0, quotes & 1, sort(left))
    add4(out, place, brackets > 0, quotes & 1, look(right))
    add4(out, place, sort(left), last.kind, small_ahead + 2 * has_small)
    add4(out, place, after, at(tokens, i + ahead + 1).kind == EDGE, sort(last))
    add3(out, place, cased(right), last.kind == STOP)


def decide(Classifier classifier not None, int threshold, int caution, Tokens tokens not None):
    """Mark the tokens that end a sentence. `caution`, if any, is the threshold with no mark."""
    cdef uint32_t hashes[MAX_FEATURES]
    cdef Features features = Features(&hashes[0], 0)
    cdef Py_ssize_t i
    cdef Token* token
    cdef bint is_cautious
    for i in range(count(tokens) - 1):
        token = at(tokens, i)
        token.ends = token.verdict == ALWAYS
        if token.verdict > ALWAYS:
            describe(&features, tokens, i, classifier.counts)
            is_cautious = caution and token.verdict == 2 * NO_MARK
            token.ends = classifier.score(&features) > (caution if is_cautious else threshold)


def word_key(str word not None):
    """The key under which a classifier's counts hold a word."""
    return mix(ENDS, hashed(word))


def is_familiar(str text not None, Table words not None):
    """Whether few of a text's words without capitals are missing from these `word_key`s."""
    cdef Py_ssize_t i = 0, start, size = len(text), plain = 0, unknown = 0, shouted = 0
    while i < size:
        start = i
        while i < size and character(text[i]).category <= CASELESS:
            i += 1
        if i == start:
            i += 1
        elif character(text[start]).category != CAPITAL:
            plain += 1
            unknown += not look_up(words, mix(ENDS, hash_of(text, start, i)))
        else:
            shouted += character(text[i - 1]).category == CAPITAL
    return 10 * unknown <= 3 * plain and (plain > 0 or shouted < 8)


def observe(Tokens tokens not None, Evidence evidence not None):
    """Note how often each word starts a sentence, ends one, and has a capital inside one."""
    cdef Py_ssize_t i
    cdef Token* token
    cdef bint starts, ends
    for i in range(count(tokens)):
        token = at(tokens, i)
        starts = i == 0 or at(tokens, i - 1).ends
        ends = token.ends or (at(tokens, i + 1).ends and at(tokens, i + 1).kind == STOP)
        if token.casing != NO_CASE and not starts:
            evidence.add(mix(HAS_CAPITAL, token.hash), token.casing != LOWER, True)
        evidence.add(mix(STARTS, cased(token)), starts, starts or token.casing != LOWER)
        evidence.add(mix(ENDS, token.hash), ends, True)
        if token.category == CASELESS:  # with no capitals to go by, endings count for more
            evidence.add(mix(LETTER_ENDS, token.last), ends, True)
            evidence.add(mix(SUFFIX_ENDS, token.suffix), ends, True)


def add_examples(Tokens tokens not None, Table counts not None, Examples examples not None):
    cdef uint32_t hashes[MAX_FEATURES]
    cdef Features features = Features(&hashes[0], 0)
    cdef Py_ssize_t i
    for i in range(count(tokens) - 1):
        if at(tokens, i).verdict > ALWAYS:
            describe(&features, tokens, i, counts)
            examples.add_yes_or_no(&features, at(tokens, i).ends)
