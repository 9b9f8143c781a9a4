"""Cut text of any language into tokens, as a treebank does.

Text is first cut into atoms: runs of characters that the treebank almost never parts. They are
whole words in Portuguese, syllables in Vietnamese and a letter or two in Thai. A classifier then
decides each join between two atoms that is in doubt. Such a join is flagged on its first atom.
"""

from libc.stdint cimport uint8_t, uint32_t

from rcnnparse.decoders.weights cimport MAX_FEATURES, Features, add1, add2, add3, add4
from rcnnparse.text.tokenization.classifier cimport (
    RATES, Classifier, Evidence, Examples, Table, look_up
)
from rcnnparse.text.tokenization.tokens cimport (
    CASELESS, DIGIT, IGNORED, INVISIBLE, LINK, MARK, PICTURE, SPACE, Character, Token, Tokens, at,
    character, count, length, mix,
)

cdef enum:
    LONGEST = 10  # atoms in a word that is looked up

# What a key is about, in the table of doubts or of counts.
cdef enum:
    TOUCHING = 1  # two classes of character
    APART  # the same, with a space between
    AFTER  # a letter
    BEFORE
    AS_WORD  # some atoms

cdef enum Join:
    JOIN
    CUT
    ASK


cdef inline uint32_t class_of(const Character* found) noexcept:
    return 1 << 24 | found.script if found.category <= CASELESS else found.folded


cdef inline uint32_t pair_key(const Character* left, const Character* right, bint apart) noexcept:
    return mix(mix(APART if apart else TOUCHING, class_of(left)), class_of(right))


cdef inline bint are_alike(const Character* left, const Character* right) noexcept:
    return left.category <= DIGIT and class_of(left) == class_of(right)


cdef inline bint is_flag_half(Py_UCS4 code) noexcept:
    return 0x1F1E6 <= <uint32_t>code <= 0x1F1FF


def observe_pairs(Tokens gold not None, Evidence pairs not None, Evidence letters not None):
    """Note which classes of character break the habit of a cut at each space and at no letter,
    and which letters are ever cut from the one before or after them.
    """
    cdef const Character* left = NULL
    cdef const Character* right
    cdef Py_ssize_t index, i
    cdef Token* token
    cdef bint apart = False, is_cut
    for index in range(count(gold)):
        token = at(gold, index)
        for i in range(token.start, token.end):
            right = character(gold.text[i])
            if right.category == SPACE:
                apart = True
            if right.category in (MARK, IGNORED, INVISIBLE, SPACE):
                continue
            is_cut = i == token.start
            if left != NULL and apart:
                pairs.add(pair_key(left, right, True), not is_cut, True)
            elif left != NULL and are_alike(left, right):
                pairs.add(pair_key(left, right, False), is_cut, True)
                letters.add(mix(AFTER, left.folded), is_cut, True)
                letters.add(mix(BEFORE, right.folded), is_cut, True)
            left, apart = right, False
        apart = token.spaced


