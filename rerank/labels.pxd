# The columns of `beliefs`: what the context network thinks of an arc, and of its likeliest rivals.
cpdef enum:
    RIVALS = 3
    LOG_CHANCE = 0  # log p(h | c)
    UNIT_SCORE = 1  # v . z
    RIVAL_HEADS = 2  # other words, the likeliest first; 0 where there is none worth naming
    RIVAL_LOG_CHANCES = RIVAL_HEADS + RIVALS
    BELIEFS = RIVAL_LOG_CHANCES + RIVALS
