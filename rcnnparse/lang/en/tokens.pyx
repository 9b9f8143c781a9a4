"""Cut English into tokens and words, as UD's English treebanks do.

Plain words and the punctuation around them are cut here. All else goes to `patterns`.
"""

from libc.stdint cimport uint32_t

from rcnnparse.text.tokenization.classifier cimport Table, look_up
from rcnnparse.text.tokenization.tokens cimport (
    ABBREVIATION, CASELESS, DATE, ELLIPSIS, INITIALS, INVISIBLE, LINK, LOWER, NUMBER, OPENING,
    POSSESSIVE, SMILEY, STAMP, STOP, SYMBOL, TIME, TITLE, UPPER, WORD, Token, Tokens, at, character,
    count, hash_of, hashed, is_just, length,
)

from functools import lru_cache

from rcnnparse.lang.en import patterns

cdef enum:
    LONGEST_KEPT = 40  # characters in a chunk whose cuts are remembered

cdef dict KINDS = {
    "link": LINK, "smiley": SMILEY, "time": TIME, "date": DATE, "number": NUMBER, "word": WORD,
    "technical": WORD, "initials": INITIALS, "ellipsis": ELLIPSIS, "stop": STOP,
    "symbol": SYMBOL,
}
cdef object kept_pieces = lru_cache(8192)(patterns.pieces)
cdef object kept_words = lru_cache(2048)(patterns.split_words)


cdef Table classes_of_words():
    classes = {
        "titles": IS_TITLE | IS_ABBREVIATION, "abbreviations": IS_ABBREVIATION,
        "months": IS_MONTH | IS_TIME_WORD, "time_words": IS_TIME_WORD,
        "starters": IS_STARTER | IS_OPENER | IS_FUNCTION_WORD,
        "openers": IS_OPENER | IS_FUNCTION_WORD, "dangling": IS_DANGLING | IS_FUNCTION_WORD,
        "function_words": IS_FUNCTION_WORD, "before_number": BEFORE_NUMBER,
        "before_word": BEFORE_WORD, "short_words": IS_SHORT_WORD, "fused": IS_FUSED,
        "never_possessed": NEVER_POSSESSED, "labels": IS_LABEL, "reporting": IS_REPORTING,
        "determiners": IS_DETERMINER, "greetings": IS_GREETING, "sign_offs": IS_SIGN_OFF,
        "before_auxiliary": BEFORE_AUXILIARY, "after_noun": AFTER_NOUN, "before_noun": BEFORE_NOUN,
    }
    return Table(
        [hashed(word.replace("+", "")) for name in classes for word in patterns.LISTS[name]],
        [flag for name, flag in classes.items() for _ in patterns.LISTS[name]],
    )


cdef Table CLASSES = classes_of_words()
cdef uint32_t ITS = hashed("its"), YOUR = hashed("your"), YAHOO = hashed("yahoo")
cdef uint32_t OF = hashed("of"), CANT = hashed("cant"), WONT = hashed("wont"), LETS = hashed("lets")
cdef tuple BEFORE_LETS = (hashed("so"), hashed("now"), hashed("ok"), hashed("well"))
cdef tuple CLIPPED = (hashed("o"), hashed("ol"), hashed("an"))