cdef class Atomiser:
    """`doubts` holds the pairs of classes that are in doubt, and the letters that never are.

    Each match that `find_whole_tokens` gives is one token.
    """

    cdef object find_whole_tokens
    cdef Table doubts
    cdef int first_space  # the categories from this one on separate words

    def __init__(self, doubts, find_whole_tokens, bint keeps_invisible):
        self.find_whole_tokens = find_whole_tokens
        self.doubts = Table(doubts, [1] * len(doubts))
        self.first_space = SPACE if keeps_invisible else INVISIBLE

    cdef Join join(self, const Character* left, const Character* right, bint apart) noexcept:
        if apart:
            return ASK if look_up(self.doubts, pair_key(left, right, True)) else CUT
        if not are_alike(left, right):
            return ASK
        if (
            not look_up(self.doubts, pair_key(left, right, False))
            or look_up(self.doubts, mix(AFTER, left.folded))
            or look_up(self.doubts, mix(BEFORE, right.folded))
        ):
            return JOIN
        return ASK

    def atoms(self, str text not None):
        cdef Tokens atoms = Tokens(text)
        cdef Py_ssize_t done = 0
        for whole in self.find_whole_tokens(text):
            if whole.start() < done or (whole.start() and text[whole.start() - 1] == "\u200d"):
                continue
            self.add_atoms(atoms, done, whole.start())
            done = whole.end()
            while done < len(text) and character(text[done]).category in (MARK, IGNORED):
                done += 1
            atoms.add(whole.start(), done, LINK if whole.lastgroup in ("link", "handle") else 0)
        self.add_atoms(atoms, done, len(text))
        return atoms

    cdef int add_atoms(self, Tokens atoms, Py_ssize_t first, Py_ssize_t last) except -1:
        cdef str text = atoms.text
        cdef const Character* left = NULL  # the last character that is no mark
        cdef const Character* right
        cdef Py_ssize_t i, start = -1, end = -1
        cdef Join join
        for i in range(first, last):
            right = character(text[i])
            if right.category >= self.first_space:
                continue
            if start < 0:
                start = i
            elif end == i and right.category in (MARK, IGNORED, INVISIBLE):
                end += 1
                continue
            elif end == i and (
                left.category in (IGNORED, INVISIBLE)
                or (right.category == PICTURE and text[i - 1] == "\u200d")
                or (start == i - 1 and is_flag_half(text[start]) and is_flag_half(text[i]))
            ):
                pass
            else:
                join = self.join(left, right, end < i)
                if join != JOIN:
                    atoms.add(start, end, 0)
                    atoms.items.back().flags = join == ASK
                    start = i
            left, end = right, i + 1
        if start >= 0:
            atoms.add(start, end, 0)
        return 0


cdef struct Match:  # a run of atoms that was a word in training
    uint32_t key
    uint8_t size
    uint8_t counts


cdef inline uint32_t identity(const Token* atom) noexcept:
    return atom.hash + atom.spaced


cdef inline uint32_t look(const Token* atom) noexcept:
    return atom.shape + atom.spaced


cdef inline uint32_t sort(const Token* atom) noexcept:
    return 2 * atom.category + atom.spaced


cdef inline uint32_t extended(uint32_t key, Tokens atoms, Py_ssize_t first, int size) noexcept:
    """The key of `size` atoms, from that of all but the last."""
    if size == 1:
        return mix(AS_WORD, at(atoms, first).hash)
    return mix(key + at(atoms, first + size - 2).spaced, at(atoms, first + size - 1).hash)


cdef inline int rate(uint8_t counts) noexcept:
    return (counts - 1) % RATES + 1 if counts else 0


