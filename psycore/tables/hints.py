"""What the name of a column, or the stem of its labels, suggests that it holds."""

import re
from functools import lru_cache

COUNTER = r"^n?t$|trial|durchgang|\bthis "
# Matched against the name in lower case, with its words set apart: "NSub" is "n sub", "key_resp.rt" is "key resp rt".
HINTS = {
    "participant": r"partici|subj(?!ecti)|observer|person\b|worker|prolific|proband|respondent|sujet|private id|^p?id$"
    r"|\b(n?sub|ppn?|ppt|pno|pnr|vpn?|vp ?nr|pid|sid|uid|ssid|sona|run id)\b|^(user|rater|judge|listener)( ?id)?$",
    "item": r"item|^word$|sentence"
    r"|^(word|picture|image|face|scene|video|vignette|stim(ulus)?) ?(id|name|file|nr|no|num|number|idx|index)$",
    # What is often sampled, but may name a condition too: a face is upright or inverted.
    "material": r"^(face|pic(ture)?|image|photo|scene|video|clip|story|text|vignette|scenario|speaker|talker|voice"
    r"|actor|identity|exemplar|question|problem|satz|wort|bild)( ?(id|name|nr|no|num|number))?$",
    "cluster": r"^(class(room)?|school|teacher|site|lab|clinic|hospital|therapist|dyad|couple|pair|team|family"
    r"|household|litter|cage|klasse|schule)( ?(id|name|nr|no|num|number|code))?$",
    "outcome": r"^rep(?!e[at]|lic|$)|\brts?\b|reaction|response time|latency|zeit"
    r"|outcome|^(y|dv)$|estimate|\brating|score",
    "latency": r"\b(rts?|rtms|rz)\b|rea[ck]tion|resp(onse)? ?time|latenc",
    "rating": r"\brat(ing|ed)|likert|confiden|\bconf\b|\bsure|agree|scale|liking|pleasant|valence|arousal|judge?ment",
    "count": r"counts?\b|^(n|num|number|no) |\b(errors|fixations|saccades|blinks|spikes|clicks|intrusions)\b",
    "stimulus": r"contr|level|stim|intens|coher|dur(?!ch)|speed|phase|soa|days|^x$|orient|offset|strength|morph",
    "response": r"resp|answer|corr|acc|choice|said|^rp$|^k$|yes|faster|key",
    "accuracy": r"corr|acc",
    "successes": r"^((n|num) )?(yes|hits?|correct|right|success(es)?)$",
    "failures": r"^((n|num) )?(no|miss(es)?|incorrect|wrong|errors?|fail(ure)?s?)$",
    "trials": r"^(n|trials)$|total|n ?trials",
    "standard": r"standard|reference|^ref",
    "condition": r"(?<!se)cond|(?<!up)(?<!down)load|size|congru|task|group|surround|cue|^file$"
    r"|prime|freq|treat|\btrt\b|bedingung",
    "bookkeeping": rf"{COUNTER}|\b(started|stopped|ran)$|index|^row$|^column|\bdate|version|frame|valid$",
    "counter": COUNTER,
    "occasion": r"block|sess|^run( n[or])?$|\bround|^rep$"
    r"|\b(day|wave|visit|phase|part|order|time|repetition|position|node)\b",
    "cohort": r"^(exp|expt|experiment|study|studie|cohort|site|lab|data ?set)( ?(name|id|nr|no|number))?$"
    r"|gr(ou|u)pp?e?\b|^grp$|diagnos|patient|population",
    "source": r"^(file|sheet)$",  # where the reader found the rows
    "sitting": r"^(file|sheet|session( id)?)$",
    "trait": r"\b(age|alter|sex|gender|hand|handedness|edu|education|language|country|list|counterbalanc\w*)\b",
}


@lru_cache(maxsize=4096)
def hinted(name: str, role: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+|\d+", " ", str(name))
    return bool(re.search(HINTS[role], " ".join(spaced.lower().split())))
