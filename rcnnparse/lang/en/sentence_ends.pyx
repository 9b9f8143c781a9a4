"""Rules for where English sentences end.

What edited text leaves in no doubt is ALWAYS or NEVER. For the rest, the rules give an answer
that a trained model may overrule.
"""

from libc.stdint cimport uint32_t

from rcnnparse.lang.en.tokens cimport (
    IS_DANGLING, IS_DETERMINER, IS_GREETING, IS_NOTE, IS_OPENER, IS_REPORTING, IS_SIGN_OFF,
    IS_STARTER, IS_TIME_WORD, IS_TITLE,
)
from rcnnparse.text.tokenization.tokens cimport (
    ABBREVIATION, ALWAYS, CLOSING, DASH, ELLIPSIS, INITIALS, LINK, LOWER, NEVER, NUMBER, OPENING,
    QUOTE, SMILEY, STAMP, STOP, SYMBOL, TITLE, UPPER, WORD, Token, Tokens, at, count, hashed,
    is_closer, is_just, length,
)

cdef enum:
    MOST_CLOSERS = 16  # quotes, brackets and parts of footnote marks after a final mark
    REACH = 40  # tokens that are searched for a bracket or a list's next item
    LONGEST = 100  # and for the end of a sentence of prose
    HEADLINE = 16  # tokens, at most

# Saved models know the rules by these numbers.
cdef enum Rule:
    NO_MARK = 1
    NO_SPACE
    STOP_BEFORE_OTHER
    SPACED_DOTS
    AFTER_ELLIPSIS
    AFTER_ABBREVIATION
    AFTER_SMILEY
    RULED_LINE
    BEFORE_STAMP
    AFTER_LINK
    AFTER_TIME
    AFTER_COMMA
    BEFORE_STARTER


cdef uint32_t THE = hashed("the"), AM = hashed("am"), PM = hashed("pm"), ETC = hashed("etc.")
cdef uint32_t A_M = hashed("a.m."), P_M = hashed("p.m."), ST = hashed("st."), DR = hashed("dr.")
cdef uint32_t TIME_ = hashed("time")
cdef tuple COMPANIES = tuple([hashed(word) for word in ("inc.", "ltd.", "corp.", "co.")])


cdef inline int open_to_doubt(Rule rule, bint ends) noexcept:
    return 2 * rule + ends


cdef inline bint has_capital(const Token* token) noexcept:
    return token.casing == TITLE or token.casing == UPPER


cdef inline bint is_i(const Token* token) noexcept:
    return token.casing == TITLE and token.first == c"i" and (
        length(token) == 1 or (token.has_apostrophe and length(token) < 5)
    )


cdef inline bint is_ruled(const Token* token) noexcept:
    return token.kind == SYMBOL and length(token) >= 8


def judge(Tokens tokens not None):
    """Give each token its verdict, and mark the ends that the rules choose."""
    cdef Py_ssize_t i, first = 0
    cdef int item = 0  # the number of the last item of a list inside this sentence
    cdef Token* token
    for i in range(count(tokens) - 1):
        token = at(tokens, i)
        if token.kind == STOP and not token.spaced:
            mark_notes(tokens, i + 1)
        if is_just(token, ".") and numbers_an_item(tokens, first, i - 1, &item):
            token.verdict = NEVER
        else:
            token.verdict = verdict(tokens, first, i)
        token.ends = token.verdict & 1
        if token.ends:
            first, item = i + 1, 0


cdef int mark_notes(Tokens tokens, Py_ssize_t i) except -1:
    """Flag the footnote marks, such as "[4]" or "¹", that follow a final mark at `i`."""
    cdef Py_ssize_t k, last, limit = i + MOST_CLOSERS
    cdef Token* token
    while i < limit and not at(tokens, i - 1).spaced:
        token, last = at(tokens, i), i
        if is_just(token, "["):
            while last < i + 6 and not is_just(at(tokens, last), "]"):
                last += 1
            if last == i + 6 or is_just(at(tokens, last + 1), "("):  # or a Markdown link
                return 0
        elif is_closer(token):
            i += 1
            continue
        elif not (
            token.spaced
            and has_capital(at(tokens, i + 1))
            and length(token) < 4
            and (token.kind == NUMBER or tokens.text[token.start] in "⁰¹²³⁴⁵⁶⁷⁸⁹*†‡")
        ):
            return 0
        for k in range(i, last + 1):
            at(tokens, k).flags |= IS_NOTE
        i = last + 1
    return 0