cdef class Reading:
    """A text's atoms, with the known words among them."""

    cdef Tokens atoms
    cdef Table counts
    cdef Match matches[2 * LONGEST][LONGEST]  # for each atom, by size: the words that start there

    def __init__(self, Tokens atoms not None, Table counts not None):
        self.atoms, self.counts = atoms, counts

    cdef inline Match* match(self, Py_ssize_t first, int size) noexcept:
        # A ring, which holds the atoms near the join being decided.
        return &self.matches[first % (2 * LONGEST)][size - 1]

    cdef void find_words(self, Py_ssize_t first) noexcept:
        cdef uint32_t key = 0
        cdef int size
        cdef Match* match
        cdef bint is_open = first < count(self.atoms) and (
            at(self.atoms, first).flags or at(self.atoms, first - 1).flags
        )
        for size in range(1, LONGEST + 1):
            match = self.match(first, size)
            match.size, match.counts = size, 0
            if is_open:
                key = extended(key, self.atoms, first, size)
                match.key, match.counts = key, look_up(self.counts, key)
                is_open = at(self.atoms, first + size - 1).flags

    cdef void describe_atoms(self, Features* out, Py_ssize_t i) noexcept:
        """The atoms around the join before atom `i`."""
        cdef Token* a = at(self.atoms, i - 3)
        cdef Token* b = at(self.atoms, i - 2)
        cdef Token* left = at(self.atoms, i - 1)
        cdef Token* right = at(self.atoms, i)
        cdef Token* y = at(self.atoms, i + 1)
        cdef Token* z = at(self.atoms, i + 2)
        cdef uint32_t sorts = sort(left) << 8 | right.category
        cdef uint32_t after = look_up(self.counts, mix(AFTER, left.hash + right.shape))
        cdef uint32_t before = look_up(self.counts, mix(BEFORE, look(left) + right.hash))
        add1(out, left.spaced)
        add1(out, sorts)
        add3(out, sorts, sort(b), sort(right))
        add4(out, sorts, sort(b), sort(right), sort(y))
        add2(out, sorts, identity(b))
        add1(out, identity(left))
        add2(out, left.spaced, right.hash)
        add2(out, left.spaced, identity(right))
        add2(out, sorts, y.hash)
        add3(out, left.spaced, identity(a), identity(b))
        add2(out, identity(b), identity(left))
        add2(out, identity(left), right.hash)
        add3(out, left.spaced, identity(right), y.hash)
        add3(out, left.spaced, identity(y), z.hash)
        add3(out, identity(a), identity(b), identity(left))
        add3(out, identity(b), identity(left), right.hash)
        add3(out, identity(left), identity(right), y.hash)
        add4(out, left.spaced, identity(right), identity(y), z.hash)
        add4(out, identity(b), identity(left), identity(right), y.hash)

        add2(out, look(left), look(right))
        add3(out, look(b), look(left), look(right))
        add3(out, look(left), look(right), look(y))
        add4(out, look(b), look(left), look(right), look(y))
        add4(out, look(a), look(b), look(left), look(right))
        add4(out, look(left), look(right), look(y), look(z))
        add2(out, identity(left), look(right))
        add2(out, look(left), identity(right))
        add3(out, identity(b), identity(left), look(right))
        add3(out, look(left), identity(right), identity(y))
        add3(out, identity(left), identity(right), look(y))
        add4(out, look(left), min(length(left), 6), look(right), min(length(right), 6))
        add4(out, look(left), min(length(left), 6), look(right), look(y))
        add4(out, look(b), min(length(b), 6), look(left), look(right))
        add4(out, look(left), look(right), look(y), min(length(y), 6))
        add3(out, sorts, left.suffix, right.first)
        add3(out, sorts, left.last, right.first)
        add3(out, sorts, left.first, right.first)
        add3(out, sorts, left.last, right.last)
        add4(out, sorts, left.hash == right.hash, left.first == right.first,
             left.last == right.last)

        add2(out, sorts, after)
        add2(out, sorts, before)
        add3(out, sorts, after, before)
        add3(out, sorts, rate(after), rate(before))

    cdef void describe_chunk(self, Features* out, Py_ssize_t i) noexcept:
        """All that lies between the join and the nearest spaces, if they are near."""
        cdef uint32_t left = 0, left_look = 0, right = 0, right_look = 0
        cdef Py_ssize_t k
        for k in range(i - 1, i - 1 - LONGEST, -1):
            left = mix(left, identity(at(self.atoms, k)))
            left_look = mix(left_look, look(at(self.atoms, k)))
            if at(self.atoms, k - 1).spaced:
                break
        else:
            left = left_look = 0
        for k in range(i, i + LONGEST):
            right = mix(right, at(self.atoms, k).hash)
            right_look = mix(right_look, at(self.atoms, k).shape)
            if at(self.atoms, k).spaced:
                break
        else:
            right = right_look = 0
        add2(out, left, right)
        add2(out, left, right_look)
        add2(out, left_look, right)
        add2(out, left_look, right_look)
        add2(out, left_look, at(self.atoms, i).shape)

    cdef void describe_words(self, Features* out, Py_ssize_t i, Py_ssize_t first) noexcept:
        """The known words that end at the join, start at it or cross it. The token in hand has
        run from atom `first` so far."""
        cdef Match none = Match(0, 0, 0)
        cdef Match left = none, right = none, so_far = none, going_on = none
        cdef Match longest = none, surest = none
        cdef Match* match
        cdef uint32_t sorts = sort(at(self.atoms, i - 1)) << 8 | at(self.atoms, i).category
        cdef int size, back, rival = 0
        for size in range(1, LONGEST + 1):
            if self.match(i, size).counts:
                right = self.match(i, size)[0]
        for back in range(1, min(i, <Py_ssize_t>LONGEST) + 1):
            if self.match(i - back, back).counts:
                left = self.match(i - back, back)[0]
                if i - back == first:
                    so_far = left
            for size in range(back + 1, LONGEST + 1):
                match = self.match(i - back, size)
                if not match.counts:
                    continue
                if size > longest.size:
                    longest = match[0]
                if rate(match.counts) >= rate(surest.counts):
                    surest = match[0]
                if i - back == first and rate(match.counts) >= rate(going_on.counts):
                    going_on = match[0]
        # A sure word that starts just after the join competes for the atom that follows it.
        for size in range(2, LONGEST + 1):
            rival = max(rival, rate(self.match(i, size).counts))
        size = min(i - first, 6)
        add3(out, sorts, left.size, left.counts)
        add3(out, sorts, right.size, right.counts)
        add3(out, sorts, longest.size, longest.counts)
        add3(out, sorts, surest.size, surest.counts)
        add3(out, sorts, size, so_far.counts)
        add3(out, sorts, going_on.size, going_on.counts)
        add4(out, sorts, left.size, right.size, longest.size)
        add4(out, sorts, rate(left.counts), rate(right.counts), rate(surest.counts))
        add4(out, sorts, rate(so_far.counts), rival, rate(going_on.counts))
        add4(out, size, rate(so_far.counts), rate(going_on.counts), right.size)
        add4(out, sorts, size, rival, rate(surest.counts))
        add2(out, so_far.key, going_on.size > 0)
        add2(out, left.key, longest.size > 0)
        add2(out, right.key, longest.size > 0)
        add2(out, so_far.key, right.key)
        add2(out, so_far.key, right.size)
        add2(out, size, right.key)
        add2(out, going_on.key, size)

    cdef Tokens read(self, Classifier classifier, Examples examples):
        """Decide the joins with the classifier, or else learn from those that are marked."""
        cdef Tokens atoms = self.atoms, tokens = Tokens(atoms.text)
        cdef uint32_t hashes[MAX_FEATURES]
        cdef Features features = Features(&hashes[0], 0)
        cdef Py_ssize_t i, first = 0
        cdef Token* left
        cdef bint is_cut
        self.find_words(0)
        for i in range(1, count(atoms) + 1):
            self.find_words(i)
            left = at(atoms, i - 1)
            is_cut = True
            if left.flags:
                features.count = 0
                self.describe_atoms(&features, i)
                self.describe_chunk(&features, i)
                self.describe_words(&features, i, first)
                if examples is not None:
                    is_cut = left.ends
                    examples.add_yes_or_no(&features, is_cut)
                else:
                    is_cut = classifier.score(&features) >= 0
            if is_cut:
                if left.kind == LINK:
                    tokens.add(left.start, left.end, LINK)
                else:
                    tokens.add_any(at(atoms, first).start, left.end)
                first = i
        return tokens


