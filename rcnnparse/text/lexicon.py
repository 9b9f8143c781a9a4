"""Closed classes of English words, in lower case unless the case matters."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Abbreviations that lead into something, and so never end a sentence.
TITLES = _words(
    "mr mrs ms messrs dr drs prof rev fr hon pres gov sen rep reps gen col maj capt cpt lt sgt "
    "cpl pvt adm cmdr supt mt ft st vs v cf viz e.g i.e eg ie a.k.a p.s p.p.s ps attn approx esp"
)
ABBREVIATIONS = TITLES | _words(
    "etc et al jr sr esq inc corp co ltd bros dept univ assn govt ave blvd rd hwy apt ste ph.d "
    "jan feb apr jun jul aug sep sept oct nov dec tue tues thu thur thurs fri "
    "lb lbs oz yr yrs hr hrs mins sq tel ext misc incl ibid calif fla"
)
MONTHS = _words("jan feb mar apr may jun jul aug sep sept oct nov dec")
# These are ordinary words too, so they abbreviate only before a number or a month.
BEFORE_NUMBER = _words("no nos vol fig figs eq p pp ch sec art para ph mar mon wed sat sun ca c")

# Prefixes that keep their hyphen. Any other hyphen is a word of its own.
PREFIXES = _words(
    "e anti bi co counter cross de ex extra inter intra macro micro mid mini mis multi neo non "
    "over post pre pro pseudo quasi re semi socio sub tri ultra un"
)

# Words written as one, with "+" at the cuts. Apostrophe-less forms that are also ordinary words
# (its, were, well, ill, id, lets) stay whole.
_FUSED = _words(
    "can+not gon+na wan+na got+ta out+ta lem+me gim+me du+n+no c'm+on y'+all 't+is 't+was "
    "i+m i+ve you+re you+ve you+ll you+d they+re they+ve they+ll they+d we+ve it+ll "
    "he+s she+s that+s what+s there+s here+s where+s who+s would+ve could+ve should+ve "
    "do+nt does+nt did+nt ca+nt wo+nt ai+nt is+nt are+nt was+nt were+nt has+nt have+nt had+nt "
    "could+nt would+nt should+nt"
)
FUSED = {word.replace("+", ""): tuple(map(len, word.split("+"))) for word in _FUSED}
# A possessive cannot come before these, so there "its" is "it's" and "your" is "you're".
NEVER_POSSESSED = _words("a an the not been so too because like going my")

# With a capital, these start a sentence far more often than they start a name.
STARTERS = _words(
    "The This That These Those There Here It He She We They You My Our Your His Her Their Its "
    "What When Where Why How Who If But However Also Although Because Please Thanks Thank"
)
# A sentence does not end in one of these.
DANGLING = _words(
    "a an the and or but nor of to with from into than my our your their its whose which because"
)
GREETINGS = _words("hi hello hey dear greetings")
SIGN_OFFS = _words("regards sincerely cheers respectfully thanks wishes")