cdef int number_at(Tokens tokens, Py_ssize_t i) except -1:
    """The value of a number that is small enough for a list, and has a full stop, or 0."""
    cdef Token* token = at(tokens, i)
    if token.kind != NUMBER or length(token) > 2 or not is_just(at(tokens, i + 1), "."):
        return 0
    digits = tokens.text[token.start:token.end]
    return int(digits) if digits.isdecimal() else 0


cdef bint numbers_an_item(Tokens tokens, Py_ssize_t first, Py_ssize_t i, int* item) except -1:
    """Whether token `i` is the number of a list's item."""
    cdef int number = number_at(tokens, i) if i >= first else 0
    cdef Token* before = at(tokens, i - 1)
    cdef Token* after = at(tokens, i + 2)
    cdef Py_ssize_t k
    if not number:
        return False
    cdef bint is_item = i == first or (
        before.spaced and (is_just(before, ":") or is_just(before, "*"))
    )
    if item[0] and number == item[0] + 1:
        is_item |= after.casing == LOWER or not after.flags & IS_STARTER or before.kind == SYMBOL
    elif number == 1 and (after.casing == LOWER or is_just(before, ":")):
        for k in range(i + 2, i + REACH):
            is_item |= number_at(tokens, k) == 2
    if is_item:
        item[0] = number
    return is_item


cdef int verdict(Tokens tokens, Py_ssize_t first, Py_ssize_t i) except -1:
    """On an end after token `i`, in a sentence that started at `first`."""
    cdef Token* last = at(tokens, i)
    cdef Token* after = at(tokens, i + 1)
    cdef Py_ssize_t k = i
    if last.kind == WORD and after.kind == WORD and after.casing == LOWER:
        if not last.flags & IS_NOTE:
            return NEVER
    if after.kind == STOP or after.kind == SMILEY or after.flags & IS_NOTE:
        return NEVER
    if is_just(after, ",") or is_just(after, ";") or is_just(after, ":"):
        return NEVER
    if is_just(after, "|") or is_just(last, "|"):  # a table's row
        return NEVER
    if not last.spaced:
        return without_space(tokens, i)
    if is_closer(after) and (after.spaced or after.category == CLOSING):
        return NEVER
    while k > first and k > i - MOST_CLOSERS and (
        is_closer(at(tokens, k)) or at(tokens, k).flags & IS_NOTE
    ):
        k -= 1
    cdef Token* mark = at(tokens, k)
    if mark.kind == STOP:
        return after_stop(tokens, first, k, i)
    if mark.kind == ELLIPSIS:
        if after.casing == LOWER:
            return NEVER
        return open_to_doubt(AFTER_ELLIPSIS, has_capital(after))
    if (mark.kind == ABBREVIATION or mark.kind == INITIALS) and mark.last == c".":
        return after_abbreviation(tokens, k, i)
    if last.kind == SMILEY:
        if at(tokens, i - 1).kind == STOP and has_capital(after):
            return ALWAYS
        return open_to_doubt(AFTER_SMILEY, has_capital(after) or at(tokens, i - 1).kind == STOP)
    return without_mark(tokens, first, i)


cdef int without_space(Tokens tokens, Py_ssize_t i) noexcept:
    """As in "cold.Nobody", which must be told from "System.Console"."""
    cdef Token* word = at(tokens, i - 1)
    cdef Token* mark = at(tokens, i)
    cdef Token* after = at(tokens, i + 1)
    cdef Token* then = at(tokens, i + 2)
    if (mark.kind != STOP and mark.kind != ELLIPSIS) or after.kind != WORD:
        return NEVER
    if mark.kind == STOP and after.casing == TITLE:
        if after.flags & IS_STARTER:
            return ALWAYS
        if after.spaced or is_just(then, ",") or (then.kind == STOP and then.spaced):
            if mark.last != c"." or after.flags & IS_OPENER or is_i(after):
                return ALWAYS
            if word.kind == NUMBER or (word.casing == LOWER and at(tokens, i - 2).spaced):
                return ALWAYS
    return NEVER if is_just(mark, ".") else open_to_doubt(NO_SPACE, False)