def segment(Tokens atoms not None, Classifier classifier not None):
    """The tokens that the atoms make."""
    return Reading(atoms, classifier.counts).read(classifier, None)


def observe(Tokens atoms not None, Evidence evidence not None):
    """Note how often each run of atoms is a word, and each atom is cut from its neighbour."""
    cdef Py_ssize_t first
    cdef uint32_t key = 0
    cdef int size
    cdef Token* atom
    cdef Token* right
    cdef bint is_whole, is_cut
    for first in range(count(atoms)):
        atom, right = at(atoms, first), at(atoms, first + 1)
        if atom.flags:
            evidence.add(mix(AFTER, atom.hash + right.shape), atom.ends, True)
            evidence.add(mix(BEFORE, look(atom) + right.hash), atom.ends, True)
        elif not at(atoms, first - 1).flags:
            continue
        is_whole = at(atoms, first - 1).ends or not at(atoms, first - 1).flags
        for size in range(1, LONGEST + 1):
            atom = at(atoms, first + size - 1)
            key, is_cut = extended(key, atoms, first, size), atom.ends or not atom.flags
            evidence.add(key, is_whole and is_cut, is_whole and is_cut)
            is_whole = is_whole and not is_cut
            if not atom.flags:
                break


def word_key(Tokens atoms not None):
    """The key under which the counts hold the word that these atoms make."""
    cdef uint32_t key = 0
    cdef int size
    for size in range(1, count(atoms) + 1):
        key = extended(key, atoms, 0, size)
    return key


def add_examples(Tokens atoms not None, Table counts not None, Examples examples not None):
    Reading(atoms, counts).read(None, examples)
