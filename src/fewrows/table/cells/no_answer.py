"""Labels that say that there is no answer, such as "Refused" or "[Not Available]"."""

import re

_NO_ANSWER = re.compile(
    r"(?:[-\d.]+\W+|[\[(<])?(?:missing|unknown|refus|do(?:n.?t| not) know"
    r"|no (?:answer|response|data)|inapplicable|(?:dk|n/?a|iap|unk)\b"
    r"|not[ _](?:applicable|available|known|stated|re[cp]or[dt]ed|done|asked|answered|ascertained"
    r"|measured|evaluated)"
    r"|unbekannt|keine (?:angabe|daten)|k\. ?a\.|fehlend|verweigert|wei(?:ß|ss) nicht"
    r"|trifft nicht zu|inconnu|manquant|ne sait pas|non renseign|desconocid|sin datos"
    r"|no (?:sabe|contesta|consta|disponible)|desconhecid|não sabe|sconosciut|mancante|onbekend"
    r"|weet niet|ukjent|ukendt|okänd|nieznan|brak danych|неизвестн|нет (?:данных|ответа)"
    r"|不明|未知).*",
    re.IGNORECASE,
)


def means_no_answer(label: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(label))
