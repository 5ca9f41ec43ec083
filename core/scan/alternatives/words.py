"""The words by which a prompt's parts are known. Those that forbid an edit are in several languages."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    """Return the pattern of any of these whole words. `_` is a space, and `*` is any ending."""
    choices = "|".join(words.split()).replace("_", " ").replace("*", r"\w*")
    return re.compile(rf"(?<![A-Za-z])(?:{choices})(?![A-Za-z])", re.IGNORECASE)


FORM = _any_of(
    """format* form structure* template schema shape layout like_this as_follows exactly
    formato formular plantilla estructura modèle struktur vorlage 格式 形式"""
)
ANSWERING = _any_of(
    """answer* reply replies respon[ds]* outputs? returns? write print emit produce provide give end finish begin start
    respuesta* resposta* répon* antwort* ausgabe rispo* salida saída sortie 回答 输出 出力 回复"""
)
ANSWER_NAME = _any_of(
    """a answer reply response output result decision verdict label category class classification intent sentiment
    score rating grade reason* rationale explanation thoughts? action observation confidence summary assistant
    respuesta resposta réponse antwort risposta categoría categoria catégorie kategorie 回答 答案"""
)
INPUT_NAME = _any_of("q question input text message ticket request query user customer review email sentence comment")
EXAMPLES = _any_of(
    "examples? samples? demonstrations? shots? ejemplos? exemples? exemplos? beispiele? esempio? 示例 例"
)
OPTIONS = _any_of(
    """options choices categories labels classes intents teams queues departments topics tools routes
    opciones opções categorías categorias catégories kategorien categorie"""
)
SECTION = _any_of("rules instructions guidelines constraints task role context definitions criteria policy background")
REMARK = _any_of("notes? important warning reminder tip hint goal job objective instruction rule persona audience")
AHEAD = _any_of(
    "follow* below lines sections headings fields parts this_(?:form*|structure|template|way) (?:with|like|as)$"
)

# With these anywhere in it, the order of a prompt's options may be a rule.
RANKING = _any_of(
    """first_(?:\\w+_){0,3}(?:appl|match|fit|hold)* (?:this|that|listed|given|following|same|priority)_order
    in_order(?!_to) order_(?:of|listed|given|shown|below|above|matters) (?:ordered|ranked|sorted|listed)_(?:by|from|in)
    (?:higher|highest|lower|earlier|earliest|later|first|last)_(?:one|up|listed|(?:in|on)_the_list|option|category)
    (?:listed|comes?|appears?)_(?:first|last|earlier|higher) (?:first|last)_(?:two|three) precedence top_to_bottom
    (?:\\w+est|most_\\w+|least_\\w+|worst|best)_first
    from_(?:most|least|lowest|highest|best|worst) descending ascending
    priorit* priorid* topmost uppermost (?:choose|pick|take|use|select|prefer)_the_(?:first|last|top) stop_(?:at|here)
    from_\\w+_to one_after_another primer[oa]?
    orden ordre reihenfolge ordine ordem 顺序 順"""
)
# With these in it, an item speaks of the others.
NEIGHBOURS = _any_of(
    """above below previous preceding former latter otherwise else others remaining the_rest failing_that likewise ditto
    (?:do|does|did|is|are|has|have|can)_?n[o']t[.]?$ neither then, finally lastly nothing_(?:\\w+_)?(?:match|appl|fit)*
    same_as none_of anterior* demás ci-dessus sinon oben* obig* sonst* andere* sopra altrimenti acima 以上 上記 其他"""
)
NUMBERED = _any_of(
    """(?:first|second|third|last|final|previous)_(?:\\w+_)?examples? (?<!^)examples?_\\#?\\d
    (?:the|its)_(?:\\w+_)?(?:number|letter|digit|index) (?:option|category|item)_\\#?\\d
    \\d,?_(?:or|to|and)_\\d integer"""
)
CODES = _any_of("ids? codes?")
# A number that is no amount, and counts no step or example.
BARE_NUMBER = re.compile(
    r"(?<![A-Za-z0-9$€£])(?<!\d[.,])(?<!step )(?<!rule )(?<!example )\d+"
    r"(?![A-Za-z0-9%]|[.,]\d|[ -](?:word|sentence|line|paragraph|minute|hour|day|week|month|year|time))",
    re.IGNORECASE,
)
BULLETS = _any_of("bullet* dash* hyphen* asterisk* starred")
EMPHASIS = _any_of("bold* asterisk* emphasi[sz]* highlighted")
CAPITALS = _any_of("in_capitals upper-?case all_caps capitali[sz]ed_(?:head|section)*")
BLANK_LINES = _any_of("(?:blank|empty)_lines?")
