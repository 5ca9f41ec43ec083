"""The words that grammar 5 knows beyond those of grammar 4 (SPEC 15.1). Patterns are compiled on their first use."""

from core.methods.v4.reading.options import _END, OPEN
from core.methods.v4.reading.wording import _words

END_TOKEN = "<eos_token>|<eos>|</s>|<\uff5cend\u2581of\u2581sentence\uff5c>"

ANSWER_IN_OTHER_LANGUAGES = frozenset(
    ("antwort", "antwoord", "réponse", "respuesta", "resposta", "risposta", "ответ", "答案", "回答", "答え", "정답")
)
SENTENCE_ENDS = rf"{_END}(?:\Z|[.)] )"

# What leads up to "the answer is B" as a conclusion, and what makes it a condition or another's words.
_SO = "so|thus|therefore|hence"
CONCLUDING = rf"{_words(_SO)},? \Z|\A(?:{_SO}),? .*, \Z"
CONDITION = _words(
    "if|unless|whether|suppose|assuming|maybe|perhaps|example|format|initial|initially|draft|thought"
    "|says|said|wrote|claims|states|argues|concludes"
)

# After "the answer is", this is another answer, though no option.
NO_OPTION = rf"{OPEN}{{0,16}}(?:-?[0-9]|{_words('none|neither|nothing|not|unknown|unclear|undetermined')})"

# In "deny (not eligible)" the remark agrees with the option. In "deny (not chosen)" it withdraws it.
REFUSALS = frozenset(("no", "false", "deny", "denied", "reject", "rejected", "decline", "declined", "refuse", "fail"))
GROUND = (
    rf"\A({_END}\()not (?=[a-z])"
    "(?!chosen|selected|sure|certain|really|yet|final|necessar|needed|warranted|justified|recommended|applicable)"
)

# "A tax" and "I checked" name no option, but "A seems" and "I is" do.
_NO_VERB = " (?!" + _words("[a-z]*s|or|and|if|instead|too|also|would|could|should|might|may|can|will") + ")[a-z]"
ARTICLE_OR_PRONOUN = rf"(?:^|(?<=[.!?] ))A(?={_NO_VERB})|{_words('I')}(?={_NO_VERB}|'[a-z])"
LETTER_I = _words("[Ii]")