cdef int after_stop(Tokens tokens, Py_ssize_t first, Py_ssize_t k, Py_ssize_t i) noexcept:
    """After the final mark at `k`, and the closers up to `i`."""
    cdef Token* mark = at(tokens, k)
    cdef Token* after = at(tokens, i + 1)
    cdef bint is_inner = k < i and is_closer(at(tokens, i))
    if is_just(at(tokens, k - 1), ".") and k > first:
        return open_to_doubt(SPACED_DOTS, after.casing != LOWER)
    if is_inner and after.casing == LOWER and mark.last != c".":
        return NEVER
    if after.category == DASH and is_inner and at(tokens, i + 2).casing == LOWER:
        return NEVER
    if k == i and opens_inside(tokens, first, k) and closes_soon(tokens, i + 1):
        return NEVER
    if is_inner and mark.last != c"." and not after.flags & IS_STARTER:
        if names_speaker(tokens, i + 1):
            return NEVER
        if is_just(at(tokens, i), ")") and opens_inside(tokens, first, k):
            return ALWAYS if after.flags & IS_OPENER else NEVER
    if after.category == OPENING or after.category == QUOTE:
        if has_capital(at(tokens, i + 2)) and not is_just(after, "["):
            return ALWAYS
    if has_capital(after) and after.kind != LINK:
        return ALWAYS
    return open_to_doubt(STOP_BEFORE_OTHER, after.casing != LOWER or not is_inner)


cdef bint names_speaker(Tokens tokens, Py_ssize_t i) noexcept:
    """Whether a name and a verb of saying start here, as in "Nora quietly asked"."""
    cdef Py_ssize_t k = i
    while k < i + 4 and has_capital(at(tokens, k)):
        k += 1
    if k == i:
        return False
    if at(tokens, k).casing == LOWER and at(tokens, k).last == c"y":
        k += 1
    cdef Token* then = at(tokens, k + 1)
    # With a quotation or an object of its own, the verb starts a new sentence.
    return at(tokens, k).flags & IS_REPORTING != 0 and not (
        is_just(then, ":")
        or (is_just(then, ",") and at(tokens, i).flags & IS_OPENER)
        or at(tokens, i).flags & IS_DETERMINER
    )


cdef bint opens_inside(Tokens tokens, Py_ssize_t first, Py_ssize_t i) noexcept:
    """Whether a bracket opens before `i`, after the first token of the sentence."""
    cdef Py_ssize_t k
    for k in range(i, max(first, i - REACH), -1):
        if is_just(at(tokens, k), "(") or is_just(at(tokens, k), ")"):
            return is_just(at(tokens, k), "(")
    return False


cdef bint closes_soon(Tokens tokens, Py_ssize_t i) noexcept:
    """Whether a bracket closes before any final mark, so that no whole sentence lies inside it."""
    cdef Py_ssize_t k
    for k in range(i, i + 12):
        if at(tokens, k).kind == STOP or is_just(at(tokens, k), "("):
            return False
        if is_just(at(tokens, k), ")"):
            return True
    return False


cdef int after_abbreviation(Tokens tokens, Py_ssize_t k, Py_ssize_t i) except -1:
    cdef Token* before = at(tokens, k - 1)
    cdef Token* mark = at(tokens, k)
    cdef Token* after = at(tokens, i + 1)
    cdef Py_ssize_t j
    if mark.flags & IS_TITLE:
        is_street = (mark.hash == ST or mark.hash == DR) and (
            before.kind == NUMBER or (before.casing == TITLE and not before.flags & IS_OPENER)
        )
        return ALWAYS if is_street and after.flags & IS_STARTER else NEVER
    if not has_capital(after):
        return NEVER
    if after.flags & IS_OPENER or (mark.hash == ETC and k == i):
        return ALWAYS
    if (mark.hash == A_M or mark.hash == P_M) and after.casing == TITLE and not is_i(after):
        for j in range(i + 1, i + 4):
            if at(tokens, j).hash == TIME_ and j > i + 1 and has_capital(at(tokens, j - 1)):
                return NEVER
        return NEVER if after.flags & IS_TIME_WORD else ALWAYS
    if after.casing == TITLE and at(tokens, i + 2).casing == LOWER and not is_i(after):
        is_unit = before.kind == NUMBER and mark.casing == LOWER and mark.kind == ABBREVIATION
        if (is_unit or mark.hash in COMPANIES) and not after.flags & IS_TIME_WORD:
            return ALWAYS
    return open_to_doubt(AFTER_ABBREVIATION, False) if is_i(after) or k < i else NEVER