def cut(str text not None):
    """The tokens of a text, with the words of those that have several."""
    cdef Tokens tokens = Tokens(text)
    cdef Py_ssize_t i = 0, start, size = len(text)
    tokens.items.reserve(size // 4 + 1)
    while i < size:
        start = i
        while i < size and character(text[i]).category < INVISIBLE:
            i += 1
        if i > start:
            cut_chunk(tokens, start, i)
        i += 1
    for i in range(count(tokens)):
        classify(tokens, at(tokens, i))
    attach_marks(tokens)
    refine(tokens)
    return tokens


cdef int cut_chunk(Tokens tokens, Py_ssize_t start, Py_ssize_t end) except -1:
    cdef str text = tokens.text
    cdef Py_ssize_t i, first = start, last
    cdef int kind = WORD
    while first < end and text[first] in "\"“([":
        first += 1
    last = first
    while last < end and character(text[last]).category <= CASELESS:
        last += 1
    if last == first:
        kind = NUMBER
        while last < end and "0" <= text[last] <= "9":
            last += 1
    if is_plain_ending(text, last, end) and not (
        last < end and text[last] == "!" and hash_of(text, first, last) == YAHOO
    ):
        for i in range(start, first):
            tokens.add(i, i + 1, SYMBOL)
        if last > first:
            tokens.add(first, last, kind)
        for i in range(last, end):
            tokens.add(i, i + 1, STOP if text[i] in ".!?" else SYMBOL)
        return 0
    first = start
    chunk = text[start:end]
    for last, name in (kept_pieces if end - start <= LONGEST_KEPT else patterns.pieces)(chunk):
        tokens.add(first, start + last, KINDS[name])
        first = start + last
    return 0


cdef bint is_plain_ending(str text, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Whether this is punctuation in which each character is a token."""
    cdef Py_ssize_t i
    cdef int stops = 0
    for i in range(start, end):
        if text[i] in ".!?":
            stops += 1
        elif not (text[i] in ",\"”)]" or (text[i] in ";:" and i == end - 1)):
            return False
    return stops < 2


cdef int classify(Tokens tokens, Token* token) except -1:
    cdef Py_ssize_t end = token.start
    if token.kind != WORD and token.kind != INITIALS:
        return 0
    token.flags = look_up(CLASSES, token.hash)
    if token.kind == INITIALS and token.last == c".":
        token.flags = look_up(CLASSES, hash_of(tokens.text, token.start, token.end - 1)) & IS_TITLE
    if token.has_apostrophe:
        while character(tokens.text[end]).folded != c"'":
            end += 1
        token.flags |= look_up(CLASSES, hash_of(tokens.text, token.start, end)) & (
            IS_STARTER | IS_OPENER | IS_FUNCTION_WORD
        )
    if token.casing != TITLE:
        token.flags &= ~(IS_STARTER | IS_OPENER)
    return 0


cdef int attach_marks(Tokens tokens) except -1:
    """Join to a word an abbreviation's full stop, and the apostrophe of "kids'" or "singin'"."""
    cdef Py_ssize_t i, kept = 0
    cdef bint in_quote = False
    cdef Token* token
    cdef Token* last
    cdef int kind
    cdef uint32_t flags
    for i in range(count(tokens)):
        token, last, kind = at(tokens, i), at(tokens, kept - 1), -1
        if not last.spaced and (last.kind == WORD or last.kind == INITIALS):
            if is_just(token, ".") and abbreviates(tokens, kept - 1, i + 1):
                kind = ABBREVIATION
            elif is_just(token, "'") and not in_quote and last.last == c"s":
                kind = POSSESSIVE
            elif is_just(token, "'") and not in_quote and is_clipped(tokens, last):
                kind = WORD
        if kind >= 0:
            flags = last.flags & (IS_TITLE | IS_TIME_WORD)
            last[0] = tokens.described(last.start, token.end, kind)
            last.flags, last.spaced = flags, token.spaced
            continue
        if is_just(token, "'"):
            in_quote = not token.spaced and (last.spaced or last.kind != WORD) and (
                at(tokens, i + 1).kind == WORD or at(tokens, i + 1).kind == NUMBER
            )
        tokens.items[kept] = token[0]
        kept += 1
    tokens.items.resize(kept)
    return 0


cdef bint is_clipped(Tokens tokens, const Token* word) except -1:
    if length(word) > 3 and tokens.text[word.end - 2:word.end].lower() == "in":
        return True
    return word.casing == LOWER and word.hash in CLIPPED


cdef bint abbreviates(Tokens tokens, Py_ssize_t index, Py_ssize_t following) except -1:
    """Whether a word owns the full stop after it. The tokens from `following` on come next."""
    cdef Token* before = at(tokens, index - 1)
    cdef Token* word = at(tokens, index)
    cdef Token* after = at(tokens, following)
    cdef Token* then = at(tokens, following + 1)
    cdef bint is_initial = length(after) == 1 and after.casing == TITLE and is_just(then, ".")
    if length(word) == 1 and word.casing == TITLE:
        if is_initial or word.first == c"i":
            return is_initial
        return not (after.flags & IS_OPENER or (before.flags & IS_LABEL and after.casing != LOWER))
    if word.flags & IS_ABBREVIATION:
        return True
    if length(word) > 6 or word.has_apostrophe or not (before.spaced or before.category == OPENING):
        return False
    if is_just(before, "(") and (word.casing == LOWER or word.flags & BEFORE_WORD):
        if after.kind == WORD or after.kind == NUMBER:
            return True
    cdef bint starts_phrase = is_just(before, ",") or is_just(before, ";") or is_just(before, ":")
    cdef bint is_odd = word.casing != UPPER and not (
        word.flags & IS_SHORT_WORD or has_vowel(tokens.text, word)
    )
    if after.kind == NUMBER or after.kind == TIME or after.kind == DATE:
        return word.flags & BEFORE_NUMBER or is_odd or names_number(word, after, then)
    if after.casing == TITLE and after.flags & IS_MONTH:
        return word.flags & BEFORE_NUMBER != 0
    if after.casing == TITLE and not after.flags & (IS_OPENER | IS_FUNCTION_WORD):
        if word.casing == TITLE:
            return is_odd
        return word.flags & BEFORE_WORD and (starts_phrase or before.casing == TITLE)
    if is_just(after, ",") or is_just(after, ";"):
        return is_odd or word.flags & BEFORE_WORD
    if after.casing != LOWER or after.kind != WORD or not at(tokens, following - 1).spaced:
        return False
    if is_odd or word.flags & BEFORE_WORD:
        return after.first != c"i" or length(after) > 1
    if word.casing == TITLE and after.hash == OF:
        return True
    if starts_phrase and (length(word) == 1 or word.first == word.last == c"i"):
        return True  # a list's item
    # Where sentences start with capitals, a short word that is none of the usual ones.
    return (
        length(word) <= 3
        and word.casing != UPPER
        and not (word.flags & IS_SHORT_WORD or after.flags & IS_FUNCTION_WORD)
        and at(tokens, 0).casing != LOWER
    )


cdef bint names_number(const Token* word, const Token* number, const Token* then) noexcept:
    """As in "onto Rte. 28 after": a short name, and a number that counts nothing."""
    if word.casing != TITLE or length(word) > 4 or word.flags & (IS_SHORT_WORD | IS_TIME_WORD):
        return False
    if number.kind == TIME:  # chapter and verse
        return then.kind != WORD
    return number.kind == NUMBER and length(number) < 4 and then.hash != OF and (
        then.casing == LOWER and then.flags & IS_FUNCTION_WORD != 0 or is_just(then, ",")
    )


cdef bint has_vowel(str text, const Token* word) except -1:
    cdef Py_ssize_t i
    cdef Py_UCS4 letter
    for i in range(word.start, word.end):
        letter = character(text[i]).folded
        if letter in "aeiouy" or not "a" <= letter <= "z":
            return True
    return False


cdef int refine(Tokens tokens) except -1:
    """Find the words of each token, and the kinds that only its neighbours tell."""
    cdef Py_ssize_t i
    cdef Token* token
    cdef Token* after
    cdef str form
    for i in range(count(tokens)):
        token, after = at(tokens, i), at(tokens, i + 1)
        if token.kind == DATE and after.kind == TIME:
            token.kind = STAMP
        elif token.kind != WORD and token.kind != POSSESSIVE:
            continue
        elif token.hash == ITS or token.hash == YOUR:
            if after.flags & NEVER_POSSESSED and after.casing == LOWER and length(token) < 5:
                form = tokens.text[token.start:token.end]
                tokens.words[token.start] = form[:len(form) - 1], form[len(form) - 1:]
        elif token.has_apostrophe or (token.flags & IS_FUSED and is_fused(tokens, i)):
            form = tokens.text[token.start:token.end]
            words = (kept_words if len(form) <= LONGEST_KEPT else patterns.split_words)(form)
            if len(words) > 1:
                tokens.words[token.start] = words
    return 0


cdef bint is_fused(Tokens tokens, Py_ssize_t i) noexcept:
    """Whether a form such as "im" or "wont" is a contraction here, and no noun or name."""
    cdef Token* before = at(tokens, i - 1)
    cdef Token* token = at(tokens, i)
    cdef Token* after = at(tokens, i + 1)
    if length(token) > 4:
        return True
    if token.hash == LETS:  # with no subject before it
        return after.kind == WORD and (before.kind != WORD or before.hash in BEFORE_LETS)
    if (token.hash == CANT or token.hash == WONT) and not before.flags & BEFORE_AUXILIARY:
        if before.flags & BEFORE_NOUN or after.flags & AFTER_NOUN:
            return False
        if before.kind == WORD and before.casing == LOWER and after.kind != WORD:
            return False
    if before.flags & IS_DETERMINER and before.hash != YOUR and before.hash != ITS:
        return False
    if token.casing == UPPER and token.last != c"t":
        return after.casing == UPPER
    if token.casing == TITLE and token.last != c"t" and before.casing == TITLE:
        return before.flags & (IS_FUNCTION_WORD | IS_GREETING) != 0
    return True


def detach_final_stops(Tokens tokens not None):
    """Make a word of each full stop that an abbreviation shares with the end of its sentence."""
    cdef Tokens whole = Tokens(tokens.text)
    cdef Py_ssize_t i
    cdef Token* token
    whole.items.swap(tokens.items)
    tokens.items.reserve(count(whole) + 1)
    for i in range(count(whole)):
        token = at(whole, i)
        if (
            (token.kind == ABBREVIATION or token.kind == INITIALS)
            and (token.ends or i == count(whole) - 1)
            and tokens.text[token.end - 1] == "."
            and i > 0
            and not at(whole, i - 1).ends
        ):
            tokens.add(token.start, token.end - 1, token.kind)
            tokens.add(token.end - 1, token.end, STOP)
            tokens.items.back().ends = True
        else:
            tokens.items.push_back(token[0])
