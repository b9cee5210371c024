"""What a link's words, arrows and class names say about where it leads."""

import re
import unicodedata

_NEXT = (
    "next|older|earlier|forward|weiter|nächste[rsn]?|naechste|vorwärts|vor|ältere|suivante?s?|plus anciens?|"
    "siguientes?|sig|próxim[ao]s?|proxim[ao]|seguinte|avançar|adelante|(?:más|mais) antig[ou]?[ao]s|"
    "successiv[aeio]|prossim[ao]|avanti|seguente|volgende|verder|oudere?|nästa|neste|næste|äldre|eldre|ældre|"
    "seuraava|vanhemmat|następn[aey]|nastepn[aey]|dalej|starsze|další|ďalšia|ďalej|následující|starší|következő|tovább|"
    "următoare?a?|urmatoare?a?|înainte|sljedeća|sledeća|naslednja|naprej|järgmine|nākamā|kitas|sonraki|i̇?leri|"
    "след(?:ующ(?:ая|ие|ий))?|далее|дальше|впер[её]д|наступна|далі|следваща|напред|следећа|επόμεν[ηοαε]|"
    "berikutnya|selanjutnya|seterusnya|lanjut|tiếp(?: theo)?|sau|següent|التالي[ةه]?|بعدی?|הבא|अगला|अगले|পরবর্তী|পরের"
)
# Scripts that put no space between words.
_NEXT_UNSPACED = "下一?[页頁]|[后後]一?[页頁]|次の?ページへ?|次へ|次の ?\\d+ ?件|^次$|다음|ถัดไป|หน้าต่อไป|ต่อไป"
_FILLER = (
    "go|to|the|view|show|see|load|page|pages|of|results?|posts|entries|articles|items|products|stories|news|topics|"
    "zur?|seite|beiträge|einträge|blättern|aller|à|a|la|ir|para|página|pagina|pág|entradas|alla|vai|naar|berichten|"
    "sida|side|inlägg|sivu|strona|wpisy|stránka|strana|oldal|sayfa|страница|стр|сторінка|записи|σελίδα|halaman|trang|"
    "الصفحة|صفحه|עמוד|पृष्ठ|পাতা"
)
NEXT_WORD = re.compile(rf"(?<!\w)(?:{_NEXT})(?!\w)|{_NEXT_UNSPACED}", re.IGNORECASE)
_FILLERS = re.compile(rf"(?<!\w)(?:{_FILLER})(?!\w)|페이지|หน้า|前往|跳?[至到]|[\W\d_]", re.IGNORECASE)
_MORE = re.compile(
    r"(?:(?:load|show|view|see) )?more(?: \w+)?|mehr (?:laden|anzeigen)|(?:voir|afficher|charger) plus|"
    r"(?:ver|cargar|carregar|mostrar) (?:más|mais)|(?:показать|загрузить) ещ[её]|"
    r"(?:加载|載入|查看)?更多|もっと見る|더 ?보기|"
    # Blogs count time backwards, so these may lead to the following page. Only the address can tell.
    r"previous (?:posts|entries|articles)|\w+ (?:précédents|anteriores|precedenti)|предыдущие \w+|過去の投稿|较旧\w+",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"(?<!\w)(?:prev|previous|back|newer|first|last|end|zurück|vorherige|letzte|erste|ende|précédente?|derni[eè]re?|"
    r"anterior|[uú]ltim[ao]|precedente|vorige|laatste|poprzednia|ostatnia|назад|предыдущая|последняя|конец|"
    r"month|week|day|year|slide|image|photo|post|article|story|chapter)(?!\w)|"
    r"[上前]一?[页頁]|[首尾末][页頁]|最[后後]|前へ|이전|마지막|下一[篇则則张張]|下[0-9十五]+[页頁]",
    re.IGNORECASE,
)
_OF_A_LIST = re.compile(r"page|p[áa]gina|seite|stron|страниц|sayfa|results|older|ältere|[页頁]|ページ|페이지", re.I)
_ARROW = re.compile(r"[-=]*[>›→⟩〉❯▶►▸▹⇒➔➜➝⟶＞»≫❭]|>>|››")
_BACK_ARROW = re.compile(r"[<‹←⟨〈❮◀◄«≪＜|⇥⏭]")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEXT_NAME = re.compile(r"next|older|forward|weiter|suivant|siguiente|nxt")
_OTHER_NAME = re.compile(r"prev(?!iew|ent)|newer|\b(?:first|last|end|back|left|double|angles)\b|(?:last|first)page")
_ICON_NAME = re.compile(r"(?:arrow|arr|chevron|angle|caret|triangle|icon) (?:\w+ )?right|right (?:arrow|chevron)")
PAGER_NAME = re.compile(r"pagin|pager|paging|pag(?:e|es|i)[-_]?(?:nav|num|link|list|bar|box)|\bpages\b|fenye", re.I)


def says_next(text: str) -> bool:
    """Only "Next" or "Older posts", not a headline that happens to hold the word."""
    text = unicodedata.normalize("NFC", text)
    return len(text) <= 50 and bool(NEXT_WORD.search(text)) and not _FILLERS.sub("", NEXT_WORD.sub(" ", text))


def says_next_page(text: str) -> bool:
    """A bare "Next" also turns slides and steps through articles; these words do not."""
    return says_next(text) and bool(_OF_A_LIST.search(text))


def says_more(text: str) -> bool:
    return len(text) <= 40 and bool(_MORE.fullmatch(text.strip(" .…+«»<>‹›←→")))


def says_elsewhere(text: str) -> bool:
    """The previous or last page, or the next of something that is no page of a list."""
    return bool(_ELSEWHERE.search(text) or _BACK_ARROW.search(text)) and not says_next(text) and not says_more(text)


def is_arrow(text: str) -> bool:
    return bool(_ARROW.fullmatch(text.strip("[]() ").replace(" ", "")))


def name_words(name: str) -> str:
    """A class, id or file name as words: `pagerNext_2` is "pager next"."""
    return " ".join(_NAME_PART.findall(name)).lower()


def is_next_name(name: str) -> bool:
    """`prev-next` is on both links, so it names neither."""
    words = name_words(name)
    return bool(_NEXT_NAME.search(words)) and not _OTHER_NAME.search(words)


def is_other_name(name: str) -> bool:
    words = name_words(name)
    return bool(_OTHER_NAME.search(words)) and not _NEXT_NAME.search(words)


def is_icon_name(name: str) -> bool:
    return bool(_ICON_NAME.search(name_words(name)))