cdef int without_mark(Tokens tokens, Py_ssize_t first, Py_ssize_t i) except -1:
    """Ends in text that has lost its line breaks: rules, links, time stamps and salutations."""
    cdef Token* last = at(tokens, i)
    cdef Token* after = at(tokens, i + 1)
    cdef bint capital = has_capital(after)
    cdef Py_ssize_t size = i + 1 - first
    if is_ruled(last) or is_ruled(after):
        return open_to_doubt(RULED_LINE, True)
    if after.kind == STAMP:
        return open_to_doubt(BEFORE_STAMP, last.kind == LINK or (has_capital(last) and size > 1))
    if after.casing == LOWER and after.kind == WORD:
        return NEVER
    if last.kind == LINK:
        has_path = "/" in tokens.text[last.start:last.end]
        return open_to_doubt(
            AFTER_LINK, after.flags & IS_STARTER or (has_path and (capital or after.kind == LINK))
        )
    if size > 2 and at(tokens, i - 2).kind == STAMP and (last.hash == AM or last.hash == PM):
        return open_to_doubt(AFTER_TIME, after.casing == TITLE)  # and so no time zone
    if is_just(last, ","):
        return after_comma(tokens, first, i)
    if is_just(last, ">") and at(tokens, i - 1).kind == LINK and capital:  # a sender's address
        return open_to_doubt(AFTER_LINK, True)
    if (last.flags & IS_DANGLING and last.casing == LOWER) or (size == 1 and last.kind == SYMBOL):
        return NEVER
    cdef bint is_headline = first == 0 and count(tokens) <= HEADLINE
    if (is_headline or reaches_stop(tokens, i + 1)) and not may_start_prose(tokens, first, i):
        return NEVER
    # "The" is left out because it starts so many names and titles.
    if after.flags & IS_STARTER and after.hash != THE:
        return open_to_doubt(BEFORE_STARTER, last.casing == LOWER)
    return open_to_doubt(NO_MARK, False)


cdef int after_comma(Tokens tokens, Py_ssize_t first, Py_ssize_t i) noexcept:
    """Running text goes on. A letter's first and last lines show by their capitals."""
    cdef Token* opening = at(tokens, first)
    cdef Token* after = at(tokens, i + 1)
    cdef Py_ssize_t k
    if not has_capital(after) or is_i(after) or not 0 < i - first < 4:
        return NEVER
    if after.flags & IS_OPENER and not has_capital(at(tokens, i + 2)):
        if opening.flags & IS_GREETING or at(tokens, i - 1).flags & IS_SIGN_OFF:
            return ALWAYS
        if opening.flags & IS_OPENER:
            return NEVER
        return open_to_doubt(AFTER_COMMA, after.flags & IS_STARTER != 0)
    if not at(tokens, i - 1).flags & IS_SIGN_OFF or reaches_stop(tokens, i + 1):
        return NEVER
    for k in range(i + 2, i + 4):
        if at(tokens, k).casing == LOWER or is_just(at(tokens, k), ","):
            return NEVER
    return ALWAYS


cdef bint reaches_stop(Tokens tokens, Py_ssize_t i) noexcept:
    """Whether the text from here runs to a final mark, as prose does and a signature does not."""
    cdef Py_ssize_t k
    cdef Token* token
    for k in range(i, min(i + LONGEST, count(tokens))):
        token = at(tokens, k)
        if token.kind == STOP or (token.last == c"." and k == count(tokens) - 1):
            return True
        if token.kind == STAMP or is_ruled(token) or (token.kind == LINK and token.spaced):
            return False
    return i + LONGEST < count(tokens)


cdef bint may_start_prose(Tokens tokens, Py_ssize_t first, Py_ssize_t i) noexcept:
    """Whether what starts after token `i` may be a sentence, and not a name or a title."""
    cdef Token* last = at(tokens, i)
    cdef Token* after = at(tokens, i + 1)
    cdef Py_ssize_t k
    if last.category == QUOTE or last.category == CLOSING:  # speech that breaks off
        return at(tokens, i - 1).category == DASH and has_capital(after)
    if is_just(last, ":") or not (after.flags & IS_OPENER or is_i(after)):
        return False
    if at(tokens, i + 2).casing != LOWER:
        return False
    if last.casing == LOWER:
        return True
    for k in range(max(first, i - REACH), i):  # else only after a heading or a name
        if at(tokens, k).casing == LOWER:
            return False
    return True
