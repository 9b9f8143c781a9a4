"""Lemmas as classes: rules that edit a form's two ends and then set its case (after Straka 2018).

Saved models depend on what a rule does.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libcpp.vector cimport vector

from rcnnparse.decoders.choices cimport Choices
from rcnnparse.morphology.dictionary cimport Dictionary
from rcnnparse.morphology.hashes cimport Keys, Span, key_of
from rcnnparse.rerank.kernels cimport prefetch

import re

import numpy as np

from rcnnparse.decoders.wordforms import plain
from rcnnparse.text.plain import composed, plain_spelling


cdef extern from "Python.h":
    bint is_ascii "PyUnicode_IS_ASCII"(str text)
    void* data_of "PyUnicode_DATA"(str text)


# On the perceptron's scale, for an open rule that makes a lemma known with the word's tag.
cdef float KNOWN_LEMMA = 200
cdef float USED_LEMMA = 400  # and for a listed rule that makes one of the treebank's
cdef float KNOWN_HEAD = 150  # and for one that makes a lemma of a compound's last part
cdef int SHORTEST_HEAD = 5, LONGEST_HEAD = 20
cdef float UNLISTED_TAG = 3  # on the network's scale of log-probabilities
# Its capitals and its ending are no matter of grammar.
ADDRESS = re.compile(r".@\w|://|^www\.|\w\w\.[a-z]{2,4}$").search
GROUPED = re.compile(r"\d{1,3}(?:[, ]\d{3})+(?:\.\d+)?").fullmatch


cpdef enum Case:
    KEEP  # the form's own
    LOWER
    NAME  # a capital first; the rest is the form's own, unless that is all capitals
    UPPER
    BLANK  # no lemma at all
    NUMBER  # without the marks that group its digits


cdef class Rule:
    """Cuts two strings from the ends of the lower-cased form, and adds two."""

    cdef str cut_start, add_start, cut_end, add_end
    cdef int case
    cdef bint edits

    def __init__(self, str cut_start not None, str add_start not None, str cut_end not None,
                 str add_end not None, int case):
        if not KEEP <= case <= NUMBER:
            raise ValueError("a lemma rule has an unknown case")
        self.cut_start, self.add_start = cut_start, add_start
        self.cut_end, self.add_end, self.case = cut_end, add_end, case
        self.edits = bool(cut_start or add_start or cut_end or add_end)

    cdef bint fits(self, str lowered, int least_stem):
        return not self.edits or (
            len(lowered) >= len(self.cut_start) + len(self.cut_end) + least_stem
            and lowered.endswith(self.cut_end) and lowered.startswith(self.cut_start))

    cdef bint keeps(self, str form, str lowered):
        """Whether it changes no letter or digit, and adds no capital."""
        return self.case in (BLANK, NUMBER) or self.apply(form, lowered) in (form, lowered)

    cdef str edited(self, str form):
        if not self.edits:
            return form
        stem = form[len(self.cut_start):len(form) - len(self.cut_end)]
        return self.add_start + stem + self.add_end

    cpdef str apply(self, str form, str lowered):
        if self.case == BLANK:
            return "_"
        if self.case == NUMBER:
            return form.replace(",", "").replace(" ", "") if GROUPED(form) else form
        if form is lowered and not self.edits and self.case <= LOWER:
            return form
        cdef int case = self.case
        if form != lowered and form[:1].islower():  # "eBay" and "pH" mean their capitals
            case = KEEP
        cdef str lemma = form if case == KEEP or (case == NAME and not form.isupper()) else lowered
        if self.edits:
            if len(lemma) != len(lowered):  # lowering "İ" adds a character
                lemma = lowered
            lemma = self.edited(lemma).strip() or form
        if case == NAME:
            lemma = lemma[:1].upper() + lemma[1:]
        elif case == UPPER:
            lemma = lemma.upper()
        return lemma if is_ascii(lemma) else composed(lemma)


cpdef enum Memory:  # what a word is looked up in; training forgets, to prepare for new words
    EVERYTHING
    DICTIONARY
    NOTHING


cpdef int main_tag(int upos, int xpos) noexcept:
    """The tag that rules go by: the UPOS, or the XPOS where there is none."""
    return upos if upos else -xpos


cpdef int fine_tag(int upos, int xpos) noexcept:
    return (1 << 30) + (upos << 16) + xpos


cdef class Forms:
    """Words in their plain spelling, and in lower case."""

    cdef readonly list plain, lowered

    def __init__(self, words):
        self.plain, self.lowered = list(words), list(words)
        cdef Py_ssize_t i
        for i in range(len(self.plain)):
            if not is_bare(self.plain[i]):
                self.plain[i] = form = plain_spelling(self.plain[i])
                self.lowered[i] = form.lower()


cdef bint is_bare(word) noexcept:
    """Most words are their own plain, lower-cased form, which spares two copies."""
    if type(word) is not str or not is_ascii(<str>word):
        return False
    cdef const char* letters = <const char*>data_of(<str>word)
    cdef Py_ssize_t i
    for i in range(len(<str>word)):
        if c"A" <= letters[i] <= c"Z" or letters[i] == c"&" or letters[i] < c" ":
            return False
    return True


cdef bint is_invariable(str lowered):
    """Whether a word that no table knows is a number, an abbreviation or a unit."""
    cdef Py_UCS4 last = lowered[len(lowered) - 1]
    return last.isdigit() or last == "." or (len(lowered) < 3 and lowered.islower())


cdef class Lemmatiser:
    """A form chooses among the rules that it has had with both its tags, if those are listed, else
    among those that the treebank and the dictionary give it with its main tag. An unknown form
    chooses among the open rules of its tag that fit it. Rule 0 must leave a form as it is."""

    cdef list rules  # the model's classes, and then the dictionary's other rules
    cdef Keys forms, lemmas
    cdef const int32_t[::1] known  # the rule of each entry of `forms`
    cdef dict open_rules  # by tag, then by the ending that they cut
    cdef int longest_ending
    cdef Dictionary dictionary
    cdef bint by_ending  # as `Morphology` says of `lemma_by_ending`
    cdef vector[int32_t] dictionary_rules  # their numbers in `rules`

    def __init__(self, rules, tensors, Dictionary dictionary=None):
        """`open` is [pairs, 2]: a tag, and a rule that unknown words with it may take."""
        cdef Rule rule
        self.forms, self.lemmas = Keys(tensors["keys"]), Keys(tensors["lemmas"])
        self.known, self.dictionary = tensors["known"], dictionary
        self.by_ending = "by_ending" in tensors
        used = np.concatenate([self.known, tensors["open"][:, 1], [0]])
        is_whole = len(tensors["keys"]) == len(self.known)
        if not (is_whole and 0 <= used.min() <= used.max() < len(rules)):
            raise ValueError("the lexicon does not fit the lemma rules")
        rules = list(rules)
        if dictionary is not None:
            numbers = {fields: number for number, fields in enumerate(rules)}
            for fields in dictionary.rules:
                self.dictionary_rules.push_back(numbers.get(fields, len(rules)))
                if fields not in numbers:
                    rules.append(fields)
        self.rules = [Rule(*fields) for fields in rules]
        self.open_rules = {}
        for tag, number in tensors["open"].tolist():
            rule = self.rules[number]
            self.open_rules.setdefault(tag, {}).setdefault(rule.cut_end, []).append(number)
            self.longest_ending = max(self.longest_ending, len(rule.cut_end))

    def choices(self, Forms forms not None, const int32_t[:, ::1] tags not None,
                const uint8_t[::1] memories=None, dict kin=None):
        """The words' `Choices`, a prior for each choice, and the words that no table knows.

        `kin` lists, for a UPOS, those whose lemmas serve if no table has a form with it.
        """
        cdef Py_ssize_t count = len(forms.lowered), i
        if tags.shape[0] != count or (memories is not None and memories.shape[0] != count):
            raise ValueError("there must be one tag per word")
        starts = np.zeros(count + 1, np.int32)
        cdef int32_t[::1] ends = starts[1:]
        cdef vector[int32_t] found
        cdef vector[float] priors
        cdef list unknown = []
        cdef size_t before, j
        cdef uint32_t key
        cdef int memory, tag
        cdef float used_lemma = 100 if self.by_ending else USED_LEMMA  # as such a model was tuned
        cdef int32_t[2] other = [0, 0]
        cdef str word
        for i in range(count):
            word, before = forms.lowered[i], found.size()
            tag = main_tag(tags[i, 0], tags[i, 1])
            memory = EVERYTHING if memories is None else memories[i]
            if not is_ascii(word) and plain(word) is not word:  # "’s" is far rarer than "'s"
                self.add_known(plain(word), &tags[i, 0], memory, found)
                if found.size() > before:
                    forms.plain[i] = plain(forms.plain[i])
                    forms.lowered[i] = word = plain(word)
            if found.size() == before:
                self.add_known(word, &tags[i, 0], memory, found)
            if found.size() == before and kin and not self.by_ending:
                for other[0] in kin.get(tag, ()):
                    self.add_known(word, other, memory, found)
            if not self.by_ending and self.capitalises(found, before) and forms.plain[i] == word:
                self.prefer_listed_case(word, &tags[i, 0], before, found)
            if found.size() > before + 1:  # "podes" is far oftener of "poder" than of "podar"
                priors.resize(before)
                for j in range(before, found.size()):
                    key = key_of(self.rule(found[j]).edited(word), tag)
                    priors.push_back(used_lemma * self.lemmas.has(key))
            elif found.size() == before and (word.isalpha() or not ADDRESS(word)):
                unknown.append(i)
                priors.resize(before)
                self.add_open(forms.plain[i], word, tag, found, priors)
                if memory != NOTHING and self.dictionary is not None and not self.by_ending:
                    self.add_head(word, tag, before, found, priors)
            if found.size() == before:
                found.push_back(0)
            ends[i] = found.size()
        priors.resize(found.size())
        classes, merits = np.empty(found.size(), np.int32), np.empty(found.size(), np.float32)
        cdef int32_t[::1] classes_out = classes
        cdef float[::1] merits_out = merits
        for i in range(classes_out.shape[0]):
            classes_out[i], merits_out[i] = found[i], priors[i]
        return Choices(starts, classes, len(self.rules)), merits, unknown

    def apply(self, Forms forms not None, const int32_t[::1] chosen not None):
        """Each word's lemma by its rule."""
        cdef Py_ssize_t i
        if chosen.shape[0] != len(forms.plain):
            raise ValueError("there must be one rule per word")
        return [self.rule(chosen[i]).apply(forms.plain[i], forms.lowered[i])
                for i in range(chosen.shape[0])]

    def discourage(self, sentences, float[:, :] scores not None, float[:, :] fine not None,
                   const int32_t[::1] usual not None, int name_tag, int noun_tag):
        """Lowers, in `scores` [words, UPOS], each tag that a word of the dictionary has neither
        there nor in the treebank. A capital may make a name of any word, but at the start of a
        sentence only of a bare noun: "Daisy", and not "Tulips".

        An XPOS in `fine` [words, XPOS] goes down with its `usual` [XPOS] UPOS.
        """
        cdef Py_ssize_t row = 0
        cdef int tags = scores.shape[1], tag, rivals
        cdef vector[float] costs = vector[float](tags)
        cdef float best
        cdef bint is_first
        if (self.dictionary is None or usual.shape[0] > fine.shape[1]
                or not scores.shape[0] == fine.shape[0] == sum(map(len, sentences))):
            raise ValueError("there must be a dictionary, and one row of scores per word")
        for words in sentences:
            is_first = True
            for word in words:
                prefetch(&scores[min(row + 8, scores.shape[0] - 1), 0], tags * sizeof(float))
                best, rivals = scores[row, 0], 0
                for tag in range(tags):
                    best = max(best, scores[row, tag])
                for tag in range(tags):
                    rivals += scores[row, tag] > best - 2 * UNLISTED_TAG
                # Few words' tags are in doubt.
                if rivals > 1 and self.find_unlisted(word, is_first, name_tag, noun_tag, costs):
                    for tag in range(tags):
                        scores[row, tag] -= costs[tag]
                    for tag in range(usual.shape[0]):
                        fine[row, tag] -= costs[usual[tag]] if 0 <= usual[tag] < tags else 0
                is_first, row = False, row + 1

    cdef bint find_unlisted(self, str word, bint is_first, int name_tag, int noun_tag,
                            vector[float]& costs) except -1:
        """Fills each UPOS's cost, unless the dictionary lacks the word."""
        cdef str lowered = word.lower()
        cdef Span rows = self.dictionary.look_up(lowered)
        cdef int tags = costs.size(), tag, row
        if rows.start == rows.end:
            return False
        for tag in range(tags):
            costs[tag] = UNLISTED_TAG * (not self.forms.has(key_of(lowered, tag)))
        for row in range(rows.start, rows.end):
            if self.dictionary.readings[row, 0] < tags:
                costs[self.dictionary.readings[row, 0]] = 0
        if 0 <= name_tag < tags and word != lowered and (
                not is_first or self.is_lemma(lowered, noun_tag)):
            costs[name_tag] = 0
        return True

    def right_choices(self, Forms forms not None, Choices choices not None, list lemmas not None,
                      const int32_t[::1] gold not None):
        """For training: `gold` [words] if it is a choice, else one with the same lemma, else -1."""
        cdef Py_ssize_t i, j
        cdef int number
        if not len(forms.plain) == choices.word_count == len(lemmas) == gold.shape[0]:
            raise ValueError("there must be one lemma per word")
        result = np.full(gold.shape[0], -1, np.int32)
        cdef int32_t[::1] right = result
        for i in range(gold.shape[0]):
            for j in range(choices._starts[i], choices._starts[i + 1] if gold[i] >= 0 else 0):
                number = choices._classes[j]
                if number == gold[i] or (
                    right[i] < 0
                    and self.rule(number).apply(forms.plain[i], forms.lowered[i]) == lemmas[i]
                ):
                    right[i] = number
        return result

    cdef inline Rule rule(self, int number):
        if not 0 <= number < len(self.rules):
            raise ValueError("a lemma rule is out of range")
        return <Rule>self.rules[number]

    cdef int add_known(self, str word, const int32_t* tags, int memory,
                       vector[int32_t]& found) except -1:
        cdef size_t before = found.size()
        cdef int tag = main_tag(tags[0], tags[1]), row
        cdef Span rows
        if memory == EVERYTHING:
            rows = self.forms.find(key_of(word, fine_tag(tags[0], tags[1])))
            if rows.start == rows.end:
                rows = self.forms.find(key_of(word, tag))
            else:
                memory = NOTHING
            for row in range(rows.start, rows.end):
                self.offer(self.known[row], word, before, found)
        if memory != NOTHING and self.dictionary is not None:
            rows = self.dictionary.look_up(word)
            for row in range(rows.start, rows.end):
                if self.dictionary.readings[row, 0] == tag:
                    self.offer(self.dictionary_rules[self.dictionary.readings[row, 1]], word,
                               before, found)
        return 0

    cdef bint capitalises(self, vector[int32_t]& found, size_t before) noexcept:
        cdef size_t i
        for i in range(before, found.size()):
            if (<Rule>self.rules[found[i]]).case in (NAME, UPPER):
                return True
        return False

    cdef int prefer_listed_case(self, str word, const int32_t* tags, size_t before,
                                vector[int32_t]& found) except -1:
        """A word in lower case gets no capital from a title that the treebank has it in."""
        cdef vector[int32_t] listed
        self.add_known(word, tags, DICTIONARY, listed)
        if listed.size() and not self.capitalises(listed, 0):
            found.resize(before)
            found.insert(found.end(), listed.begin(), listed.end())
        return 0

    cdef int offer(self, int number, str word, size_t before, vector[int32_t]& found) except -1:
        cdef size_t i
        for i in range(before, found.size()):
            if found[i] == number:
                return 0
        if (<Rule>self.rules[number]).fits(word, 0):  # if not, two words share a hash
            found.push_back(number)
        return 0

    cdef int add_open(self, str form, str word, int tag, vector[int32_t]& found,
                      vector[float]& priors) except -1:
        cdef dict tag_rules = self.open_rules.get(tag)
        cdef int length
        cdef Rule rule
        if tag_rules is None or not word:
            return 0
        cdef bint keeps_form = not self.by_ending and is_invariable(word)
        for length in range(min(self.longest_ending, len(word) - 1) + 1):
            for number in tag_rules.get(word[len(word) - length:], ()):
                rule = self.rules[number]
                if rule.fits(word, 1) and (not keeps_form or rule.keeps(form, word)):
                    found.push_back(number)
                    priors.push_back(KNOWN_LEMMA * self.is_lemma(rule.edited(word), tag))
        return 0

    cdef int add_head(self, str word, int tag, size_t before, vector[int32_t]& found,
                      vector[float]& priors) except -1:
        """A compound inflects as its last part does: the longest that the dictionary has."""
        cdef int start, row, number
        cdef size_t i
        cdef Span rows
        cdef Rule rule
        cdef bint is_found = False
        for start in range(max(2, len(word) - LONGEST_HEAD), len(word) - SHORTEST_HEAD + 1):
            rows = self.dictionary.look_up(word[start:])
            for row in range(rows.start, rows.end):
                number = self.dictionary_rules[self.dictionary.readings[row, 1]]
                rule = self.rules[number]
                if self.dictionary.readings[row, 0] != tag:
                    continue
                is_found = True
                if rule.cut_start or rule.add_start or not rule.fits(word[start:], 1):
                    continue
                self.offer(number, word, before, found)
                priors.resize(found.size())
                for i in range(before, found.size()):
                    if self.rule(found[i]).edited(word) == rule.edited(word):
                        priors[i] = max(priors[i], KNOWN_HEAD)
            if is_found:
                break
        return 0

    cpdef bint is_lemma(self, str lowered, int tag) noexcept:
        """Whether the treebank or the dictionary has it as one, with this tag."""
        cdef int row, number
        cdef Span rows = Span(0, 0)
        if self.dictionary is not None:
            rows = self.dictionary.look_up(lowered)
        for row in range(rows.start, rows.end):
            number = self.dictionary_rules[self.dictionary.readings[row, 1]]
            if self.dictionary.readings[row, 0] == tag and not (<Rule>self.rules[number]).edits:
                return True
        return self.lemmas.has(key_of(lowered, tag))
