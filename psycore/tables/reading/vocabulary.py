"""What labs call their columns, files and special cells.

Unlike the hints behind suggestions, these decide what a table holds: a change here can change a certificate's data.
"""

import re

FEW_LEVELS = 12  # more different numbers than this are seldom a design's conditions

PERSON = re.compile(
    r"(?i)(^|[._ ])(participant|subj(ect)?|sub|observer|person|worker|proband|pp|vpn?|[ps]?id|prolific_?pid|srid"
    r"|versuchsperson|teilnehmer|sujet|sujeto|participante|proefpersoon)"
    r"([._ -]?(private |public )?(id|nr|no|num(ber)?|code|name))?$"
)
SESSION = re.compile(r"(?i)^(sess(ion)?|run|day|visit|part)[._ -]?(id|nr|no|num(ber)?)?$")
ITEM_NAME = re.compile(r"(?i)^(item|stim(ulus)?|block|list|group|cond(ition)?|code)[._ -]?(id|nr|no|num(ber)?)?$")
CODE_NAME = re.compile(r"(?i)item|code|question|frage|(?<![a-z])id$")
# Words are parted by anything but letters, or by a capital: key_resp.rt, ProbeRT.
MEASURE = re.compile(
    r"(?i:(?<![a-z])(rts?|acc(uracy)?|corr(ect)?(?!.(ans|key|resp))|zeit)(?![a-z])|rea[ck]tion|latency"
    r"|resp(onse)?.?time|rating|score|confidence)|[a-z]RT"
)
NOT_TRIALS = re.compile(
    r"(?i)(?<![a-z])(conditions|conds?|stim(ul[a-z]+|s)?|demographics?|demog?|participants|subjects|meta(data)?|settings"
    r"|param(eter)?s|config|readme|codebook|dictionary|description|notes|scans|sessions|gaze|physio)(?![a-z])"
    r"|(trial|stim|word|item).?(list|types)|eye.?track"
)
# These may have the very columns of the trials.
SET_APART = re.compile(
    r"(?i)(?<![a-z])(summary|means|averages|aggregated?|overview|(by|per).(subject|participant)|mittelwerte|auswertung"
    r"|übersicht|template|vorlage|excluded|ausgeschlossen)(?![a-z])"
)
# A level that is set apart from the numbered ones.
NAMED_LEVEL = re.compile(
    r"(?i)pra[ck]|train|warm|[uü]bung|base|control|catch|neutral|filler|pilot|test|sham|placebo|blank"
)
LETTERED = re.compile(r"\d+[-_]?[^\W\d]+\d*|[^\W\d]+[-_]?\d+|\d+[-_]\d+")  # 12b, P12, 12_2
NO_VALUE = re.compile(
    r"(?i)[\W_]*|x+|n[./]?[adr]\.?|k\.? ?a\.?|dk|nan|null|none|undefined|[-+]?inf(inity)?|#.*|.*time.?(d.)?out.*|miss.*"
    r"|no.?(resp|answ|key|data|val|press|click|input|entry|reac|rt|opin|idea).*"
    r"|too.?(slow|late|fast|early).*|(slow|late|error|err|skip(ped)?|invalid|unknown)"
    r"|(do not|don.?t) know|not .*|prefer not.*|refused|zu .*|keine? ?(an|rea|tast|dat|wert).*|fehl.*|wei(ß|ss) nicht"
    r"|(begin|start|end)( .*)?"
)


def no_value(cell: object) -> bool:
    """Whether a word among numbers says that there is no number, as timeout does."""
    return bool(NO_VALUE.fullmatch(str(cell)))


def names_a_level(cell: object) -> bool:
    """Whether a word among numbers could be a label. A mistyped number, such as 'about 0.5', is none."""
    word = str(cell)
    mistyped = re.search(r"\d", word) and not (LETTERED.fullmatch(word) or NAMED_LEVEL.match(word))
    return not (mistyped or no_value(word))


def shape(text: str) -> str:
    """What P1 and P12 have in common."""
    return re.sub(r"\d+", "0", text)
